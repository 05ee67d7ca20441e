"""Builds the parts of a run, and at its end saves it and closes them in a safe order."""

import dataclasses
import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

import torch

from pypolygames.checkpoint.files import drop_partial_files
from pypolygames.checkpoint.locking import claim_folder
from pypolygames.errors import UserError, explaining_storage
from pypolygames.logs import logging_to
from pypolygames.machine import keep_freed_memory
from pypolygames.params.common import describe_game
from pypolygames.params.train import TrainSettings
from pypolygames.training.control.contention import ContentionWatch
from pypolygames.training.control.controller import LoopController
from pypolygames.training.control.core_division import CoreDivision, WaitTotals
from pypolygames.training.control.signals import ForcedStop, StopSignals
from pypolygames.training.control.state import RunState
from pypolygames.training.control.stopwatch import Stopwatch
from pypolygames.training.learner.learner import Learner
from pypolygames.training.metrics.counters import Metrics
from pypolygames.training.metrics.tracker import MetricsTracker
from pypolygames.training.recipe import job
from pypolygames.training.recipe.resources import Resources
from pypolygames.training.recipe.settings import RunConfig
from pypolygames.training.recipe.stages import NetworkGrowth
from pypolygames.training.saving.checkpoints import Checkpoints
from pypolygames.training.saving.earlier_files import set_aside_earlier_files
from pypolygames.training.saving.folder_watch import FolderWatch
from pypolygames.training.saving.rating import CheckpointRater
from pypolygames.training.selfplay.prefill import ReplayPrefill
from pypolygames.training.selfplay.self_play import SelfPlay
from pypolygames.training.workers.server import WorkerServer

log = logging.getLogger(__name__)

OnEpoch = Callable[[Metrics], object]


@dataclasses.dataclass(frozen=True)
class RunComponents:
    settings: TrainSettings
    state: RunState
    controller: LoopController
    learner: Learner
    self_play: SelfPlay
    workers: WorkerServer
    metrics: MetricsTracker
    checkpoints: Checkpoints
    growth: NetworkGrowth
    rater: CheckpointRater
    signals: StopSignals
    watch: FolderWatch


@contextmanager
def open_run(
    config: RunConfig,
    resources: Resources,
    state: RunState,
    on_epoch: OnEpoch | None = None,
    prefill: ReplayPrefill | None = None,
) -> Iterator[RunComponents]:
    with explaining_storage(config.folder.path), ExitStack() as stack:
        run, ended_well = _build(config, resources, state, on_epoch, prefill, stack), False
        try:
            yield run
            # Or a short run on a large board would keep nothing, however often it was repeated.
            _stop_playing(run, keep_unfinished=not run.self_play.assembler.is_warm())
            run.learner.synchronize()
            run.metrics.synchronize()
            ended_well = True
        except ForcedStop:
            pass
        finally:
            if not ended_well:
                run.learner.leave_failed_ranks()
            _finish(run, ended_well=ended_well and resources.ranks.is_rank_zero)
        # What went wrong in the last moments is no success either.
        run.watch.raise_if_moved()
        run.workers.raise_failure()
        run.self_play.assembler.raise_failure()


def _build(
    config: RunConfig,
    resources: Resources,
    state: RunState,
    on_epoch: OnEpoch | None,
    prefill: ReplayPrefill | None,
    stack: ExitStack,
) -> RunComponents:
    settings, ranks, stopwatch = config.settings, resources.ranks, Stopwatch()
    signals = stack.enter_context(StopSignals())
    keep_freed_memory()
    torch.set_num_threads(resources.learner_threads)
    torch.backends.cudnn.benchmark = False  # it would synchronise the device for each new shape
    torch.backends.cudnn.deterministic = settings.deterministic

    # Self-play comes first, so that its warm-up overlaps the rest.
    with ranks.failing_together():
        self_play = stack.enter_context(closing(SelfPlay(config, resources, state, stopwatch)))
        workers = stack.enter_context(closing(WorkerServer(config, resources, state, self_play)))
        if ranks.is_rank_zero:
            _claim_folder(config, state, stack)
    watch = stack.enter_context(closing(FolderWatch(config.folder)))
    restored = sum(ranks.gather(self_play.assembler.buffer_size()))
    if ranks.is_rank_zero:
        set_aside_earlier_files(config, state, restored)
    _announce(config, resources, state, self_play, workers, restored)
    first_games = prefill.finish() if prefill else None
    self_play.start(None if state.resumed else first_games)
    workers.start()

    device = resources.learner_device
    learner = Learner(state.start, settings, device, stopwatch, ranks, signals.breaking_in)
    stack.enter_context(closing(learner))
    learner.use_threads(resources.learner_threads)
    rater = stack.enter_context(closing(CheckpointRater(settings, config.folder, resources, state)))
    metrics = MetricsTracker(
        config,
        resources,
        state,
        totals=[self_play.totals, workers.totals, stopwatch.metrics],
        gauges=[learner.gauges, self_play.gauges, rater.gauges],
        worker_speeds=workers.speeds,
        measure_fresh=lambda count: learner.measure(self_play.sampler.sample_fresh(count)),
        on_epoch=on_epoch,
    )
    stack.enter_context(closing(metrics))
    checkpoints = Checkpoints(config, ranks, state, learner, self_play, metrics, rater, watch)
    stack.enter_context(closing(checkpoints))
    divide_cores = _core_division(settings, resources, state, learner, self_play, stopwatch)
    controller = LoopController(
        settings,
        state.progress,
        ranks,
        self_play.sampler,
        stopwatch,
        stop_if=[lambda: signals.received, rater.has_lost_patience],
        polls=[
            watch.raise_if_moved,
            workers.raise_failure,
            rater.poll,
            metrics.refresh,
            ContentionWatch(resources.cores).poll,
            *divide_cores,
        ],
    )
    return RunComponents(
        settings,
        state,
        controller,
        learner,
        self_play,
        workers,
        metrics,
        checkpoints,
        NetworkGrowth(settings, resources, state, learner, metrics, checkpoints),
        rater,
        signals,
        watch,
    )


