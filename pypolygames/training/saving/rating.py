"""Rates saved networks while the run goes on, within a share of the machine, and keeps the best.

Each plays the best network so far, and a baseline of pure MCTS that grows as it is outclassed. Once
the strongest is, all the time goes to the best network.
"""

import contextlib
import dataclasses
import itertools
import logging
import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any, Self

from pypolygames.checkpoint.folder import OUTRANKS, RunFolder
from pypolygames.checkpoint.format import Checkpoint, read_checkpoint, write_checkpoint
from pypolygames.errors import UserError
from pypolygames.evaluation.match import MatchRunner
from pypolygames.evaluation.openings import usual_plies
from pypolygames.evaluation.progress import (
    SIMULATIONS,
    Baseline,
    Match,
    Network,
    append_match,
    read_matches,
)
from pypolygames.evaluation.ratings import rating_from
from pypolygames.evaluation.tally import ScoreTally, to_score
from pypolygames.games.survey import survey_of
from pypolygames.games.teams import seatings
from pypolygames.params.common import describe_game
from pypolygames.params.match import MatchSettings
from pypolygames.params.train import TrainSettings
from pypolygames.players import Budget, NetworkPlayer, SearchPlayer
from pypolygames.training.control.state import RunState
from pypolygames.training.recipe.resources import Resources

log = logging.getLogger(__name__)

BASELINE_FACTOR = 4
STRONGEST_BASELINE = 2048
OUTCLASSED = 0.8  # the score past which a baseline tells little
OPENINGS = (12, 400)  # in a match: it takes more than the least if there is time to spare
SWEEP_OPENINGS = 4  # if all are won, more against that baseline would only take time
LEAST_OPENINGS_IN_PYTHON = 4  # where a playout costs as much as dozens of evaluations
# The last match has many quick games. It plays the least, even with no share of the time left.
LAST_SIMULATIONS, LAST_OPENINGS, LAST_MATCH_SECONDS = 8, 24, 2.0
MOST_LAST_SECONDS = (3.0, 10.0)  # if the run's time is up, and if not
FIRST_RATING_SECONDS = 1.5  # at the end of a run that has had none
STALE_RATINGS = 5  # with no new best, before the run says so
_STORED_KEYS = ("elo", "rung", "rung_elo", "stale")  # of a Rating, in a checkpoint


@dataclasses.dataclass(frozen=True)
class Rating:
    """Each checkpoint holds one."""

    elo: float | None = None  # of the network last rated
    baseline: int = SIMULATIONS  # its simulations
    baseline_elo: float = 0.0
    stale: int = 0  # ratings since the best changed

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        return cls(*(stored[key] for key in _STORED_KEYS if key in stored))

    @property
    def outclasses_mcts(self) -> bool:
        lead = (self.elo or 0) - self.baseline_elo
        return self.baseline >= STRONGEST_BASELINE and to_score(lead) > OUTCLASSED

    def stored(self) -> dict[str, Any]:
        return dict(zip(_STORED_KEYS, dataclasses.astuple(self), strict=True))


