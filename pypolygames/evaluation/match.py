"""The match runner: it schedules games, has C++ play them, and adds up their results."""

import collections
import dataclasses
import itertools
import logging
import statistics
import threading
import time
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import ExitStack, closing
from typing import Any

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.evaluation import ratings
from pypolygames.evaluation.openings import file_openings, random_openings
from pypolygames.evaluation.records import GameStore
from pypolygames.inference.external_engines import engine_agent
from pypolygames.inference.player import PlayerSpec
from pypolygames.machine import usable_cores
from pypolygames.params.match import MOST_GAMES, USUAL_GAMES, MatchSettings

log = logging.getLogger(__name__)

# Called every moment while games are awaited. It may raise, to abandon them.
Poll = Callable[[], None]
_POLL_SECONDS = 0.1
_PROGRESS_SECONDS = 15.0


def make_schedule(
    game: _core.Game, openings: Iterable[_core.State], games: int, seed: int
) -> list[_core.ScheduledGame]:
    """Player 0 takes each seat of an opening in turn, with the same dice; player 1 has the rest."""
    seats = range(game.players)
    scheduled = (
        _core.ScheduledGame(opening, [int(seat != own) for seat in seats], (seed << 32) + number)
        for number, opening in enumerate(openings)
        for own in seats
    )
    return list(itertools.islice(scheduled, games))


@dataclasses.dataclass(frozen=True)
class PlayedGame:
    """A game as player 0 of its match sees it."""

    scheduled: _core.ScheduledGame
    outcome: _core.Outcome

    @property
    def seat(self) -> int:
        return self.scheduled.seats.index(0)

    @property
    def own_return(self) -> float:
        return self.outcome.returns[self.seat]

    @property
    def score(self) -> float:
        """1 if it got more than the others did on average (alone, more than zero), 0 if less."""
        others = [r for seat, r in enumerate(self.outcome.returns) if seat != self.seat]
        return _score_of(self.own_return - statistics.fmean(others or [0]))


@dataclasses.dataclass
class MatchResult:
    players: Sequence[PlayerSpec]
    games: list[PlayedGame] = dataclasses.field(default_factory=list)
    tally: ratings.ScoreTally = dataclasses.field(default_factory=ratings.ScoreTally)
    _seen: collections.Counter[object] = dataclasses.field(default_factory=collections.Counter)

    def add_opening(self, games: Sequence[PlayedGame]) -> None:
        self.games += games
        lines = tuple((played.score, *played.outcome.moves) for played in games)
        self.tally.add_opening([played.score for played in games], self._seen[lines])
        self._seen[lines] += 1

    def forfeits(self) -> list[dict[str, Any]]:
        counts = collections.Counter(
            (self.players[played.scheduled.seats[seat]].name, played.outcome.remark)
            for played in self.games
            if (seat := played.outcome.forfeit_seat) is not None
        )
        return [{"player": p, "reason": why, "games": n} for (p, why), n in counts.items()]

    def mean_return(self) -> ratings.Estimate:
        return ratings.mean_return([played.own_return for played in self.games])

    def summary(self) -> dict[str, Any]:
        seats = range(len(self.games[0].scheduled.seats))
        summary: dict[str, Any] = {
            "player": self.players[0].name,
            "games": len(self.games),
            **count_results(self.games),
            "distinct_games": len({tuple(played.outcome.moves) for played in self.games}),
        }
        if len(seats) == 1:
            mean = self.mean_return()
            return summary | mean.fields("mean_return", 4) | dict.fromkeys(mean.fields("elo"))
        return summary | {
            "opponent": self.players[1].name,
            "by_seat": [count_results([g for g in self.games if g.seat == s]) for s in seats],
            "score": round(self.tally.points / self.tally.games, 4),
            **self.tally.elo().fields("elo"),
            "forfeits": self.forfeits(),
        }


