"""Measures each epoch, and records it in metrics.jsonl and TensorBoard."""

import json
import math
import os
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from pypolygames import _core
from pypolygames.checkpoint.events import open_events
from pypolygames.checkpoint.folder import RunFolder
from pypolygames.errors import UserError
from pypolygames.machine import used_memory

Metrics = dict[str, float]

FORMAT_VERSION = 1


class Means:
    """Weighted means of tensors, summed where they are so that adding never waits on a device."""

    def __init__(self) -> None:
        self.weight = 0
        self._names: list[str] = []
        self._sums = torch.zeros(())

    def add(self, values: Mapping[str, Tensor], weight: int = 1) -> None:
        self._names = list(values)
        self._sums = self._sums + weight * torch.stack(list(values.values()))
        self.weight += weight

    def read(self) -> Metrics:
        if not self.weight:
            return {}
        return dict(zip(self._names, (self._sums / self.weight).tolist(), strict=True))


def self_play_totals(stats: _core.SelfPlayStats, players: int) -> Metrics:
    names = "simulations", "queries", "cache_hits", "games", "plies", "draws"
    return {
        **{name: getattr(stats, name) for name in names},
        **{f"wins_{seat}": stats.wins[seat] for seat in range(players)},
        **{f"returns_{seat}": stats.returns[seat] for seat in range(players)},
    }


def machine_totals() -> Metrics:
    times = os.times()
    return {"cpu_seconds": times.user + times.system, "memory_mb": used_memory() / 1e6}


def rates(before: Metrics, after: Metrics, players: int) -> Metrics:
    """What happened between two sets of totals. A ratio with nothing to divide by is left out."""
    gain = {name: after[name] - before.get(name, 0) for name in after}
    ratios = {
        "positions_per_s": (gain["num_add"], gain["seconds"]),
        "simulations_per_s": (gain["simulations"], gain["seconds"]),
        "sample_ratio": (gain["num_sample"], gain["num_add"]),
        "cache_hit_rate": (gain["cache_hits"], gain["queries"]),
        "game_length": (gain["plies"], gain["games"]),
        "draw_rate": (gain["draws"], gain["games"]),
        "cpu_percent": (100 * gain["cpu_seconds"], gain["seconds"] * after["cores"]),
    }
    for seat in range(players):
        ratios[f"win_rate_seat_{seat}"] = gain[f"wins_{seat}"], gain["games"]
        ratios[f"return_seat_{seat}"] = gain[f"returns_{seat}"], gain["games"]
    return {
        **{name: top / bottom for name, (top, bottom) in ratios.items() if bottom > 0},
        **{name: seconds for name, seconds in gain.items() if name.startswith("time_")},
    }


class MetricsLog:
    def __init__(self, folder: RunFolder, first_step: int, wandb: Mapping[str, Any] | None) -> None:
        """With `wandb`, the run's settings, it mirrors the metrics there."""
        self._mirror = _start_wandb(folder, wandb) if wandb else None
        self._file = folder.metrics.open("a")
        self._events = open_events(folder.tensorboard, first_step)

    def write(self, metrics: Metrics) -> None:
        finite = {name: round(v, 8) for name, v in metrics.items() if math.isfinite(v)}
        print(json.dumps(finite | {"format_version": FORMAT_VERSION}), file=self._file, flush=True)
        for name, value in finite.items():
            self._events.add_scalar(f"{_section(name)}/{name}", value, int(metrics["step"]))
        self._events.flush()
        if self._mirror:
            self._mirror.log(finite, step=int(metrics["step"]))

    def close(self) -> None:
        self._file.close()
        self._events.close()
        if self._mirror:
            self._mirror.finish()


def _start_wandb(folder: RunFolder, settings: Mapping[str, Any]) -> Any:
    """Each start is a run there, and those of one folder are a group."""
    import wandb

    try:
        return wandb.init(
            project=os.environ.get("WANDB_PROJECT", "pypolygames"),
            group=os.environ.get("WANDB_RUN_GROUP", folder.path.resolve().name),
            dir=folder.path,
            config=dict(settings),
            settings=wandb.Settings(console="off"),  # it would take the terminal from the display
        )
    except wandb.Error as error:
        raise UserError(f"cannot use --wandb: {error}") from None


def _section(name: str) -> str:
    sections = {
        "learner": ("loss", "grad_norm", "lr", "skipped"),
        "time": ("time_", "cpu_", "memory_"),
        "results": ("seat", "draw_rate", "game_length"),
        "strength": ("elo", "score"),
    }
    matching = (section for section, parts in sections.items() if any(p in name for p in parts))
    return next(matching, "self_play")