class CheckpointRater:
    """With a share of zero it does nothing."""

    def __init__(
        self, settings: TrainSettings, folder: RunFolder, resources: Resources, state: RunState
    ) -> None:
        self.rating = Rating.from_stored(state.start.strength)
        self._folder, self._patience, self._all_cores = folder, settings.patience, resources.cores
        self._game = state.spec.game
        # Sound mixed strategies score about evenly, so a match cannot show one to be the worse.
        self._trusts_matches = not self._game.hides_information
        self._own_cores = settings.eval_share * resources.cores * resources.ranks.is_rank_zero
        self._settings = MatchSettings(
            devices=("cpu",),
            num_threads=math.ceil(self._own_cores),
            opening_plies=usual_plies(self._game, survey_of(self._game)) if self._own_cores else 0,
        )
        self._seeds = itertools.count(state.step % 2**31)
        self._best = self._read_best(state) if resources.ranks.is_rank_zero else None
        self._spec = state.spec
        self._grown: Checkpoint | None = None  # the first of the latest size
        is_trained = (
            state.start.counters.step or settings.init_checkpoint or state.start.counters.epoch
        )
        if self._best is None and self._own_cores and is_trained:
            self._promote(state.start, self.rating.elo)  # or any later network would be the best
        self._stale_before = self.rating.stale
        self._began = time.monotonic()
        self._spent = 0.0  # core-seconds
        self._deadline = math.inf
        self._woken = threading.Event()
        self._thread = ThreadPoolExecutor(1, "rating")
        self._task = self._thread.submit(lambda: None)
        self._newest: Checkpoint | None = None

    @property
    def best_epoch(self) -> int | None:
        return self._best.counters.epoch if self._best else None

    def has_lost_patience(self) -> bool:
        """A resumed run starts with all of its patience."""
        return self.rating.stale - self._stale_before >= (self._patience or math.inf)

    def gauges(self) -> dict[str, float]:
        return {} if self.rating.elo is None else {"elo": self.rating.elo}

    def offer(self, checkpoint: Checkpoint) -> None:
        """It is rated next, unless a newer one comes first."""
        self._newest = checkpoint if self._own_cores else None
        if checkpoint.spec != self._spec:
            self._spec, self._grown = checkpoint.spec, checkpoint
        self.poll()

    def poll(self) -> None:
        """Starts the next rating if the last is done, and raises what that one raised."""
        if self._task.done():
            self._task.result()
            if self._newest is not None:
                self._task = self._thread.submit(self._rate, self._newest)
                self._newest = None

    def finish(self, last: Checkpoint, *, in_haste: bool) -> None:
        """Short matches on all cores, so that the run leaves its best network marked."""
        self.close()
        self._settings = dataclasses.replace(self._settings, num_threads=self._all_cores)
        began, spare = time.monotonic(), self._credit() / self._all_cores
        grown = [own for own in [self._grown] if own and own.counters.epoch < last.counters.epoch]
        newer = [own for own in [*grown, last] if self._own_cores and self._is_newer(own)]
        for number, checkpoint in enumerate(newer, 1):
            share = number / len(newer)
            self._deadline = began + share * MOST_LAST_SECONDS[not in_haste]
            self._challenge(checkpoint, until=began + share * min(LAST_MATCH_SECONDS, spare))
        opponents = [own.opponent for own in read_matches(self._folder)]
        if newer and not any(isinstance(own, Baseline) for own in opponents):
            self._deadline = min(self._deadline, time.monotonic() + FIRST_RATING_SECONDS)
            self._rate_at_a_glance(last)

    def close(self) -> None:
        self._deadline = 0.0
        self._woken.set()
        self._thread.shutdown()

    def _is_newer(self, checkpoint: Checkpoint) -> bool:
        return self.best_epoch is None or checkpoint.counters.epoch > self.best_epoch

    def _rate_at_a_glance(self, checkpoint: Checkpoint) -> None:
        with (
            contextlib.suppress(CancelledError),
            self._loaded(checkpoint, SIMULATIONS) as network,
        ):
            self._play(network, _mcts(SIMULATIONS), lambda tally: tally.openings < OPENINGS[0])

    def _challenge(self, checkpoint: Checkpoint, until: float) -> None:
        """Newer networks tend to be better, so level is enough, if there is time to show that."""
        if (best := self._best) is None:
            self._promote(checkpoint, self.rating.elo)
            return
        tally = ScoreTally()

        def goes_on(so_far: ScoreTally) -> bool:
            nonlocal tally
            tally = so_far
            return tally.openings < (OPENINGS[1] if time.monotonic() < until else LAST_OPENINGS)

        with (
            contextlib.suppress(CancelledError),
            self._loaded(checkpoint, LAST_SIMULATIONS) as a,
            self._loaded(best, LAST_SIMULATIONS) as b,
        ):
            self._play(a, b, goes_on)
        if (tally.openings >= OPENINGS[0] and tally.score >= 0.5) or tally.elo(z=1).low > 0:
            is_rated = best.strength.get("is_rated", True)
            self._promote(
                checkpoint, best.strength["elo"] + tally.elo().value if is_rated else None
            )
        else:
            self._note_if_weaker(checkpoint, tally)

    def _note_if_weaker(self, checkpoint: Checkpoint, tally: ScoreTally) -> None:
        """If it is the run's last, the run's folder then stands for the best."""
        if self._best and self._trusts_matches and tally.elo().high < 0:
            strength = self._best.strength | {OUTRANKS: checkpoint.weights_digest()}
            self._best = dataclasses.replace(self._best, strength=strength)
            write_checkpoint(self._folder.best, self._best)

    def _rate(self, checkpoint: Checkpoint) -> None:
        before, best = self.rating, self._best
        has_baseline = not (before.outclasses_mcts and best and best.strength.get("is_rated", True))
        most_matches = 4 if has_baseline else 2
        allowance = self._spare_credit() / most_matches
        with self._loaded(checkpoint, SIMULATIONS) as network:
            matches, improved, against_baseline = [], True, ScoreTally()
            if has_baseline:
                against_baseline = self._match(network, _mcts(before.baseline), allowance)
                matches.append((before.baseline_elo, against_baseline))
            if best is not None:
                with self._loaded(best, SIMULATIONS) as holder:
                    tally = self._match(network, holder, allowance)
                    if improved := tally.elo(z=1).low > 0:
                        # The games that promote a network flatter it, so new ones rate it.
                        tally = self._match(network, holder, allowance)
                    else:
                        self._note_if_weaker(checkpoint, tally)
                matches += [(best.strength["elo"], tally)] * best.strength.get("is_rated", True)
            elo = rating_from(matches)
            stale = 0 if improved else before.stale + 1
            self._stale_before = min(self._stale_before, stale)
            self.rating = dataclasses.replace(before, elo=elo, stale=stale)
            if improved:
                self._promote(checkpoint, elo)
            self._report(checkpoint.counters.epoch)
            if against_baseline.score > OUTCLASSED and before.baseline < STRONGEST_BASELINE:
                baseline = BASELINE_FACTOR * before.baseline
                lead = self._match(network, _mcts(baseline), allowance).elo().value
                self.rating = dataclasses.replace(
                    self.rating, baseline=baseline, baseline_elo=elo - lead
                )

    def _report(self, epoch: int) -> None:
        stale = self.rating.stale
        log.debug(
            "epoch %d is rated %+.0f; the best is %s", epoch, self.rating.elo, self.best_epoch
        )
        if self._trusts_matches and stale and stale % STALE_RATINGS == 0:
            log.warning(
                "the run is not improving: none of the last %d networks rated has clearly beaten "
                "that of epoch %s",
                stale,
                self.best_epoch,
            )

    def _match(
        self, network: NetworkPlayer, opponent: SearchPlayer, allowance: float
    ) -> ScoreTally:
        """Rests between openings for as long as the share requires."""
        limit = self._spent + allowance
        least = LEAST_OPENINGS_IN_PYTHON if self._game.in_python else OPENINGS[0]

        def goes_on(tally: ScoreTally) -> bool:
            if tally.openings >= (OPENINGS[1] if self._spent < limit else least):
                return False
            is_sweep = tally.openings >= SWEEP_OPENINGS and tally.points == tally.at_stake
            if is_sweep and not isinstance(opponent, NetworkPlayer):
                return False
            while (debt := -self._spare_credit()) > 0 and not self._woken.is_set():
                self._woken.wait(max(debt / self._own_cores, 0.01))
            return True

        return self._play(network, opponent, goes_on)

    def _play(
        self, network: NetworkPlayer, opponent: SearchPlayer, goes_on: Callable[[ScoreTally], bool]
    ) -> ScoreTally:
        """The run's folder has its games, even if it is cut short."""
        tally = ScoreTally()
        try:
            while goes_on(tally):
                tally += self._play_openings(network, opponent)
        finally:
            if tally.openings:
                other = (
                    _network(opponent)
                    if isinstance(opponent, NetworkPlayer)
                    else Baseline(opponent.budget.simulations)
                )
                append_match(self._folder, Match(_network(network), other, tally))
        return tally

    def _play_openings(self, network: SearchPlayer, opponent: SearchPlayer) -> ScoreTally:
        """One for each thread, or a few if it takes a new process to play them."""
        threads = self._settings.num_threads
        openings = threads * (LEAST_OPENINGS_IN_PYTHON if self._game.in_python else 1)
        games = openings * len(seatings(self._game, 0))
        settings = dataclasses.replace(
            self._settings, num_game_eval=games, seed_eval=next(self._seeds)
        )
        with self._charging(threads):
            runner = MatchRunner(self._game, settings, self._check_deadline)
            return [*runner.contest(network, opponent)][-1]

    @contextlib.contextmanager
    def _loaded(self, checkpoint: Checkpoint, simulations: int) -> Iterator[NetworkPlayer]:
        player = NetworkPlayer(
            "",
            Budget(0 if self._game.hides_information else simulations),
            search="gumbel",
            checkpoint=checkpoint,
            inference=self._settings,
        )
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
        return self._own_cores * (time.monotonic() - self._began) - self._spent

    def _spare_credit(self) -> float:
        """With some held back for the last match."""
        earned = self._credit() + self._spent
        return self._credit() - min(earned / 4, LAST_MATCH_SECONDS * self._all_cores)

    def _check_deadline(self) -> None:
        if time.monotonic() >= self._deadline:
            raise CancelledError

    def _promote(self, checkpoint: Checkpoint, elo: float | None) -> None:
        rating = dataclasses.replace(self.rating, elo=elo or 0.0).stored()
        strength = rating | {"is_rated": elo is not None}
        self._best = dataclasses.replace(checkpoint, strength=strength)
        write_checkpoint(self._folder.best, self._best)

    def _read_best(self, state: RunState) -> Checkpoint | None:
        """One that does not belong to the run so far is set aside."""
        folder, start = self._folder, state.start
        if not folder.best.exists():
            return None
        try:
            best = read_checkpoint(folder.best)
        except UserError as error:
            log.warning("%s; it is set aside in %s", error, folder.set_aside([folder.best]))
            return None
        same_game = describe_game(best.spec.game) == describe_game(self._game)
        if not (state.resumed and same_game and best.strength.get("elo") is not None):
            aside = folder.set_aside([folder.best])
            log.warning("%s is not this run's, and is set aside in %s", folder.best, aside)
        elif best.counters.epoch > start.counters.epoch:  # or it would pass for that epoch's
            aside = folder.set_aside([folder.best])
            log.info("%s is of a later epoch, and is set aside in %s", folder.best, aside)
        else:
            return best
        return None


def _network(player: NetworkPlayer) -> Network:
    return Network(player.checkpoint.counters.epoch, round(player.checkpoint.counters.seconds, 3))


def _mcts(simulations: int) -> SearchPlayer:
    return SearchPlayer(f"mcts:{simulations}", Budget(simulations))