def _core_division(
    settings: TrainSettings,
    resources: Resources,
    state: RunState,
    learner: Learner,
    self_play: SelfPlay,
    stopwatch: Stopwatch,
) -> list[Callable[[], None]]:
    """Its poll, where the learner and self-play share cores and wait for each other."""
    if (
        resources.learner_device.type != "cpu"
        or settings.deterministic
        or not settings.sample_ratio
    ):
        return []

    def usage() -> WaitTotals:
        waited = stopwatch.totals["waiting"] + stopwatch.totals["agreeing"]
        held = self_play.totals()["time_actors_waiting"]
        return WaitTotals(state.progress.steps_done, state.progress.seconds, waited, held)

    cores, threads = resources.cores, resources.learner_threads
    return [CoreDivision(cores, threads, usage, self_play.budget.surplus, learner.use_threads).poll]


def _claim_folder(config: RunConfig, state: RunState, stack: ExitStack) -> None:
    folder = config.folder
    stack.enter_context(claim_folder(folder.path))
    if folder.epochs() != state.epochs_found:
        raise UserError(f"another run has just saved in {folder.path}: try again")
    drop_partial_files(folder.path)
    stack.enter_context(logging_to(folder.log))
    folder.rewind(state.epoch)
    job.note_start(folder, config.command, state.start.counters, restarted=config.was_restarted)


def _stop_playing(run: RunComponents, *, keep_unfinished: bool = False) -> None:
    run.workers.close(keep_unfinished=keep_unfinished)
    run.self_play.stop(keep_unfinished=keep_unfinished)


def _finish(run: RunComponents, *, ended_well: bool) -> None:
    """It needs no other rank, so it also saves when one has failed."""
    _stop_playing(run)
    try:
        run.metrics.finish()
    finally:
        run.checkpoints.save_last()
    if run.signals.received is not None:
        log.info("Stopped by %s.", run.signals.received.name)
    elif run.rater.has_lost_patience():
        log.info("Stopped, as %s ratings in a row found no new best.", run.settings.patience)
    elif ended_well and run.state.progress.ran_out_at_once:
        log.warning("--max_time ran out before the first step, so nothing was learnt yet")
    run.checkpoints.finish(rate=ended_well)


def _announce(
    config: RunConfig,
    resources: Resources,
    state: RunState,
    self_play: SelfPlay,
    workers: WorkerServer,
    restored: int,
) -> None:
    resuming = f"resuming from epoch {state.epoch}, with {restored:,} positions"
    log.debug("%s", config.command)
    log.info("game       %s", state.spec.game.name)
    log.info("device     %s", resources)
    log.info("evaluator  %s", self_play.backend)
    log.info("network    %s, %s parameters", state.spec, f"{state.spec.parameter_count:,}")
    log.info("folder     %s (%s)", config.folder.path, resuming if state.resumed else "a new run")
    if (easier := self_play.backend.spec.game) is not state.spec.game:
        log.info("self-play  in easier games first, from %s", describe_game(easier))
    if resources.local_workers:
        log.info("self-play  in %d processes, on the CPU", resources.local_workers)
    if workers.endpoint:
        log.info("workers    may connect to %s", workers.endpoint)
