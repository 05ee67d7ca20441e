"""The training loop."""

import contextlib
import dataclasses
import logging
from collections.abc import Callable, Iterator
from signal import Signals

import torch

from pypolygames.checkpoint.files import claim_folder, drop_partial_files
from pypolygames.errors import UserError, explaining_storage
from pypolygames.inference.devices import describe_device
from pypolygames.logs import logging_to
from pypolygames.machine import keep_freed_memory
from pypolygames.models.equivariance import Equivariance
from pypolygames.models.weights import weights_blob
from pypolygames.training import defaults, metrics, search_budget
from pypolygames.training.archive import Archive
from pypolygames.training.batches import Batch, Batches
from pypolygames.training.books import Books, Report
from pypolygames.training.distributed import ALONE, Turn
from pypolygames.training.guard import Guard
from pypolygames.training.league import League
from pypolygames.training.learner import Learner
from pypolygames.training.plan import Plan
from pypolygames.training.remote.hub import Hub
from pypolygames.training.schedule import Schedule
from pypolygames.training.self_play import make_assembler, make_backend
from pypolygames.training.signals import StopAtOnce, StopSignals
from pypolygames.training.stopwatch import Stopwatch

log = logging.getLogger(__name__)

FRESH_POSITIONS = 128  # measured in each epoch, before they are trained on

OnEpoch = Callable[[metrics.Metrics], object]


@contextlib.contextmanager
def start_run(plan: Plan, started: float, on_epoch: OnEpoch | None = None) -> "Iterator[Run]":
    """`started` is when the clock began, by `time.monotonic`."""
    with explaining_storage(plan.folder.path), contextlib.ExitStack() as stack:
        yield Run(plan, started, on_epoch, stack)


