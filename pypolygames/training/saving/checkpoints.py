"""Decides when a run saves, and what becomes of each checkpoint: rated, pooled and thinned out."""

import contextlib
import dataclasses
import logging
import shlex
import shutil
from collections.abc import Iterator

from pypolygames.checkpoint import retention
from pypolygames.checkpoint.files import atomic_write
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.checkpoint.saver import Saver
from pypolygames.models import own_model
from pypolygames.models.spec import ModelSpec
from pypolygames.output import clock
from pypolygames.params.config import to_toml
from pypolygames.reports.findings import findings_of
from pypolygames.training.control.ranks import Ranks
from pypolygames.training.control.state import RunState
from pypolygames.training.learner.learner import Learner
from pypolygames.training.metrics.tracker import MetricsTracker
from pypolygames.training.recipe.settings import RunConfig
from pypolygames.training.recipe.stages import Source
from pypolygames.training.saving.folder_watch import FolderWatch
from pypolygames.training.saving.live_report import LiveReport
from pypolygames.training.saving.rating import CheckpointRater
from pypolygames.training.selfplay.self_play import SelfPlay

log = logging.getLogger(__name__)

SAVING_SECONDS = (15.0, 600.0)  # the bounds on a tenth of the run so far


class Checkpoints:
    def __init__(
        self,
        config: RunConfig,
        ranks: Ranks,
        state: RunState,
        learner: Learner,
        self_play: SelfPlay,
        metrics: MetricsTracker,
        rater: CheckpointRater,
        watch: FolderWatch,
    ) -> None:
        """It writes the settings and, for a new run, epoch 0."""
        self._config, self._ranks, self._state = config, ranks, state
        self._learner, self._self_play = learner, self_play
        self._metrics, self._rater, self._watch = metrics, rater, watch
        self._saver = Saver(config.folder, config.settings, ranks.rank, ranks.size)
        self._saved, self._report = state.start, LiveReport(config.folder)
        self._written = sorted(set(state.start.written) & set(config.folder.epochs()))
        if ranks.is_rank_zero:
            with atomic_write(config.folder.config) as file:
                file.write(to_toml(config.as_flags(state.spec)).encode())
        if not state.resumed:
            self._write(with_model=False)  # scripting it would delay the first step

    def refresh_report(self) -> None:
        if self._ranks.is_rank_zero:
            self._report.poll()

    def is_due(self) -> bool:
        """At the end of an epoch. All ranks call it together, as they do `save`."""
        if period := self._config.settings.saving_period:
            return self._state.epoch % period == 0
        seconds = self._state.start.counters.seconds + self._state.progress.seconds
        least, most = SAVING_SECONDS
        due = seconds - self._saved.counters.seconds >= min(max(seconds / 10, least), most)
        return self._ranks.gather(due)[0]

    def save(self) -> None:
        self._learner.synchronize()
        self._write()
        self._rater.offer(self._saved)

    def save_last(self) -> None:
        """It needs no other rank."""
        self._learner.synchronize(alone=True)
        state, folder, start = self._state, self._config.folder, self._state.start
        is_there = state.resumed and state.epoch == start.counters.epoch
        is_there = is_there and not self._watch.follow()
        if is_there and not state.progress.wants_steps and self._config.given == start.given:
            self._write(with_checkpoint=False)
            return
        if is_there and state.epoch in self._written and self._ranks.is_rank_zero:
            shutil.copy2(folder.checkpoint(state.epoch), folder.set_aside([]))
        self._write()

    def wait(self) -> None:
        self._saver.wait()

    @contextlib.contextmanager
    def rescuing(self) -> Iterator[None]:
        """Saves again if the folder has gone: in the middle of a write, or after the last one."""
        try:
            yield
        except FileNotFoundError:
            if not self._watch.follow():
                raise
        if self._watch.follow():
            with contextlib.suppress(FileNotFoundError):
                self.wait()
            self.save_last()
            self.wait()
            self._watch.raise_if_moved()

    def finish(self, *, rate: bool) -> None:
        self.wait()
        folder, last = self._config.folder, self._saved.counters
        if rate:
            self._rater.finish(self._saved, in_haste=self._state.progress.is_out_of_time)
        if (best := self._rater.best_epoch) not in (None, last.epoch):
            log.info("The best network rated is that of epoch %s: %s", best, folder.best)
        if self._ranks.is_rank_zero and (run := self._report.write()).epochs:
            log.info("%s", "\n".join([*findings_of(run).sentences(), f"Curves: {folder.report}"]))
        log.info(
            "Saved %s, %s.%s",
            folder.checkpoint(last.epoch),
            f"after {clock(last.seconds)} of training" if last.step else "with no step of training",
            _next_commands(self._config, self._state.spec),
        )

    def close(self) -> None:
        self._saver.close()

    def _write(self, *, with_model: bool = True, with_checkpoint: bool = True) -> None:
        replay = self._self_play.replay()  # first, so that the counters cover all of it
        checkpoint, league, state = self._gather(), self._self_play.actors.league, self._state
        league.admit(checkpoint)
        checkpoint.league = league.by_epoch()
        # A file that this run did not write, such as one of Polygames', is never written over.
        is_there = state.resumed and state.epoch == state.start.counters.epoch
        new = [state.epoch] if self._watch.follow() or not is_there else []
        checkpoint.written = sorted({*self._written, *new})
        surplus = []
        if (most := self._config.settings.keep_checkpoints.lower()) != "all":
            needed = {*checkpoint.league, self._rater.best_epoch or 0}
            surplus = retention.surplus(checkpoint.written, int(most), needed)
        self._written = [epoch for epoch in checkpoint.written if epoch not in surplus]
        self._saved = checkpoint
        if not with_checkpoint:
            checkpoint, surplus = dataclasses.replace(checkpoint, written=[]), []
        self._saver.save(checkpoint, replay, surplus, with_model)

    def _gather(self) -> Checkpoint:
        (weights, optimizer), state = self._learner.snapshot(), self._state
        return Checkpoint(
            spec=state.spec,
            weights=weights,
            optimizer=optimizer,
            counters=self._metrics.counters(),
            progress=state.progress.fraction,
            steps_warmed=state.progress.steps_warmed,
            num_rollouts=self._self_play.budget.level,
            settings=dataclasses.asdict(self._config.settings),
            given=self._config.given,
            command_history=[*state.start.command_history, self._config.command],
            strength=self._rater.rating.stored(),
            stages=[stage.stored() for stage in self._config.recipe.stages],
        )


def _next_commands(config: RunConfig, spec: ModelSpec) -> str:
    flags = config.as_flags(spec)
    if flags["game"] is None or not own_model.is_in_a_file(spec.model.model_name):
        return ""  # no command can name a class that has no file
    words = [str(config.folder.path)]
    if spec.game.digest:
        words += ["--game", flags["game"]]
    if spec.family.is_own:
        words += ["--model_name", flags["model_name"]]
    run = more = shlex.join(words)
    if config.recipe.stage.source is Source.RECORDED:  # the run does not keep these
        words += ["--init_games", *config.settings.init_games]
        more = shlex.join(words + ["--no_self_play"] * config.settings.no_self_play)
    return (
        " Next:\n"
        f"  pypolygames human --checkpoint {run}     # play it\n"
        f"  pypolygames eval --checkpoint {run}     # a match against pure MCTS\n"
        f"  pypolygames train --checkpoint_dir {more}     # more training"
    )
