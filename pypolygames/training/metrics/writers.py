"""Records each epoch's metrics in metrics.jsonl, TensorBoard and, if asked, Weights & Biases."""

import json
import math
import os
from collections.abc import Mapping
from typing import Any

from pypolygames.checkpoint.events import EventFile
from pypolygames.checkpoint.folder import METRICS_FORMAT_VERSION, RunFolder
from pypolygames.errors import UserError
from pypolygames.training.metrics.counters import Metrics


class MetricsWriter:
    def __init__(self, folder: RunFolder, first_step: int, wandb: Mapping[str, Any] | None) -> None:
        """With `wandb`, the run's settings, it mirrors the metrics there."""
        self._mirror = _start_wandb(folder, wandb) if wandb else None
        self._file = folder.metrics.open("a")
        self._events = EventFile(folder.tensorboard, first_step)

    def write(self, metrics: Metrics) -> None:
        finite = {name: round(v, 8) for name, v in metrics.items() if math.isfinite(v)}
        print(
            json.dumps(finite | {"format_version": METRICS_FORMAT_VERSION}),
            file=self._file,
            flush=True,
        )
        tagged = {f"{_section(name)}/{name}": value for name, value in finite.items()}
        self._events.add_scalars(tagged, int(metrics["step"]))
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
        "time": ("time_", "cpu_", "memory_", "rules_"),
        "results": ("seat", "draw_rate", "game_length"),
        "strength": ("elo", "score"),
    }
    matching = (section for section, parts in sections.items() if any(p in name for p in parts))
    return next(matching, "self_play")