class Run:
    _archive: Archive
    _books: Books
    _hub: Hub
    _batch: Batch | None = None  # kept until every rank has one

    def train(self) -> None:
        """Until a limit or a signal. Every rank takes the same path through it."""
        ended_well = False
        try:
            while not (turn := self._agree()).stop:
                if self._epoch_is_full:
                    self._end_epoch(save=turn.save)
                elif self._batch and not turn.wait:
                    self._step(self._batch, turn.lr)
                self._books.refresh()
            self._stop_playing()
            self._exchange()
            ended_well = True
        except StopAtOnce:
            pass
        finally:
            self._finish(rate=ended_well and self.signal is None)

    def _agree(self) -> Turn:
        """No rank waits here for longer than a moment, whatever its throttle says."""
        self._hub.raise_failure()
        schedule, full = self._schedule, self._epoch_is_full
        stop = bool(self.signal) or schedule.is_over or self._archive.ladder.has_lost_patience
        if not stop and not full:
            self._batch = self._batch or self._batches.take()
        save = full and self._archive.is_due(self._books.epoch + 1, schedule.seconds)
        lr = self._settings.lr * schedule.learning_rate_share()
        with self._stopwatch("agreeing"):
            return self._plan.team.agree(Turn(stop, self._batch is None, save, lr))

    def _step(self, batch: Batch, lr: float) -> None:
        self._batch, self._lr = None, lr * self._guard.rate_share
        if self._books.step >= self._settings.tied_steps:
            self._learner.ties = None
        compiles = self._settings.compile and self._schedule.steps_done == 0
        with self._signals.breaking_in() if compiles else contextlib.nullcontext():
            measures = self._learner.step(batch, self._lr)
        self._books.add_step(measures)
        self._schedule.steps_done += 1
        self._guard.note_step(taken=measures is not None)
        if self._books.step % self._settings.sync_period == 0:
            self._sync()

    def _sync(self) -> None:
        self._exchange()
        actors_waited = self._assembler.stats().actors_held_seconds
        self._budget.update(actors_waited, self._stopwatch.totals["waiting"])
        with self._stopwatch("sync"):
            self._push(weights_blob(self._learner.player.state_dict()), self._books.step)
        self._backend.check_drift()
        self._archive.ladder.attend()
        wanted = FRESH_POSITIONS - self._books.fresh_losses.weight
        if wanted > 0 and (fresh := self._batches.take_fresh(wanted)):
            self._books.fresh_losses.add(self._learner.measure(fresh), len(fresh["planes"]))

    def _push(self, weights: bytes, step: int) -> None:
        self._assembler.update_model(weights)
        self._assembler.set_simulations(self._budget.simulations)
        self._hub.desk.publish(weights, step, self._budget.simulations)

    def _end_epoch(self, *, save: bool) -> None:
        self._exchange()
        self._books.end_epoch(last=False)
        if save:
            self._save(rate=True)

    def __init__(
        self, plan: Plan, started: float, on_epoch: OnEpoch | None, stack: contextlib.ExitStack
    ) -> None:
        """`stack` takes everything that must be closed, in the order that is safe."""
        settings, resources, start = plan.settings, plan.resources, plan.start
        self._plan, self._settings = plan, settings
        self._signals = stack.enter_context(StopSignals())
        self._schedule = Schedule(settings, start.progress, start.steps_warmed, started)
        asked, least = settings.num_rollouts, defaults.least_simulations(start.spec.game)
        self._budget = search_budget.SearchBudget(
            max(start.num_rollouts or search_budget.FIRST, least) if asked is None else asked,
            least,
            fixed=asked is not None or settings.deterministic,
        )
        keep_freed_memory()
        torch.set_num_threads(resources.learner_threads)
        torch.backends.cudnn.benchmark = not settings.deterministic
        torch.backends.cudnn.deterministic = settings.deterministic
        self._start_playing(stack)  # the warm-up overlaps the rest of the set-up

        module, device = start.spec.build(start.weights), resources.learner_device
        self._announce(sum(weight.numel() for weight in module.parameters()))
        self._stopwatch = Stopwatch()
        self._learner = Learner(
            module, settings, device, self._stopwatch, targets=start.spec.targets, team=plan.team
        )
        self._learner.load_optimizer_state(start.optimizer)
        if (ties := Equivariance.find(module, start.spec.encoder)) and ties.holds():
            self._learner.ties = ties
        self._guard = Guard(self._learner)
        prefetch = device.type == "cuda" and not settings.deterministic
        self._batches = Batches(
            self._assembler, settings.batchsize, device, self._stopwatch, prefetch=prefetch
        )
        stack.callback(self._batches.close)
        self._lr = 0.0
        self._archive = Archive(plan, self._league, stack)
        self._books = Books(plan, self._report, self._status, on_epoch, stack)
        if not plan.resumed:
            self._save(rate=False)

    def _start_playing(self, stack: contextlib.ExitStack) -> None:
        plan, team = self._plan, self._plan.team
        with team.failing_together():
            self._hub = stack.enter_context(contextlib.closing(Hub(plan)))
            if team.leads:
                stack.enter_context(claim_folder(plan.folder.path))
                if plan.folder.epochs() != plan.epochs_found:
                    raise UserError(f"another run has just saved in {plan.folder.path}: try again")
                drop_partial_files(plan.folder.path)
            tuned = not plan.settings.deterministic
            backend = make_backend(plan.start.spec, plan.settings, plan.resources, tuned=tuned)
            self._backend = stack.enter_context(backend)
            self._assembler = make_assembler(plan, backend, self._budget.simulations)
        self._added_before = self._assembler.buffer_num_add()
        self._restored = sum(team.gather(self._assembler.buffer_size()))
        if team.leads:
            stack.enter_context(logging_to(plan.folder.log))
            plan.folder.rewind(plan.start.counters.epoch)
        plan.folder.path.mkdir(parents=True, exist_ok=True)
        self._league = stack.enter_context(contextlib.closing(League(plan, self._assembler)))
        stack.callback(self._stop_playing)
        self._push(weights_blob(plan.start.weights), plan.start.counters.step)
        self._assembler.start()
        self._hub.start(self._assembler, self._league)

    def _stop_playing(self) -> None:
        self._hub.close()
        self._assembler.close()

    @property
    def signal(self) -> Signals | None:
        """The one that stopped it."""
        return self._signals.received

    @property
    def _epoch_is_full(self) -> bool:
        return self._books.steps_in_epoch >= self._settings.epoch_len

    def _exchange(self) -> None:
        with self._stopwatch("agreeing"):
            self._learner.share_statistics()
            self._books.exchange()
        with self._stopwatch("sync"):
            self._guard.vouch(self._plan.team)

    def _report(self) -> Report:
        assembler, stats = self._assembler, self._assembler.stats()
        totals = {
            "num_add": assembler.buffer_num_add() - self._added_before,
            "num_sample": assembler.buffer_num_sample(),
            "buffer_size": assembler.buffer_size(),
            "cores": self._plan.resources.cores,
            **metrics.self_play_totals(stats, self._plan.start.spec.game.players),
            **metrics.machine_totals(),
        }
        if self._plan.team.leads:
            phases = self._stopwatch.totals | {"actors_waiting": stats.actors_held_seconds}
            totals |= {f"time_{name}": seconds for name, seconds in phases.items()}
            totals["seconds"] = self._schedule.seconds
        remote, workers = self._hub.report()
        return Report(
            totals | {name: totals.get(name, 0) + remote[name] for name in remote}, workers
        )

    def _status(self) -> metrics.Metrics:
        status = {
            "lr": self._lr,
            "num_rollouts": self._budget.simulations,
            "elo": self._archive.ladder.standing.elo,
            "seconds_left": self._schedule.seconds_left,
            **self._backend.check_drift(),
            **self._league.metrics(),
        }
        return {name: value for name, value in status.items() if value is not None}

    def _save(self, *, rate: bool) -> None:
        replay = self._assembler.snapshot()  # first, so that the counters cover all of it
        checkpoint = dataclasses.replace(
            self._plan.start,
            weights=self._learner.weights(),
            optimizer=self._learner.optimizer_state(),
            counters=self._books.counters(),
            progress=self._schedule.progress,
            steps_warmed=self._schedule.steps_warmed,
            num_rollouts=self._budget.level,
        )
        self._archive.save(checkpoint, replay, rate=rate)

    def _finish(self, *, rate: bool) -> None:
        """It needs no other rank, so it also saves when one has failed."""
        self._stop_playing()
        try:
            self._books.finish()
        finally:
            self._guard.vouch(ALONE)
            self._save(rate=False)
        if self.signal is not None:
            log.info("Stopped by %s.", self.signal.name)
        elif self._archive.ladder.has_lost_patience:
            log.info("Stopped, as %s ratings in a row found no new best.", self._settings.patience)
            rate = False
        elif rate and self._plan.team.leads and self._schedule.ran_out_at_once:
            log.warning("--max_time ran out before the first step, so nothing was learnt")
        self._archive.finish(rate=rate)

    def _announce(self, parameters: int) -> None:
        plan, resources = self._plan, self._plan.resources
        devices = dict.fromkeys([resources.learner_device, *resources.inference_devices])
        cores = f"{resources.cores} core{'s' * (resources.cores > 1)}"
        machine = ", ".join([*map(describe_device, devices), cores])
        if plan.team.size > 1:
            machine += f", for the first of {plan.team.size} ranks"
        origin = "a new run"
        if plan.resumed:
            epoch = plan.start.counters.epoch
            origin = f"resuming from epoch {epoch}, with {self._restored:,} positions"
        log.debug("%s", plan.start.command_history[-1])
        log.info("game       %s", plan.start.spec.game.name)
        log.info("device     %s", machine)
        log.info("evaluator  %s", self._backend)
        log.info("network    %s, %s parameters", plan.start.spec, f"{parameters:,}")
        log.info("folder     %s (%s)", plan.folder.path, origin)
        if plan.local_workers:
            log.info("self-play  in %d processes, on the CPU", plan.local_workers)
        if plan.endpoint:
            log.info("workers    may connect to %s", plan.endpoint)
