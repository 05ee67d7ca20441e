"""Plays a build against the interpreter, before it is used."""

import math
import random
import time
from collections.abc import Iterator
from typing import Any

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.rules.adapter import RulesAdapter
from pypolygames.rules.compiler.translation import Translation
from pypolygames.rules.declared import store_of
from pypolygames.rules.positions import Position

# It ends with the first game after either limit; and at the last, within a game.
_PLIES, _SECONDS, _MOST_SECONDS = 5000, 1.0, 6.0


def first_difference(
    adapter: RulesAdapter, rules: _core.CompiledRules, translation: Translation
) -> str | None:
    """Where the rules themselves fail, it is enough that the build does too."""
    referee, clock, rng = adapter.referee, _Clock(), random.Random(0)
    while clock.allows_a_game():
        position: Position | None = None
        twin: Any = None
        option, place = None, 0
        for _ in clock.plies(adapter.max_plies + 1):
            twin = rules.step(twin, place)
            try:
                position = referee.after(position, option) if position else referee.start()
                adapter.entry(position)
            except UserError:
                if isinstance(twin, tuple):
                    break
                return "their build goes on where Python fails"
            if isinstance(twin, tuple):
                return translation.explain(*twin)
            options = rules.options(twin, translation)
            if what := _difference(adapter, position, rules, twin, options):
                return f"their build differs in {what}, {referee.where(position)[:200]}"
            if not options:
                break
            option = options[place := rng.randrange(len(options))]
    return None


def first_difference_shown(game: _core.Game, standalone: _core.Game) -> str | None:
    """In what people and the network get: the names, the picture, the planes and the logits."""
    clock, rng = _Clock(), random.Random(0)
    while clock.allows_a_game():
        states = _core.State(game), _core.State(standalone)
        for _ in clock.plies(game.max_plies + 1):
            wanted, found = _shown(game, states[0]), _shown(standalone, states[1])
            if differing := [what for what in wanted if wanted[what] != found[what]]:
                moves = " ".join(states[0].moves())[:200]
                return f"their build differs in {differing[0]}, after the moves [{moves}]"
            if states[0].player == _core.NOBODY:
                break
            move = rng.choice(states[0].legal_moves())
            for state in states:
                state.play(move)
    return None


class _Clock:
    def __init__(self) -> None:
        self._began, self._plies = time.process_time(), 0

    def allows_a_game(self) -> bool:
        return self._plies < _PLIES and time.process_time() < self._began + _SECONDS

    def plies(self, most: int) -> Iterator[None]:
        for _ in range(most):
            self._plies += 1
            yield
            if time.process_time() > self._began + _MOST_SECONDS:
                return


def _difference(
    adapter: RulesAdapter,
    position: Position,
    rules: _core.CompiledRules,
    twin: _core.CompiledPosition,
    options: list[Any],
) -> str | None:
    if twin.store != store_of(position.rules).tolist() or twin.mover != position.mover:
        return "the state"
    # In any order, since a set of strings has another in each process.
    wanted, found = (
        _by_option(position.options, position.numbers),
        _by_option(options, twin.numbers),
    )
    if wanted.keys() != found.keys() or len(options) != len(position.options):
        return "the legal moves"
    if not all(math.isclose(wanted[own], found[own], abs_tol=1e-12) for own in wanted):
        return "the odds, or the result"
    for viewer in range(adapter.players * adapter.writes_planes):
        planes = adapter.planes(position, viewer).ravel().tolist()
        if rules.planes(twin, viewer, len(planes)) != planes:
            return "the planes"
    return None


def _by_option(options: Any, numbers: Any) -> dict[Any, float]:
    keys = [(type(own), own) for own in options] or range(len(numbers))
    return dict(zip(keys, numbers or [0] * len(keys), strict=True))


def _drawn(board: _core.Board) -> list[Any]:
    cells = [(own.name, own.x, own.y, own.size, own.owner, own.piece) for own in board.cells]
    segments = [(own.x1, own.y1, own.x2, own.y2, own.owner) for own in board.segments]
    return [cells, segments, board.shape, board.svg, board.notes, board.points, board.white_first]


def _shown(game: _core.Game, state: _core.State) -> dict[str, Any]:
    encoder, names = game.encoders[0], state.legal_moves()
    shown: dict[str, Any] = {
        "the names of moves": sorted(names),
        "the picture": _drawn(state.board()),
    }
    for seat in range(game.players * game.hides_information * (state.player != _core.CHANCE)):
        shown[f"the picture for player {seat}"] = _drawn(_core.board_seen_by(state, seat))
    if state.player >= 0:
        shown["the planes"] = state.planes(encoder).tobytes()
        logits, each = state.logits(encoder), max(encoder.move_terms, 1)
        shown["the logits"] = {own: logits[i * each :][:each] for i, own in enumerate(names)}
    return shown
