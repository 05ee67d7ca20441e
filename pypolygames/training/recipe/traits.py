"""The defaults of self-play that follow from a game's measured traits, and need no torch."""

from pypolygames import _core
from pypolygames.games.survey import survey_of

FIRST_SIMULATIONS = 32
MOST_RANDOM_PLIES = 12
MOST_SMALL_BOARD_CELLS = 121
# In random play: the branching factor, and the length, at which deeper searches pay.
LEAST_BRANCHING = 25
MOST_DECISIONS = 100


def branches_widely(game: _core.Game) -> bool:
    """Whether it learns faster from deeper searches, each trained on more: see docs/methods.md.

    That costs games, of which long games, large boards and rules in Python have too few already.
    """
    encoder = game.encoders[0]
    if game.in_python or encoder.width * encoder.height > MOST_SMALL_BOARD_CELLS:
        return False
    survey = survey_of(game)
    short = survey.decisions <= MOST_DECISIONS
    return game.is_two_player_zero_sum and short and survey.choices >= LEAST_BRANCHING


def least_simulations(game: _core.Game) -> int:
    return 56 if branches_widely(game) else 16


def random_plies(game: _core.Game) -> int:
    """Enough to vary the openings, and few enough that most games outlast them."""
    return min(round(0.6 * survey_of(game).decisions), MOST_RANDOM_PLIES)
