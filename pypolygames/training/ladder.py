"""Rates saved networks while the run goes on, within a share of the machine, and keeps the best.

Each plays two rungs: pure MCTS, which grows as it is outclassed, and the best network so far.
"""

import contextlib
import dataclasses
import itertools
import logging
import math
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor

from pypolygames.checkpoint.format import Checkpoint, read_checkpoint, write_checkpoint
from pypolygames.errors import UserError
from pypolygames.evaluation.match import MatchRunner, compare_returns
from pypolygames.evaluation.openings import usual_plies
from pypolygames.evaluation.ratings import ScoreTally, rating_from
from pypolygames.inference.player import Budget, Player
from pypolygames.params.common import describe_game
from pypolygames.params.match import MatchSettings
from pypolygames.training.plan import Plan

log = logging.getLogger(__name__)

SIMULATIONS = 32  # the networks', and the lowest rung's, which is rated 0
RUNG_FACTOR = 4
TOP_RUNG = 2048
OUTCLASSED = 0.8  # the score past which a rung tells little
OPENINGS = (12, 400)  # in a match: it takes more than the least if there is time to spare
LAST_MATCH_SECONDS = 2.0
STALE_RATINGS = 5  # with no new best, before the run says so


@dataclasses.dataclass(frozen=True)
class Standing:
    """Where the ladder stands. Each checkpoint holds it."""

    elo: float | None = None  # of the network last rated
    rung: int = SIMULATIONS
    rung_elo: float = 0.0
    stale: int = 0  # ratings since the best changed


