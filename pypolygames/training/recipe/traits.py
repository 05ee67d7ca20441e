"""The defaults of self-play that follow from a game's measured traits."""

from pypolygames import _core
from pypolygames.games.survey import survey_of
from pypolygames.params.train import USUAL_VALUE_LAMBDA

FIRST_SIMULATIONS = 32
ALPHABETA_SIMULATIONS = 3, 32  # the first, and the most that it rises to by itself
SHALLOW_SAMPLES = 6000  # for each pair of cells: about what the first searches can teach
MOST_RANDOM_PLIES, MOST_ALPHABETA_RANDOM_PLIES = 12, 16
CELLS_PER_RANDOM_PLY = 4
MOST_SMALL_BOARD_CELLS = 121
# In random play: the branching factor, and the length, at which deeper searches pay.
LEAST_BRANCHING = 25
MOST_DECISIONS = 100
RESULT_REACHES = 10  # so many times the moves that a result reaches back make up a game of chance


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


def least_alphabeta_simulations(game: _core.Game, samples: int) -> float:
    """A new network lacks games most, and a good one what only a deeper search can show it."""
    first, most = ALPHABETA_SIMULATIONS
    return min(first * max(samples / (SHALLOW_SAMPLES * _cells(game) ** 2), 1), most)


def value_lambda(game: _core.Game) -> float:
    """Between rolls a search sees little, so a result must itself reach back through a game."""
    survey = survey_of(game)
    reach = survey.decisions * survey.has_chance / RESULT_REACHES
    return max(USUAL_VALUE_LAMBDA, round(1 - 1 / max(reach, 1), 2))


def random_plies(game: _core.Game, most: int = MOST_RANDOM_PLIES) -> int:
    """Enough to vary the openings, and few enough that most games outlast them."""
    return min(round(0.6 * survey_of(game).decisions), most)


def alphabeta_random_plies(game: _core.Game) -> int:
    """On a small board, many would leave it like no position of a real game."""
    return random_plies(
        game, min(_cells(game) // CELLS_PER_RANDOM_PLY, MOST_ALPHABETA_RANDOM_PLIES)
    )


def _cells(game: _core.Game) -> int:
    """With no board, its inputs."""
    encoder = game.encoders[-1]
    cells = encoder.width * encoder.height
    return cells if cells > 1 else encoder.channels
