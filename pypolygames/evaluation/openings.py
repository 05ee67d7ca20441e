"""Varied starts, without which two deterministic players would repeat one game."""

import itertools
import math
import random
from collections.abc import Iterator

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.games.survey import survey_of
from pypolygames.notation.files import GameFile

_ENOUGH_OPENINGS = 1000
_SPARE_OPENINGS = 50  # for each that is used, as many transpose or mirror into one another
_MOST_SHARE_OF_GAME = 0.4
_PATIENCE = 50  # failures in a row, after which there are taken to be no new openings


def usual_plies(game: _core.Game, survey: _core.Survey, used: int = 0) -> int:
    """The fewest random moves that give plenty of openings. A lone player gets none.

    Nor do those who must infer from each other's moves what is hidden. They draw their own.
    """
    if game.players == 1 or game.hides_information or survey.choices <= 1:
        return 0
    plenty = math.ceil(
        math.log(max(_ENOUGH_OPENINGS, _SPARE_OPENINGS * used)) / math.log(survey.choices)
    )
    return min(plenty, round(_MOST_SHARE_OF_GAME * survey.decisions))


def random_openings(game: _core.Game, seed: int, plies: int | None = None) -> Iterator[_core.State]:
    """Endless, and all different for as long as new ones can be found. Later ones are longer."""
    survey = survey_of(game) if plies is None else None
    rng = random.Random(seed)
    seen: set[int] = set()
    for used in itertools.count():
        length = usual_plies(game, survey, used) if survey else plies or 0
        for _ in range(_PATIENCE):
            state = _random_opening(game, length, rng)
            if _is_open(game, state) and state.hash not in seen:
                break
        else:
            if not seen:
                raise UserError(f"random games of {game.name} do not last {length} plies")
            seen.clear()
            continue
        seen.add(state.hash)
        yield state


def file_openings(game: _core.Game, source: str) -> Iterator[_core.State]:
    """Endless: the file's, over and over."""
    positions = dict(GameFile.read(source).positions(game))
    for place, state in positions.items():
        if state.player == _core.NOBODY:
            raise UserError(f"{source}, {place}: the game is already over")
    return itertools.cycle(positions.values())


def _is_open(game: _core.Game, state: _core.State) -> bool:
    """On a board, a second pass may end the game before it has begun."""
    has_passed = game.encoders[0].policy_planes and state.moves()[-1:] == ["pass"]
    return state.player != _core.NOBODY and not has_passed


def _random_opening(game: _core.Game, plies: int, rng: random.Random) -> _core.State:
    state = _core.State(game)
    while plies > 0 and state.player != _core.NOBODY:
        plies -= state.player != _core.CHANCE
        state.play(state.random_move(rng.getrandbits(64)))
    return state