class Ladder:
    """With a share of zero it does nothing."""

    def __init__(self, plan: Plan) -> None:
        self.standing = Standing(**plan.start.strength)
        self._plan = plan
        self._game = plan.start.spec.game
        self._cores = plan.settings.eval_share * plan.resources.cores * plan.team.leads
        self._settings = MatchSettings(
            devices=("cpu",),
            num_threads=math.ceil(self._cores),
            opening_plies=usual_plies(self._game, self._game.survey()) if self._cores else 0,
        )
        self._seeds = itertools.count(plan.start.counters.step % 2**31)
        self._best = self._read_best() if plan.team.leads else None
        self._stale_before = self.standing.stale
        self._began = time.monotonic()
        self._spent = 0.0  # core-seconds
        self._deadline = math.inf
        self._woken = threading.Event()
        self._thread = ThreadPoolExecutor(1, "ladder")
        self._rating = self._thread.submit(lambda: None)
        self._newest: Checkpoint | None = None

    @property
    def best_epoch(self) -> int | None:
        return self._best.counters.epoch if self._best else None

    @property
    def has_lost_patience(self) -> bool:
        """A resumed run starts with all of its patience."""
        patience = self._plan.settings.patience
        return patience is not None and self.standing.stale - self._stale_before >= patience

    def offer(self, checkpoint: Checkpoint) -> None:
        """It is rated next, unless a newer one comes first."""
        self._newest = checkpoint if self._cores else None
        self.attend()

    def attend(self) -> None:
        """Starts the next rating if the last is done, and raises what that one raised."""
        if self._rating.done():
            self._rating.result()
            if self._newest is not None:
                self._rating = self._thread.submit(self._rate, self._newest)
                self._newest = None

    def finish(self, last: Checkpoint) -> None:
        """A short match on all cores. Newer networks tend to be better, so level is enough."""
        self.close()
        if not self._cores or last.counters.epoch == self.best_epoch:
            return
        if self._best is None:
            self._promote(last, self.standing.elo or 0.0)
            return
        cores, tally = self._plan.resources.cores, ScoreTally()
        self._settings = dataclasses.replace(self._settings, num_threads=cores)
        self._deadline = time.monotonic() + min(LAST_MATCH_SECONDS, self._credit() / cores)
        with (
            contextlib.suppress(CancelledError),
            self._seat(last) as a,
            self._seat(self._best) as b,
        ):
            while tally.openings < OPENINGS[1]:
                tally += self._play_openings(a, b)
        if tally.score >= 0.5 if tally.games else not self.standing.stale:
            self._promote(last, self._best.strength["elo"] + tally.elo().value)

    def close(self) -> None:
        self._deadline = 0.0
        self._woken.set()
        self._thread.shutdown()

    def _rate(self, checkpoint: Checkpoint) -> None:
        before, best = self.standing, self._best
        allowance = self._spare_credit() / 4  # there may be four matches
        with self._seat(checkpoint) as network:
            against_rung = self._match(network, _mcts(before.rung), allowance)
            matches, improved = [(before.rung_elo, against_rung)], True
            if best is not None:
                with self._seat(best) as holder:
                    tally = self._match(network, holder, allowance)
                    if improved := tally.elo(z=1).low > 0:
                        # The games that promote a network flatter it, so new ones rate it.
                        tally = self._match(network, holder, allowance)
                matches.append((best.strength["elo"], tally))
            elo = rating_from(matches)
            stale = 0 if improved else before.stale + 1
            self._stale_before = min(self._stale_before, stale)
            self.standing = dataclasses.replace(before, elo=elo, stale=stale)
            if improved:
                self._promote(checkpoint, elo)
            self._report(checkpoint.counters.epoch)
            if against_rung.score > OUTCLASSED and before.rung < TOP_RUNG:
                rung = RUNG_FACTOR * before.rung
                lead = self._match(network, _mcts(rung), allowance).elo().value
                self.standing = dataclasses.replace(self.standing, rung=rung, rung_elo=elo - lead)

    def _report(self, epoch: int) -> None:
        stale = self.standing.stale
        log.debug(
            "epoch %d is rated %+.0f; the best is %s", epoch, self.standing.elo, self.best_epoch
        )
        if stale and stale % STALE_RATINGS == 0:
            log.warning(
                "the run is not improving: none of the last %d networks rated has clearly beaten "
                "that of epoch %s",
                stale,
                self.best_epoch,
            )

    def _match(self, network: Player, opponent: Player, allowance: float) -> ScoreTally:
        """Rests between openings for as long as the share requires."""
        tally, limit = ScoreTally(), self._spent + allowance
        while tally.openings < OPENINGS[self._spent < limit]:
            while (debt := -self._spare_credit()) > 0 and not self._woken.is_set():
                self._woken.wait(max(debt / self._cores, 0.01))
            tally += self._play_openings(network, opponent)
        return tally

    def _play_openings(self, network: Player, opponent: Player) -> ScoreTally:
        """One for each thread."""
        threads = self._settings.num_threads
        settings = dataclasses.replace(
            self._settings, num_game_eval=threads * self._game.players, seed_eval=next(self._seeds)
        )
        with self._charging(threads):
            runner = MatchRunner(self._game, settings, self._check_deadline, quiet=True)
            if self._game.players == 1:
                return compare_returns(runner.play([network]), runner.play([opponent]))
            return runner.play([network, opponent]).tally

    @contextlib.contextmanager
    def _seat(self, checkpoint: Checkpoint) -> Iterator[Player]:
        player = Player("", Budget(SIMULATIONS), checkpoint, "gumbel", self._settings)
        with self._charging(1):
            player = player.load()
        with contextlib.closing(player):
            yield player

    @contextlib.contextmanager
    def _charging(self, threads: int) -> Iterator[None]:
        self._check_deadline()
        start = time.monotonic()
        try:
            yield
        finally:
            self._spent += threads * (time.monotonic() - start)

    def _credit(self) -> float:
        return self._cores * (time.monotonic() - self._began) - self._spent

    def _spare_credit(self) -> float:
        """With some held back for the last match."""
        earned = self._credit() + self._spent
        return self._credit() - min(earned / 4, LAST_MATCH_SECONDS * self._plan.resources.cores)

    def _check_deadline(self) -> None:
        if time.monotonic() >= self._deadline:
            raise CancelledError

    def _promote(self, checkpoint: Checkpoint, elo: float) -> None:
        standing = dataclasses.replace(self.standing, elo=elo)
        self._best = dataclasses.replace(checkpoint, strength=dataclasses.asdict(standing))
        write_checkpoint(self._plan.folder.best, self._best)

    def _read_best(self) -> Checkpoint | None:
        """One that does not belong to the run so far is set aside."""
        folder, start = self._plan.folder, self._plan.start
        if not folder.best.exists():
            return None
        try:
            best = read_checkpoint(folder.best)
        except UserError as error:
            log.warning("%s; it is set aside in %s", error, folder.set_aside([folder.best]))
            return None
        same_game = describe_game(best.spec.game) == describe_game(self._game)
        if not (self._plan.resumed and same_game and best.strength.get("elo") is not None):
            aside = folder.set_aside([folder.best])
            log.warning("%s is not this run's, and is set aside in %s", folder.best, aside)
        elif best.counters.epoch > start.counters.epoch:  # or it would pass for that epoch's
            aside = folder.set_aside([folder.best])
            log.info("%s is of a later epoch, and is set aside in %s", folder.best, aside)
        else:
            return best
        return None


def _mcts(simulations: int) -> Player:
    return Player(f"mcts:{simulations}", Budget(simulations))
