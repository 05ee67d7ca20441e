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
from pypolygames.evaluation.results import MatchResult, PlayedGame, compare_returns
from pypolygames.evaluation.tally import ScoreTally
from pypolygames.games.teams import has_opponents, seatings
from pypolygames.params.match import MOST_GAMES, USUAL_GAMES, MatchSettings
from pypolygames.players import Player
from pypolygames.players.executor import POLL_SECONDS, Executor

log = logging.getLogger(__name__)

# Called every moment while games are awaited. It may raise, to abandon them.
Poll = Callable[[], None]
# A game's number, and its outcome in a form that can leave a process.
Arrival = tuple[int, tuple[list[str], list[float], int | None, str]]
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
        games += -games % len(seatings(game, 0)) * game.hides_information  # whole deals
        self._schedule = make_schedule(game, openings, games, settings.seed_eval)
        self._asked_threads = settings.num_threads
        self._most_at_once = settings.num_parallel_games_eval or MOST_GAMES
        self._verbose = settings.eval_verbosity > 0
        self._poll = poll

    @property
    def openings(self) -> str:
        """Where they come from: `file`, `random` or `none`."""
        varied = any(scheduled.opening.moves() for scheduled in self._schedule)
        return "file" if self._from_file else "random" if varied else "none"

    def play(
        self, players: Sequence[Player], sprt: Sequence[float] = (), deadline: float = math.inf
    ) -> MatchResult:
        """`sprt` is two Elo differences: the match ends once it is clear which is nearer."""
        result, shown = MatchResult(players), time.monotonic()
        with closing(self._openings(players)) as openings:
            for opening in openings:
                result.add_opening(opening)
                for played in opening if self._verbose else ():
                    moves = " ".join(played.outcome.moves)
                    log.info("seat %d got %+g: %s", played.seats_of(0)[0], played.own_return, moves)
                if (sprt and result.tally.sprt(*sprt)) or time.monotonic() > deadline:
                    break
                if time.monotonic() - shown > _PROGRESS_SECONDS:
                    shown = time.monotonic()
                    log.info("%d of %d games played", len(result.games), len(self._schedule))
        result.require_games()
        return result

    def contest(
        self, first: Player, second: Player, seconds: float = math.inf
    ) -> Iterator[ScoreTally]:
        """The first's tally so far, after each opening, until one that ends after so many seconds.

        With no opponents, an opening goes to the higher return.
        """
        matches = [[first, second]] if has_opponents(self.game) else [[first], [second]]
        results, deadline = list(map(MatchResult, matches)), time.monotonic() + seconds
        with ExitStack() as stack:
            played = [stack.enter_context(closing(self._openings(own))) for own in matches]
            for openings in zip(*played, strict=True):
                for result, games in zip(results, openings, strict=True):
                    result.add_opening(games)
                yield compare_returns(*results) if results[1:] else results[0].tally
                if time.monotonic() > deadline:
                    break

    def _openings(self, players: Sequence[Player]) -> Generator[list[PlayedGame], None, None]:
        """In the schedule's order, since the games that end first are the short ones."""
        with closing(self._outcomes(players)) as outcomes:
            games = map(PlayedGame, itertools.repeat(self.game), self._schedule, outcomes)
            while opening := list(itertools.islice(games, len(seatings(self.game, 0)))):
                yield opening

    def _outcomes(self, players: Sequence[Player]) -> Generator[_core.Outcome, None, None]:
        store = self.store
        known = {
            i: o for i, f in enumerate(self._schedule) if store and (o := store.find(players, f))
        }
        missing = [index for index in range(len(self._schedule)) if index not in known]
        arrivals = self._play_games(players, [self._schedule[index] for index in missing])
        with closing(arrivals):
            for index in range(len(self._schedule)):
                while index not in known:
                    number, fields = next(arrivals)
                    scheduled, outcome = self._schedule[missing[number]], _core.Outcome(*fields)
                    for player in players:
                        outcome = player.adjudicate(self.game, scheduled.opening.start, outcome)
                    known[missing[number]] = outcome
                    if store:
                        store.add(players, scheduled, outcome)
                yield known.pop(index)

    def _play_games(
        self, players: Sequence[Player], schedule: Sequence[_core.ScheduledGame]
    ) -> Generator[Arrival, None, None]:
        """As they end. Closing the generator ends the games."""

        def play_share(numbers: range, threads: int) -> Iterator[Arrival]:
            abandoned = threading.Event()
            with ExitStack() as stack:
                agents = [stack.enter_context(own.agent(self.game, abandoned)) for own in loaded]
                at_once = max(own.games_per_thread(threads) for own in loaded)
                at_once = at_once if all(own.shares_a_thread for own in loaded) else 1
                at_once = min(at_once, self._most_at_once // threads)
                match = _core.Match(agents, [schedule[i] for i in numbers], threads, at_once)
                try:
                    for _ in numbers:
                        executor.poll()
                        while (finished := match.next(POLL_SECONDS)) is None:
                            executor.poll()
                        index, own = finished
                        yield numbers[index], (own.moves, own.returns, own.forfeit_seat, own.remark)
                finally:
                    abandoned.set()
                    with executor.hurrying():
                        match.close()

        with ExitStack() as stack:
            loaded = []
            for player in players:
                loaded.append(own := player.load())
                if own is not player:
                    stack.callback(own.close)
            executor = Executor(self.game, loaded, self._asked_threads, poll=self._poll)
            executor.cores = min(executor.cores, self._most_at_once)
            yield from executor.share(play_share, len(schedule))
