"""The parts of a run: built, moved from stage to stage, then saved and closed in a safe order."""

import dataclasses
import logging
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any, TypeVar

import torch

from pypolygames.checkpoint.conversion import enlarged
from pypolygames.checkpoint.files import drop_partial_files
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.checkpoint.locking import claim_folder
from pypolygames.errors import UserError, explaining_storage
from pypolygames.logs import logging_to
from pypolygames.machine import keep_freed_memory, usable_memory
from pypolygames.models.spec import ModelSpec
from pypolygames.training.control.contention import ContentionWatch
from pypolygames.training.control.signals import ForcedStop, StopSignals
from pypolygames.training.control.state import RunState
from pypolygames.training.control.stopwatch import Stopwatch
from pypolygames.training.controller import LoopController
from pypolygames.training.learner.learner import Learner
from pypolygames.training.metrics.counters import Metrics
from pypolygames.training.metrics.tracker import MetricsTracker
from pypolygames.training.recipe import job
from pypolygames.training.recipe.memory import check_memory
from pypolygames.training.recipe.resources import Resources
from pypolygames.training.recipe.settings import RunConfig
from pypolygames.training.recipe.stages import Standing
from pypolygames.training.saving.checkpoints import Checkpoints
from pypolygames.training.saving.earlier_files import set_aside_earlier_files
from pypolygames.training.saving.folder_watch import FolderWatch
from pypolygames.training.saving.rating import CheckpointRater
from pypolygames.training.selfplay.self_play import SelfPlay
from pypolygames.training.workers.server import WorkerServer

log = logging.getLogger(__name__)

Part = TypeVar("Part", bound=Any)
OnEpoch = Callable[[Metrics], object]


