"""Games and moves as GTP has them, for our engine and for those that we drive."""

import re

from pypolygames import _core
from pypolygames.games.survey import survey_of

# They are played on a Go board, whose columns GTP letters without i. Go's own names do so already.
_GOMOKU_FAMILIES = ("MNKGame", "GomokuSwap2", "OuterOpenGomoku", "Connect6")


def why_not_gtp(game: _core.Game) -> str | None:
    fits = game.is_two_player_zero_sum and not survey_of(game).has_chance
    return None if fits else "GTP is for games of two players, with no chance"


def sized_name(game: _core.Game) -> re.Match[str] | None:
    """The family, size and suffix of a name such as Hex11pie."""
    return re.fullmatch(rf"({re.escape(game.family)})([0-9]+)(pie|)", game.name)


def to_vertex(game: _core.Game, move: str) -> str:
    return _shifted(move, 1) if game.family in _GOMOKU_FAMILIES else move


def from_vertex(game: _core.Game, vertex: str) -> str:
    """Empty, which is never legal, for a vertex in the column that GTP leaves out."""
    if game.family not in _GOMOKU_FAMILIES:
        return vertex
    vertex = vertex.lower()
    return "" if re.fullmatch(r"i[0-9]+", vertex) else _shifted(vertex, -1)


def _shifted(name: str, letters: int) -> str:
    return re.sub(r"^[i-z](?=[0-9]*$)", lambda match: chr(ord(match[0]) + letters), name)
