"""A game's length and breadth in random play, measured once."""

import math

from pypolygames import _core

_surveys: dict[object, _core.Survey] = {}


def survey_of(game: _core.Game, seconds: float = math.inf) -> _core.Survey:
    """A command with a time limit asks first, with the `seconds` that it can spare."""
    key = game.name, *game.options.items(), game.digest, game.max_plies
    if key not in _surveys:
        _surveys[key] = game.survey(seconds)
    return _surveys[key]