class Run:
    def __init__(
        self,
        config: RunConfig,
        resources: Resources,
        state: RunState,
        on_epoch: OnEpoch | None,
        stack: ExitStack,
    ) -> None:
        """`stack` closes the parts."""

        def owned(part: Part) -> Part:
            return stack.enter_context(closing(part))

        self.config, self.resources, self.state = config, resources, state
        settings, ranks, stopwatch = config.settings, resources.ranks, Stopwatch()
        self.signals = stack.enter_context(StopSignals())
        keep_freed_memory()
        torch.set_num_threads(resources.learner_threads)
        torch.backends.cudnn.benchmark = False  # it would synchronise the device for each new shape
        torch.backends.cudnn.deterministic = settings.deterministic

        # Self-play comes first, so that its warm-up overlaps the rest.
        with ranks.failing_together():
            self.self_play = self_play = owned(SelfPlay(config, resources, state, stopwatch))
            self.workers = owned(WorkerServer(config, resources, state, self_play))
            if ranks.is_rank_zero:
                self._claim_folder(stack)
        self.watch = owned(FolderWatch(config.folder))
        replay = self_play.replay()
        restored = sum(ranks.gather(replay[1].positions if replay else 0))
        if ranks.is_rank_zero:
            set_aside_earlier_files(config, state, restored)
        self._announce(restored)
        self_play.start()
        self.workers.start()

        device, breaking_in = resources.learner_device, self.signals.breaking_in
        threads = resources.learner_threads
        self.learner = owned(
            Learner(state.start, settings, device, stopwatch, ranks, breaking_in, threads)
        )
        self.rater = owned(CheckpointRater(settings, config.folder, resources, state))
        metrics = MetricsTracker(
            config,
            resources,
            state,
            totals=[self_play.totals, self.workers.totals, stopwatch.metrics],
            gauges=[self.learner.gauges, self_play.gauges, self.rater.gauges],
            worker_speeds=self.workers.speeds,
            measure_fresh=lambda count: self.learner.measure(self_play.sampler.sample_fresh(count)),
            on_epoch=on_epoch,
        )
        self.metrics = owned(metrics)
        self.checkpoints = owned(
            Checkpoints(
                config, ranks, state, self.learner, self_play, metrics, self.rater, self.watch
            )
        )
        stop_if = [lambda: self.signals.received, self.rater.has_lost_patience]
        self.controller = LoopController(
            settings, state.progress, ranks, self_play.sampler, stopwatch, stop_if
        )
        self._contention = ContentionWatch(resources.cores)
        self._positions_before_stage = 0

    def supervise(self) -> None:
        """Often, with or without steps. It raises what has gone wrong on other threads."""
        self.watch.raise_if_moved()
        self.workers.raise_failure()
        self.rater.poll()
        self.metrics.refresh()
        self.checkpoints.refresh_report()
        self._contention.poll()

    def stages_ended(self) -> int:
        """By rank 0's clock. All ranks call it together, as they do `move_on`."""
        state, positions = self.state, self.metrics.counters().num_add
        new = positions - state.start.counters.num_add
        now = Standing(
            state.step,
            state.progress.fraction,
            positions,
            positions - self._positions_before_stage,
            state.progress.extrapolate(new) - new,
            is_between_epochs=state.steps_in_epoch == 0,
        )
        return self.resources.ranks.gather(self.config.recipe.stages_ended(now))[0]

    def move_on(self) -> None:
        recipe = self.config.recipe
        coming = recipe.stages[max(self.stages_ended(), 1) :]
        if grows := coming[0].spec.model != self.state.spec.model:
            try:
                self._grow(coming[0].spec)
            except UserError as error:
                log.warning("the network stays at %s, as with more %s", self.state.spec, error)
                recipe.end_here()
                return
        recipe.stages, self._positions_before_stage = coming, self.metrics.counters().num_add
        log.info("Next stage: %s", recipe.stage)
        self.self_play.begin(recipe.stage, self.learner.synchronize())
        if grows:
            self.checkpoints.save()

    def pass_on_signal(self) -> None:
        """Once it is closed: one that stopped it reaches the caller as usual."""
        if self.signals.received is not None:
            signal.raise_signal(self.signals.received)

    def stop_playing(self, *, keep_unfinished: bool = False) -> None:
        self.workers.close(keep_unfinished=keep_unfinished)
        self.self_play.stop(keep_unfinished=keep_unfinished)

    def finish(self, *, ended_well: bool) -> None:
        """It needs no other rank, so it also saves when one has failed."""
        self.stop_playing()
        try:
            self.metrics.finish()
        finally:
            self.checkpoints.save_last()
        if self.signals.received is not None:
            log.info("Stopped by %s.", self.signals.received.name)
        elif self.rater.has_lost_patience():
            patience = self.config.settings.patience
            log.info("Stopped, as %s ratings in a row found no new best.", patience)
        elif ended_well and self.state.progress.ran_out_at_once:
            log.warning("--max_time ran out before the first step, so nothing was learnt yet")
        self.checkpoints.finish(rate=ended_well)

    def _grow(self, spec: ModelSpec) -> None:
        """It keeps its answers. The optimiser starts again, with a warm-up."""
        state, ranks = self.state, self.resources.ranks
        self.checkpoints.wait()  # a save may draw from torch's generator, as new weights do
        present = Checkpoint(spec=state.spec, weights=dict(self.learner.synchronize()))
        with ranks.failing_together():
            larger, room = enlarged(present, spec, state.step), usable_memory() // ranks.local_size
            check_memory(spec, spec.build(), self.config.settings, self.resources, room)
        self.learner.load(dataclasses.replace(larger, counters=self.metrics.counters()))
        state.spec = spec
        state.progress.restart_warmup()

    def _claim_folder(self, stack: ExitStack) -> None:
        config, state, folder = self.config, self.state, self.config.folder
        stack.enter_context(claim_folder(folder.path))
        if folder.epochs() != state.epochs_found:
            raise UserError(f"another run has just saved in {folder.path}: try again")
        drop_partial_files(folder.path)
        stack.enter_context(logging_to(folder.log))
        folder.rewind(state.epoch)
        job.note_start(folder, config.command, state.start.counters, restarted=config.was_restarted)

    def _announce(self, restored: int) -> None:
        config, resources, state = self.config, self.resources, self.state
        resuming = f"resuming from epoch {state.epoch}, with {restored:,} positions"
        log.debug("%s", config.command)
        log.info("game       %s", state.spec.game.name)
        log.info("device     %s", resources)
        log.info("evaluator  %s", self.self_play.actors.backend)
        log.info("method     %s", config.method)
        log.info("network    %s, %s parameters", state.spec, f"{state.spec.parameter_count:,}")
        log.info(
            "folder     %s (%s)", config.folder.path, resuming if state.resumed else "a new run"
        )
        log.info("stages     %s", "\n           ".join(config.recipe.lines()))
        if resources.local_workers:
            log.info("self-play  in %d processes, on the CPU", resources.local_workers)
        if self.workers.endpoint:
            log.info("workers    may connect to %s", self.workers.endpoint)


@contextmanager
def open_run(
    config: RunConfig, resources: Resources, state: RunState, on_epoch: OnEpoch | None = None
) -> Iterator[Run]:
    with explaining_storage(config.folder.path), ExitStack() as stack:
        run, ended_well = Run(config, resources, state, on_epoch, stack), False
        stack.enter_context(run.checkpoints.rescuing())
        try:
            yield run
            # Or a short run on a large board would keep nothing, however often it was repeated.
            run.stop_playing(keep_unfinished=not run.self_play.assembler.is_warm())
            run.learner.synchronize()
            run.metrics.synchronize()
            ended_well = True
        except ForcedStop:
            pass
        finally:
            if not ended_well:
                run.learner.leave_failed_ranks()
            run.finish(ended_well=ended_well and resources.ranks.is_rank_zero)
        # What went wrong in the last moments is no success either.
        run.workers.raise_failure()
        run.self_play.assembler.raise_failure()
