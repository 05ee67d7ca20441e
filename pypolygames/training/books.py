"""Adds up what every rank does, epoch by epoch. Rank 0 records it and shows it."""

import collections
import contextlib
import dataclasses
from collections.abc import Callable, Mapping

from torch import Tensor

from pypolygames.checkpoint.format import Counters
from pypolygames.training import metrics
from pypolygames.training.display import Display
from pypolygames.training.metrics import Metrics
from pypolygames.training.plan import Plan

# Totals that are shown as they are, and not as rates.
_LEVELS = ("buffer_size", "memory_mb", "workers", "worker_positions", "stale_games", "refusals")


@dataclasses.dataclass(frozen=True)
class Report:
    """One rank's part."""

    totals: Metrics  # since this invocation began; they are summed over the ranks
    workers: Metrics  # positions a second, by name


class Books:
    def __init__(
        self,
        plan: Plan,
        report: Callable[[], Report],
        status: Callable[[], Metrics],
        on_epoch: Callable[[Metrics], object] | None,
        stack: contextlib.ExitStack,
    ) -> None:
        """`status` gives the figures that are rank 0's alone."""
        self._plan, self._report, self._status = plan, report, status
        self.epoch, self.step = plan.start.counters.epoch, plan.start.counters.step
        self._on_epoch = on_epoch
        self._others: list[Report] = []
        self._outlets = None
        if plan.team.leads:
            log = metrics.MetricsLog(
                plan.folder, self.step, plan.as_config() if plan.settings.wandb else None
            )
            file = stack.enter_context(contextlib.closing(log))
            self._outlets = file, stack.enter_context(Display(self._so_far, self._workers))
        self.exchange()
        self._begin_epoch(self.totals())

    def exchange(self) -> None:
        """All ranks call it together. Until the next time, the others' parts stand still."""
        if self._plan.team.size > 1:
            self._others = self._plan.team.gather(self._report())
            del self._others[self._plan.team.rank]

    def totals(self) -> Metrics:
        totals = collections.Counter[str]()
        for report in self._report(), *self._others:
            totals.update(report.totals)
        return dict(totals)

    def counters(self, totals: Metrics | None = None) -> Counters:
        totals, before = totals or self.totals(), self._plan.start.counters
        names = "num_add", "num_sample", "simulations", "seconds"
        counts = {name: getattr(before, name) + totals[name] for name in names}
        return Counters(self.epoch, self.step, **counts)

    def add_step(self, measures: Mapping[str, Tensor] | None) -> None:
        """A step that was skipped has no measures."""
        self.step += 1
        self.steps_in_epoch += 1
        if measures is not None:
            self._losses.add(measures)

    def refresh(self) -> None:
        if self._outlets:
            self._outlets[1].refresh()

    def end_epoch(self, *, last: bool) -> None:
        self.epoch += 1
        totals = self.totals()
        measured = self._so_far(totals)
        self._begin_epoch(totals)
        if self._outlets:
            file, display = self._outlets
            file.write(measured)
            display.end_epoch(measured, last=last)
            if self._on_epoch:
                self._on_epoch(measured)

    def finish(self) -> None:
        """Ends the epoch that was cut short, if any step was taken in it."""
        if self.steps_in_epoch:
            self.end_epoch(last=True)
        if self._outlets:
            self._outlets[1].stop()

    def _begin_epoch(self, totals: Metrics) -> None:
        self._epoch_began = totals
        self.steps_in_epoch = 0
        self._losses, self.fresh_losses = metrics.Means(), metrics.Means()

    def _so_far(self, totals: Metrics | None = None) -> Metrics:
        totals = totals or self.totals()
        return {
            **dataclasses.asdict(self.counters(totals)),
            **self._losses.read(),
            "skipped_steps": self.steps_in_epoch - self._losses.weight,
            **{f"fresh_{name}": value for name, value in self.fresh_losses.read().items()},
            **metrics.rates(self._epoch_began, totals, self._plan.start.spec.game.players),
            **{name: totals[name] for name in _LEVELS if name in totals},
            **self._status(),
        }

    def _workers(self) -> Metrics:
        reports = self._report(), *self._others
        return {name: rate for report in reports for name, rate in report.workers.items()}
