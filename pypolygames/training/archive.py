"""Decides when a run saves, and what becomes of each checkpoint: rated, pooled and thinned out."""

import contextlib
import dataclasses
import logging
import shlex

from pypolygames import _core
from pypolygames.checkpoint import retention
from pypolygames.checkpoint.files import atomic_write
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.checkpoint.saver import Saver
from pypolygames.models import own_model
from pypolygames.params.config import to_toml
from pypolygames.training.display import clock
from pypolygames.training.ladder import Ladder
from pypolygames.training.league import League
from pypolygames.training.plan import Plan

log = logging.getLogger(__name__)

SAVING_SECONDS = (15.0, 600.0)  # the bounds on a tenth of the run so far


class Archive:
    def __init__(self, plan: Plan, league: League, stack: contextlib.ExitStack) -> None:
        self._plan, self._league = plan, league
        saver = Saver(plan.folder, plan.start.spec, plan.settings, plan.team.rank, plan.team.size)
        self._saver = stack.enter_context(saver)
        self.ladder = stack.enter_context(contextlib.closing(Ladder(plan)))
        self._saved = plan.start
        if plan.team.leads:
            with atomic_write(plan.folder.config) as file:
                file.write(to_toml(plan.as_config()).encode())
        self._written = sorted(set(plan.start.written) & set(plan.folder.epochs()))

    def is_due(self, epoch: int, seconds: float) -> bool:
        """At the end of an epoch, this long into the invocation."""
        if period := self._plan.settings.saving_period:
            return epoch % period == 0
        seconds += self._plan.start.counters.seconds
        least, most = SAVING_SECONDS
        return seconds - self._saved.counters.seconds >= min(max(seconds / 10, least), most)

    def save(self, checkpoint: Checkpoint, replay: _core.ReplaySnapshot, *, rate: bool) -> None:
        self._league.admit(checkpoint)
        # A file that this run did not write, such as one of Polygames', is never written over.
        epoch = checkpoint.counters.epoch
        new = [] if self._plan.resumed and epoch == self._plan.start.counters.epoch else [epoch]
        self._saved = checkpoint = dataclasses.replace(
            checkpoint,
            strength=dataclasses.asdict(self.ladder.standing),
            league=self._league.by_epoch(),
            written=sorted({*self._written, *new}),
        )
        surplus = []
        if most := self._plan.most_checkpoints:
            needed = {*checkpoint.league, self.ladder.best_epoch or 0}
            surplus = retention.surplus(checkpoint.written, most, needed)
        self._written = [epoch for epoch in checkpoint.written if epoch not in surplus]
        self._saver.save(checkpoint, replay, surplus)
        if rate:
            self.ladder.offer(checkpoint)

    def finish(self, *, rate: bool) -> None:
        self._saver.wait()
        folder, last = self._plan.folder, self._saved.counters
        if rate:
            self.ladder.finish(self._saved)
        if (best := self.ladder.best_epoch) not in (None, last.epoch):
            log.info("The best network rated is that of epoch %s: %s", best, folder.best)
        log.info(
            "Saved %s, after %s of training.%s",
            folder.checkpoint(last.epoch),
            clock(last.seconds),
            _next_commands(self._plan),
        )


def _next_commands(plan: Plan) -> str:
    config, spec = plan.as_config(), plan.start.spec
    if config["game"] is None:  # a class with no file, which no command can name
        return ""
    words = [str(plan.folder.path)]
    if spec.game.digest:
        words += ["--game", config["game"]]
    if own_model.is_own(spec.model.model_name):
        words += ["--model_name", config["model_name"]]
    run = shlex.join(words)
    return (
        " Next:\n"
        f"  pypolygames human --checkpoint {run}     # play it\n"
        f"  pypolygames eval --checkpoint {run}     # a match against pure MCTS\n"
        f"  pypolygames train --checkpoint_dir {run}     # more training"
    )
