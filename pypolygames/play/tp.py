"""Polygames' text protocol: one game, with each move as three coordinates of a policy."""

import re
import sys
from collections.abc import Callable, Iterator

from pypolygames import _core
from pypolygames.params.play import SeatSettings
from pypolygames.play.clock import game_clock
from pypolygames.play.diagram import diagram_of
from pypolygames.play.engine import Engine
from pypolygames.play.lines import input_lines, send

Place = tuple[int, int, int]
PlaceOf = Callable[[_core.Game, _core.State, str], Place]

_PROMPT = "give x, y and z, a line each"


def place_in_policy(game: _core.Game, state: _core.State, move: str) -> Place:
    """The plane, row and column of its logit. Moves off the board are in one more plane.

    A move that has no logit of its own has its place among the legal ones.
    """
    encoder, index = game.encoders[0], state.legal_moves().index(move)
    if encoder.move_terms:
        return 0, 0, index
    logit = state.logits()[index]
    cells = encoder.width * encoder.height
    if (beyond := logit - encoder.policy_planes * cells) >= 0:
        return encoder.policy_planes, 0, beyond
    return logit // cells, *divmod(logit % cells, encoder.width)


def play_game(engine: Engine, settings: SeatSettings, place_of: PlaceOf) -> None:
    """Until the game or the input ends."""
    game, state, lines = engine.game, _core.State(engine.game), input_lines()
    peer = settings.human_seat(game.players)
    clock = game_clock(settings)
    last, unseen = (0, 0, 0), list[str]()
    while state.player != _core.NOBODY:
        if state.player == peer:
            _show(game, state)
            send(f"# moves since your last: {' '.join(unseen) or 'none'}")
            send("\n".join(map(str, last)))
            move = _ask({place_of(game, state, m): m for m in state.legal_moves()}, lines)
            if move is None:
                return
            unseen.clear()
        elif state.player == _core.CHANCE:
            unseen.append(move := engine.roll(state))
        else:
            unseen.append(move := engine.choose(state, settings, clock).best.move)
            last = place_of(game, state, move)
        state.play(move)
    _show(game, state)
    send(f"# game over; moves since your last: {' '.join(unseen) or 'none'}")
    send(f"# your result: {state.returns[peer] + 0.0:g}")


def _ask(moves: dict[Place, str], lines: Iterator[str]) -> str | None:
    send(f"# {_PROMPT}")
    words: list[str] = []
    for line in lines:
        words += line.replace(",", " ").split()
        if not all(re.fullmatch(r"[-+]?[0-9]{1,9}", word) for word in words):
            send(f"# those are not whole numbers; {_PROMPT}")
        elif len(words) < 3:
            continue
        elif len(words) == 3 and (place := (int(words[0]), int(words[1]), int(words[2]))) in moves:
            return moves[place]
        else:
            send(f"# that is not a legal move; {_PROMPT}")
        words.clear()
    return None


def _show(game: _core.Game, state: _core.State) -> None:
    print(diagram_of(game, state).plain, file=sys.stderr, flush=True)
