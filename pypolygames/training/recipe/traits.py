"""The defaults of self-play that follow from a game's measured traits."""

from pypolygames import _core
from pypolygames.games.survey import survey_of
from pypolygames.models.spec import ModelSpec
from pypolygames.params.train import USUAL_VALUE_LAMBDA

FIRST_SIMULATIONS = 32
ALPHABETA_SIMULATIONS = 3, 32  # the first, and the most that it rises to by itself
SHALLOW_SAMPLES = 6000  # for each pair of cells: about what the first searches can teach
MOST_RANDOM_PLIES, MOST_ALPHABETA_RANDOM_PLIES = 12, 16
CELLS_PER_RANDOM_PLY = 4
RESULT_REACHES = 10  # so many times the moves that a result reaches back make up a game of chance


def learns_from_quick_games(spec: ModelSpec) -> bool:
    """Whether more games pay better than deeper searches: see docs/methods.md.

    They do where the default network learns from each game's last position, and games are cheap.
    """
    model = spec.model
    by_last_position = model.predict_end_state and not model.predict_n_states
    return spec.family.grows and by_last_position and not spec.game.in_python


def least_simulations(spec: ModelSpec) -> int:
    return 10 if learns_from_quick_games(spec) else 16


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
