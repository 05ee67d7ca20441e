"""What is counted, and the ratios that follow."""

import os
from collections.abc import Mapping

import torch
from torch import Tensor

from pypolygames import _core
from pypolygames.machine import used_memory

Metrics = dict[str, float]


class RunningMeans:
    """Weighted means of tensors, summed where they are so that adding never waits on a device."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._sums = torch.zeros(())  # the weights' is the last

    @property
    def weight(self) -> int:
        return round(float(self._sums[-1])) if self._names else 0

    def add(self, values: Mapping[str, Tensor], weight: int = 1) -> None:
        """Unless one of them is not finite."""
        if not weight:
            return
        self._names = list(values)
        row = torch.nn.functional.pad(torch.stack(list(values.values())), (0, 1), value=1)
        self._sums = self._sums + weight * row.where(row.isfinite().all(), 0)

    def read(self) -> Metrics:
        if not (weight := self.weight):
            return {}
        return dict(zip(self._names, (self._sums[:-1] / weight).tolist(), strict=True))


def self_play_totals(stats: _core.SelfPlayStats, players: int) -> Metrics:
    names = "simulations", "queries", "cache_hits", "games", "plies", "draws", "cut_off"
    resignation = "games", "resigned", "checked", "wrong"
    return {
        **{name: getattr(stats, name) for name in names},
        **{f"resignation_{name}": getattr(stats.resignation, name) for name in resignation},
        **{f"wins_{seat}": stats.wins[seat] for seat in range(players)},
        **{f"returns_{seat}": stats.returns[seat] for seat in range(players)},
    }


def machine_totals() -> Metrics:
    times = os.times()
    return {"cpu_seconds": times.user + times.system, "memory_mb": used_memory() / 1e6}


def ratios(before: Metrics, after: Metrics, players: int, step_seconds: float = 0) -> Metrics:
    """What happened between two sets of totals. A ratio with nothing to divide by is left out.

    `step_seconds` is what a move of the rules costs, if that is known.
    """
    gain = {name: after[name] - before.get(name, 0) for name in after}
    fractions = {
        "positions_per_s": (gain["num_add"], gain["seconds"]),
        "simulations_per_s": (gain["simulations"], gain["seconds"]),
        "sample_ratio": (gain["num_sample"], gain["num_add"]),
        "cache_hit_rate": (gain["cache_hits"], gain["queries"]),
        "game_length": (gain["plies"], gain["games"]),
        "draw_rate": (gain["draws"], gain["games"]),
        "cut_off_rate": (gain["cut_off"], gain["games"]),
        "resignation_rate": (gain["resignation_resigned"], gain["resignation_games"]),
        "false_resignation_rate": (gain["resignation_wrong"], gain["resignation_checked"]),
        "cpu_percent": (100 * gain["cpu_seconds"], gain["seconds"] * after["cores"]),
    }
    if step_seconds:
        fractions["rules_share"] = step_seconds * gain["queries"], gain["seconds"] * after["cores"]
    for seat in range(players):
        fractions[f"win_rate_seat_{seat}"] = gain[f"wins_{seat}"], gain["games"]
        fractions[f"return_seat_{seat}"] = gain[f"returns_{seat}"], gain["games"]
    return {
        **{name: top / bottom for name, (top, bottom) in fractions.items() if bottom > 0},
        **{name: seconds for name, seconds in gain.items() if name.startswith("time_")},
    }