class MatchRunner:
    """Plays matches that all share one game, one schedule and, optionally, one store."""

    def __init__(
        self,
        game: _core.Game,
        settings: MatchSettings,
        poll: Poll = lambda: None,
        *,
        quiet: bool = False,
    ) -> None:
        """Raises UserError for bad openings."""
        if settings.openings is None:
            openings = random_openings(game, settings.seed_eval, settings.opening_plies)
        elif settings.opening_plies is None:
            openings = file_openings(game, settings.openings)
        else:
            raise UserError("give either --openings or --opening_plies")
        self.game = game
        self.store: GameStore | None = None
        games = settings.num_game_eval or USUAL_GAMES
        self._schedule = make_schedule(game, openings, games, settings.seed_eval)
        self._engine_timeout = settings.engine_timeout
        # Threads would only queue for the GIL, under rules that run in Python.
        self._threads = settings.num_threads or (1 if game.in_python else usable_cores())
        self._most_at_once = settings.num_parallel_games_eval or MOST_GAMES
        self._quiet, self._verbose = quiet, settings.eval_verbosity > 0
        self._poll = poll

    def play(self, players: Sequence[PlayerSpec], sprt: Sequence[float] = ()) -> MatchResult:
        """`sprt` is two Elo differences: the match ends once it is clear which is nearer."""
        result, shown = MatchResult(players), time.monotonic()
        # In the schedule's order: the games that end first are the short ones.
        with closing(self._outcomes(players)) as outcomes:
            games = map(PlayedGame, self._schedule, outcomes)
            while opening := list(itertools.islice(games, self.game.players)):
                result.add_opening(opening)
                for played in opening if self._verbose else ():
                    moves = " ".join(played.outcome.moves)
                    log.info("seat %d got %+g: %s", played.seat, played.own_return, moves)
                if sprt and result.tally.sprt(*sprt):
                    break
                if not self._quiet and time.monotonic() - shown > _PROGRESS_SECONDS:
                    shown = time.monotonic()
                    log.info("%d of %d games played", len(result.games), len(self._schedule))
        return result

    def _outcomes(self, players: Sequence[PlayerSpec]) -> Generator[_core.Outcome, None, None]:
        store = self.store
        known = {
            i: o for i, f in enumerate(self._schedule) if store and (o := store.find(players, f))
        }
        missing = [index for index in range(len(self._schedule)) if index not in known]
        arrivals = self._play_games(players, [self._schedule[index] for index in missing])
        with closing(arrivals):
            for index in range(len(self._schedule)):
                while index not in known:
                    number, outcome = next(arrivals)
                    known[missing[number]] = outcome
                    if store:
                        store.add(players, self._schedule[missing[number]], outcome)
                yield known.pop(index)

    def _play_games(
        self, players: Sequence[PlayerSpec], schedule: Sequence[_core.ScheduledGame]
    ) -> Generator[tuple[int, _core.Outcome], None, None]:
        """Each game's index and outcome, as it ends. Closing the generator ends the games."""
        threads, abandoned = min(self._threads, self._most_at_once), threading.Event()
        with ExitStack() as stack:
            loaded = [p if p.backend else stack.enter_context(closing(p.load())) for p in players]
            agents = [
                stack.enter_context(engine_agent(p, self.game, self._engine_timeout, abandoned))
                if p.protocol
                else p.search_agent(self.game)
                for p in loaded
            ]
            at_once = max(player.games_per_thread(threads) for player in loaded)
            if any(player.budget.seconds or player.protocol for player in players):
                at_once = 1  # a clock would run on, or an engine hold up its thread's other games
            match = _core.Match(
                agents, schedule, threads, min(at_once, self._most_at_once // threads)
            )
            stack.callback(match.close)
            stack.callback(abandoned.set)
            for _ in schedule:
                self._poll()
                while (finished := match.next(_POLL_SECONDS)) is None:
                    self._poll()
                yield finished


def compare_returns(first: MatchResult, second: MatchResult) -> ratings.ScoreTally:
    """Makes a contest of a game for one: each seed goes to the player with the higher return."""
    tally = ratings.ScoreTally()
    for own, other in zip(first.games, second.games, strict=True):
        tally.add_opening([_score_of(own.own_return - other.own_return)])
    return tally


def _score_of(lead: float) -> float:
    return 0.5 if abs(lead) < 1e-6 else float(lead > 0)


def count_results(games: Sequence[PlayedGame]) -> dict[str, int]:
    scores = [played.score for played in games]
    return {"wins": scores.count(1), "draws": scores.count(0.5), "losses": scores.count(0)}
