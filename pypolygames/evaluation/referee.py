"""Plays scheduled games: in C++ when all players are ours, and move by move with engines."""

import contextlib
import dataclasses
import queue
import random
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.evaluation.engines import RESIGN, Engine, EngineError
from pypolygames.evaluation.players import EnginePlayer, Player, Seat

# Called every moment while games are awaited. It may raise, to abandon them.
Poll = Callable[[], None]
_POLL_SECONDS = 0.1


@dataclasses.dataclass(frozen=True)
class Fixture:
    opening: _core.State
    seats: tuple[int, ...]  # the player in each seat, as an index
    seed: int


@dataclasses.dataclass(frozen=True)
class Outcome:
    moves: list[str]  # the opening's included
    returns: list[float]  # by seat
    forfeit_seat: int | None = None
    remark: str = ""  # why that seat forfeited, or that a player resigned


def _start_match(
    fixtures: Sequence[Fixture], seats: Sequence[Seat], threads: int, most_at_once: int
) -> _core.Match:
    """Games between players that are seated, which go on in the background."""
    tables = -(-max(seat.parallel_games for seat in seats) // threads)
    games = [
        _core.Fixture(fixture.opening, [seats[i].contestant for i in fixture.seats], fixture.seed)
        for fixture in fixtures
    ]
    return _core.Match(games, threads, max(min(tables, most_at_once // threads), 1))


def play(
    game: _core.Game,
    players: Sequence[Player],
    fixtures: Sequence[Fixture],
    *,
    threads: int,
    most_at_once: int,
    engine_timeout: float,
    poll: Poll,
) -> Generator[tuple[int, Outcome], None, None]:
    """The index and outcome of each fixture, as it ends. Closing the generator ends the games."""
    if not fixtures:
        return
    with contextlib.ExitStack() as stack:
        seats = {
            index: stack.enter_context(player.sit(game))
            for index, player in enumerate(players)
            if not isinstance(player, EnginePlayer)
        }
        if len(seats) < len(players):
            referee = _Referee(game, players, seats, engine_timeout)
            yield from referee.play_all(fixtures, threads, poll)
            return
        if any(player.budget.seconds for player in players):
            # A clock runs on while the other games of its thread are served.
            seats = {index: Seat(seat.contestant) for index, seat in seats.items()}
        match = _start_match(fixtures, list(seats.values()), threads, most_at_once)
        stack.callback(match.close)
        for _ in fixtures:
            poll()
            while (finished := match.next(_POLL_SECONDS)) is None:
                poll()
            yield finished[0], Outcome(finished[1].moves(), finished[1].returns)


class _Referee:
    """Each thread keeps its own engines from game to game, and replaces one that forfeits."""

    def __init__(
        self, game: _core.Game, players: Sequence[Player], seats: dict[int, Seat], timeout: float
    ) -> None:
        self._game = game
        self._players = players
        self._seats = seats
        self._timeout = timeout
        self._engines: dict[tuple[int, int], Engine] = {}  # by thread and player
        self._abandoned = threading.Event()

    def play_all(
        self, fixtures: Sequence[Fixture], threads: int, poll: Poll
    ) -> Iterator[tuple[int, Outcome]]:
        ended: queue.SimpleQueue[int] = queue.SimpleQueue()

        def play_one(index: int) -> Outcome:
            try:
                return self._play(fixtures[index])
            finally:
                ended.put(index)

        pool = ThreadPoolExecutor(threads, "referee")
        try:
            futures = [pool.submit(play_one, index) for index in range(len(fixtures))]
            left = len(futures)
            while left:
                poll()
                try:
                    index = ended.get(timeout=_POLL_SECONDS)
                except queue.Empty:
                    continue
                left -= 1
                yield index, futures[index].result()
        finally:
            self._abandoned.set()
            for engine in list(self._engines.values()):
                engine.kill()
            pool.shutdown(cancel_futures=True)
            for engine in self._engines.values():
                engine.close()

    def _play(self, fixture: Fixture) -> Outcome:
        state, rng = _core.State(self._game), random.Random(fixture.seed)
        opening = fixture.opening.moves()
        engines: dict[int, Engine] = {}
        seat = 0  # whoever is being dealt with, and so is at fault if that fails
        try:
            for seat, index in enumerate(fixture.seats):
                if index not in self._seats:
                    engines[seat] = self._engine(index)
                    engines[seat].new_game()
            while (seat := state.player) != _core.NOBODY:
                self._check_abandoned()
                chooser = None if opening else engines.get(seat)
                if opening:
                    move = opening.pop(0)
                elif chooser is None:
                    move = self._search(fixture.seats[seat], state, rng)
                elif (move := chooser.choose(state)) == RESIGN:
                    return Outcome(state.moves(), _loss_for(seat), remark="resigned")
                before = state.copy()
                _play_checked(state, move)
                for seat in engines:
                    if engines[seat] is not chooser:
                        engines[seat].tell(before, state.moves()[-1])
        except EngineError as error:
            if engine := self._engines.pop((threading.get_ident(), fixture.seats[seat]), None):
                engine.close()
            return Outcome(state.moves(), _loss_for(seat), seat, str(error))
        return Outcome(state.moves(), state.returns)

    def _engine(self, index: int) -> Engine:
        key, player = (threading.get_ident(), index), self._players[index]
        assert isinstance(player, EnginePlayer)
        if key not in self._engines:
            self._engines[key] = player.start(self._game, self._timeout)
        self._check_abandoned()
        return self._engines[key]

    def _search(self, index: int, state: _core.State, rng: random.Random) -> str:
        contestant = self._seats[index].contestant
        (verdict,) = _core.analyze(contestant, [state], rng.getrandbits(64), self._check_abandoned)
        return verdict.moves[verdict.choice]

    def _check_abandoned(self) -> None:
        if self._abandoned.is_set():
            raise CancelledError


def _play_checked(state: _core.State, move: str) -> None:
    try:
        state.play(move)
    except UserError:
        raise EngineError(f"played the illegal move {move[:20]!r}") from None


def _loss_for(seat: int) -> list[float]:
    return [-1.0, 1.0] if seat == 0 else [1.0, -1.0]
