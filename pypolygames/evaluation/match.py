"""The match runner: it schedules games, and has C++ play them."""

import itertools
import logging
import math
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.evaluation.openings import file_openings, random_openings
from pypolygames.evaluation.records import GameStore
from pypolygames.evaluation.results import MatchResult, PlayedGame
from pypolygames.games.teams import seatings
from pypolygames.machine import usable_cores
from pypolygames.params.match import MOST_GAMES, USUAL_GAMES, MatchSettings
from pypolygames.players.engine import adjudicated, engine_agent
from pypolygames.players.executor import in_processes, takes_processes
from pypolygames.players.function import own_agent
from pypolygames.players.player import PlayerSpec

log = logging.getLogger(__name__)

# Called every moment while games are awaited. It may raise, to abandon them.
Poll = Callable[[], None]
_POLL_SECONDS = 0.1
_PROGRESS_SECONDS = 15.0


def make_schedule(
    game: _core.Game, openings: Iterable[_core.State], games: int, seed: int
) -> list[_core.ScheduledGame]:
    """The games of one opening have the same dice."""
    scheduled = (
        _core.ScheduledGame(opening, seats, (seed << 32) + i)
        for i, opening in enumerate(openings)
        for seats in seatings(game, i)
    )
    return list(itertools.islice(scheduled, games))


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
        self._from_file = settings.openings is not None
        self.store: GameStore | None = None
        games = settings.num_game_eval or USUAL_GAMES
        self._schedule = make_schedule(game, openings, games, settings.seed_eval)
        self._engine_timeout = settings.engine_timeout
        self._asked_threads = settings.num_threads
        self._most_at_once = settings.num_parallel_games_eval or MOST_GAMES
        self._quiet, self._verbose = quiet, settings.eval_verbosity > 0
        self._poll = poll

    @property
    def openings(self) -> str:
        """Where they come from: `file`, `random` or `none`."""
        varied = any(scheduled.opening.moves() for scheduled in self._schedule)
        return "file" if self._from_file else "random" if varied else "none"

    def play(
        self, players: Sequence[PlayerSpec], sprt: Sequence[float] = (), deadline: float = math.inf
    ) -> MatchResult:
        """`sprt` is two Elo differences: the match ends once it is clear which is nearer.

        It also ends with the first opening that is finished after the `deadline`.
        """
        result, shown = MatchResult(players), time.monotonic()
        # In the schedule's order: the games that end first are the short ones.
        with closing(self._outcomes(players)) as outcomes:
            games = map(PlayedGame, itertools.repeat(self.game), self._schedule, outcomes)
            while opening := list(itertools.islice(games, len(seatings(self.game, 0)))):
                result.add_opening(opening)
                for played in opening if self._verbose else ():
                    moves = " ".join(played.outcome.moves)
                    log.info("seat %d got %+g: %s", played.seats_of(0)[0], played.own_return, moves)
                if (sprt and result.tally.sprt(*sprt)) or time.monotonic() > deadline:
                    break
                if not self._quiet and time.monotonic() - shown > _PROGRESS_SECONDS:
                    shown = time.monotonic()
                    log.info("%d of %d games played", len(result.games), len(self._schedule))
        result.require_games()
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
                    scheduled = self._schedule[missing[number]]
                    if any(player.protocol for player in players):
                        outcome = adjudicated(self.game, scheduled.opening.start, outcome)
                    known[missing[number]] = outcome
                    if store:
                        store.add(players, scheduled, outcome)
                yield known.pop(index)

    def _play_games(
        self, players: Sequence[PlayerSpec], schedule: Sequence[_core.ScheduledGame]
    ) -> Generator[tuple[int, _core.Outcome], None, None]:
        """Each game's index and outcome, as it ends. Closing the generator ends the games."""
        with ExitStack() as stack:
            loaded = [p if p.backend else stack.enter_context(closing(p.load())) for p in players]
            forking = takes_processes(self.game, loaded)
            # Threads would only queue for the GIL, under rules that run in Python.
            usual = 1 if self.game.in_python and not forking else usable_cores()
            cores = min(self._asked_threads or usual, self._most_at_once, len(schedule))
            if forking:
                yield from self._play_in_processes(loaded, schedule, cores)
            else:
                yield from self._play_in_threads(loaded, schedule, cores, self._poll)

    def _play_in_processes(
        self, players: Sequence[PlayerSpec], schedule: Sequence[_core.ScheduledGame], count: int
    ) -> Generator[tuple[int, _core.Outcome], None, None]:
        def play_share(first: int) -> Iterator[tuple[int, list[str], list[float]]]:
            for i, outcome in self._play_in_threads(players, schedule[first::count], 1):
                yield first + i * count, outcome.moves, outcome.returns

        with closing(in_processes(play_share, count, self._poll)) as finished:
            for index, moves, returns in finished:
                yield index, _core.Outcome(moves, returns, None, "")

    def _play_in_threads(
        self,
        players: Sequence[PlayerSpec],
        schedule: Sequence[_core.ScheduledGame],
        threads: int,
        poll: Poll = lambda: None,
    ) -> Generator[tuple[int, _core.Outcome], None, None]:
        abandoned = threading.Event()
        with ExitStack() as stack:
            agents = [
                stack.enter_context(engine_agent(p, self.game, self._engine_timeout, abandoned))
                if p.protocol
                else own_agent(p.name, p.function, self.game)
                if p.function
                else p.search_agent(self.game)
                for p in players
            ]
            at_once = max(player.games_per_thread(threads) for player in players)
            if any(player.budget.seconds or player.protocol for player in players):
                at_once = 1  # a clock would run on, or an engine hold up its thread's other games
            match = _core.Match(
                agents, schedule, threads, min(at_once, self._most_at_once // threads)
            )
            stack.callback(_close, match, self.game)
            stack.callback(abandoned.set)
            for _ in schedule:
                poll()
                while (finished := match.next(_POLL_SECONDS)) is None:
                    poll()
                yield finished


def _close(match: _core.Match, game: _core.Game) -> None:
    if not (game.digest and game.in_python):
        return match.close()
    from pypolygames.rules.adapter import rules_watchdog

    with rules_watchdog().hurrying():
        return match.close()
