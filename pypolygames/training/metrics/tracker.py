"""Adds up what every rank does, epoch by epoch. Rank 0 records it and shows it."""

import collections
import dataclasses
import logging
from collections.abc import Callable, Mapping, Sequence

from torch import Tensor

from pypolygames.checkpoint.format import Counters
from pypolygames.reports.findings import MOST_CUT_OFF
from pypolygames.reports.history import History
from pypolygames.training.control.state import RunState
from pypolygames.training.metrics.counters import Metrics, RunningMeans, machine_totals, ratios
from pypolygames.training.metrics.terminal import Outlook, TerminalDisplay
from pypolygames.training.metrics.writers import MetricsWriter
from pypolygames.training.recipe.resources import Resources
from pypolygames.training.recipe.settings import RunConfig

log = logging.getLogger(__name__)

FRESH_POSITIONS = 128  # whose loss is measured in each epoch, before they are trained on
# Totals that are shown as they are, and not as ratios.
_LEVELS = ("buffer_size", "memory_mb", "workers", "worker_positions", "stale_games", "refusals")

Source = Callable[[], Metrics]


class MetricsTracker:
    def __init__(
        self,
        config: RunConfig,
        resources: Resources,
        state: RunState,
        *,
        totals: Sequence[Source],
        gauges: Sequence[Source],
        worker_speeds: Source,
        measure_fresh: Callable[[int], tuple[Mapping[str, Tensor], int]],
        on_epoch: Callable[[Metrics], object] | None,
    ) -> None:
        """`totals` count from this invocation's start. All but times are summed over the ranks.

        `gauges` are rank 0's. `measure_fresh` gives the losses on up to so many positions, and how
        many there were.
        """
        self._state, self._ranks, self._on_epoch = state, resources.ranks, on_epoch
        self._totals: list[Source] = [*totals, machine_totals, lambda: {"cores": resources.cores}]
        self._config, self._gauges, self._worker_speeds = config, gauges, worker_speeds
        self._measure_fresh = measure_fresh
        self._other_totals: list[Metrics] = []  # of the other ranks, as last gathered
        self._other_speeds: Metrics = {}
        self._outputs, self._warned_of_ply_limit = None, False
        if self._ranks.is_rank_zero:
            wandb = config.as_flags(state.spec) if config.settings.wandb else None
            writer = MetricsWriter(config.folder, state.step, wandb)
            display = TerminalDisplay(
                self._epoch_so_far, self._all_speeds, self._outlook, self._earlier_ratings
            )
            self._outputs = writer, display
        self._gather()
        self._begin_epoch(self._all_totals())

    def add_step(self, losses: Mapping[str, Tensor] | None) -> None:
        """A step that was skipped has none."""
        if losses is not None:
            self._losses.add(losses)

    def synchronize(self) -> None:
        """All ranks call it together, as they do `end_epoch`."""
        self._gather()
        if (wanted := FRESH_POSITIONS - self._fresh_losses.weight) > 0:
            self._fresh_losses.add(*self._measure_fresh(wanted))

    def end_epoch(self) -> None:
        self._gather()
        self._record_epoch(last=False)

    def refresh(self) -> None:
        if self._outputs:
            self._outputs[1].refresh()

    def finish(self) -> None:
        """Ends the last epoch, if any step was taken in it. It needs no other rank."""
        if self._state.steps_in_epoch:
            self._record_epoch(last=True)
        if self._outputs:
            self._outputs[1].close()

    def close(self) -> None:
        for output in reversed(self._outputs or ()):
            output.close()

    def counters(self, totals: Metrics | None = None) -> Counters:
        totals, before = totals or self._all_totals(), self._state.start.counters
        names = "num_add", "num_sample", "simulations", "seconds"
        counts = {name: getattr(before, name) + totals[name] for name in names}
        return Counters(self._state.epoch, self._state.step, **counts)

    def _gather(self) -> None:
        if self._ranks.size > 1:
            counts = {n: v for n, v in self._sum([]).items() if not n.startswith("time_")}
            reports = self._ranks.gather((counts, self._worker_speeds()))
            del reports[self._ranks.rank]
            self._other_totals = [totals for totals, _ in reports]
            self._other_speeds = {name: own[name] for _, own in reports for name in own}

    def _sum(self, others: Sequence[Metrics]) -> Metrics:
        totals = collections.Counter[str]()
        for part in *(source() for source in self._totals), *others:
            totals.update(part)
        return dict(totals)

    def _all_totals(self) -> Metrics:
        return self._sum(self._other_totals) | {"seconds": self._state.progress.seconds}

    def _all_speeds(self) -> Metrics:
        return self._worker_speeds() | self._other_speeds

    def _earlier_ratings(self) -> list[float]:
        return [own.elo.value for own in History.read(self._config.folder, "").curve]

    def _outlook(self) -> Outlook:
        recipe, settings = self._config.recipe, self._config.settings
        return Outlook(str(recipe.stage), self._state.progress.share_done, settings.replay_warmup)

    def _record_epoch(self, *, last: bool) -> None:
        totals = self._all_totals()
        measured = self._epoch_so_far(totals) | {"epoch": self._state.epoch + 1}
        self._state.count_epoch()
        self._begin_epoch(totals)
        if self._outputs:
            writer, display = self._outputs
            writer.write(measured)
            display.end_epoch(measured, last=last)
            self._warn_of_ply_limit(measured)
            if self._on_epoch:
                self._on_epoch(measured)

    def _warn_of_ply_limit(self, measured: Metrics) -> None:
        if measured.get("cut_off_rate", 0) > MOST_CUT_OFF and not self._warned_of_ply_limit:
            self._warned_of_ply_limit = True
            log.warning(
                "%.0f%% of self-play's games are cut off at the limit of %s plies, and count as "
                "draws, which teach little; cut_off_rate in the metrics shows whether that lasts",
                100 * min(measured["cut_off_rate"], 1),
                f"{self._state.spec.game.max_plies:,}",
            )

    def _begin_epoch(self, totals: Metrics) -> None:
        self._epoch_began, self._losses, self._fresh_losses = totals, RunningMeans(), RunningMeans()

    def _epoch_so_far(self, totals: Metrics | None = None) -> Metrics:
        totals, state = totals or self._all_totals(), self._state
        left = state.progress.seconds_left
        return {
            **dataclasses.asdict(self.counters(totals)),
            **self._losses.read(),
            "skipped_steps": state.steps_in_epoch - self._losses.weight,
            **{f"fresh_{name}": value for name, value in self._fresh_losses.read().items()},
            **ratios(self._epoch_began, totals, state.spec.game.players, self._config.step_seconds),
            **{name: totals[name] for name in _LEVELS if name in totals},
            **{name: value for source in self._gauges for name, value in source().items()},
            **({} if left is None else {"seconds_left": left}),
        }
