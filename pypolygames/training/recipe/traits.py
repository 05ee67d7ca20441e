"""The defaults of self-play that follow from a game's measured traits, and need no torch."""

import contextlib
from collections.abc import Mapping
from typing import Any

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.games import loading
from pypolygames.games.survey import survey_of
from pypolygames.notation.vertices import sized_name
from pypolygames.params.model import DEFAULT_MODEL

FIRST_SIMULATIONS = 32
MOST_RANDOM_PLIES = 12
MOST_SMALL_BOARD_CELLS = 121
# A game is wide if, in random play, it has so many moves to choose from, and ends so soon.
LEAST_WIDE_CHOICES = 25
MOST_WIDE_DECISIONS = 100
# The side of each board of a curriculum is at most this share of the next one's.
BOARD_SIDE_RATIO = 0.8
LEAST_BOARD_SIDE = 5
LEAST_PLY_LIMIT = 30
# Workers, opponents, a compiled network and what a run starts from are each tied to one game.
_KEEP_TO_ONE_GAME = (
    *("listen", "tournament_mode", "opponent_model_path", "compile"),
    *("init_checkpoint", "init_games"),
)


def is_wide(game: _core.Game) -> bool:
    """Whether it learns faster from deeper searches, each trained on more: see docs/methods.md.

    That costs games, of which long games, large boards and rules in Python have too few already.
    """
    encoder = game.encoders[0]
    if game.in_python or encoder.width * encoder.height > MOST_SMALL_BOARD_CELLS:
        return False
    survey = survey_of(game)
    short = survey.decisions <= MOST_WIDE_DECISIONS
    return game.is_two_player_zero_sum and short and survey.choices >= LEAST_WIDE_CHOICES


def least_simulations(game: _core.Game) -> int:
    return 56 if is_wide(game) else 16


def random_plies(game: _core.Game) -> int:
    """Enough to vary the openings, and few enough that most games outlast them."""
    return min(round(0.6 * survey_of(game).decisions), MOST_RANDOM_PLIES)


def curriculum_of(game: _core.Game, flags: Mapping[str, Any]) -> list[_core.Game]:
    """The easier games that a run with these flags plays first."""
    fits_any_board = str(flags.get("model_name", DEFAULT_MODEL)).lower() == DEFAULT_MODEL
    wanted = flags.get("curriculum", True) and not any(map(flags.get, _KEEP_TO_ONE_GAME))
    return easier_games(game) if wanted and fits_any_board else []


def easier_games(game: _core.Game) -> list[_core.Game]:
    """Those to play first, easiest first."""
    return _shorter_games(game) or _smaller_boards(game)


def _shorter_games(game: _core.Game) -> list[_core.Game]:
    """If random games never end, they teach nothing, unless the rules can say who is ahead."""
    if game.in_python or not game.options.keys() >= {"plies", "adjudicate"}:
        return []
    if survey_of(game).decisions < game.max_plies:
        return []
    games, plies = list[_core.Game](), game.max_plies
    with contextlib.suppress(UserError):  # own rules may mean something else by those options
        while plies >= LEAST_PLY_LIMIT:
            options = game.options | {"plies": str(plies), "adjudicate": "progress"}
            if options != game.options:
                games.insert(0, loading.load(loading.name_here(game), options))
            plies //= 2
    return games


def _smaller_boards(game: _core.Game) -> list[_core.Game]:
    boards = [game]
    for name in _smaller_names(game) if game.is_two_player_zero_sum and not game.digest else ():
        with contextlib.suppress(UserError):  # a family need not have every size, nor any
            smaller = _core.load_game(name, game.options)
            if LEAST_BOARD_SIDE <= _side(smaller) <= BOARD_SIDE_RATIO * _side(boards[0]):
                boards.insert(0, smaller)
    return boards[:-1]


def _smaller_names(game: _core.Game) -> list[str]:
    """Largest first. Families name their sizes as in Hex7, or as in Breakthrough_6_6."""
    if sized := sized_name(game):
        return [f"{sized[1]}{size}{sized[3]}" for size in reversed(range(int(sized[2])))]
    width, height = game.encoders[0].width, game.encoders[0].height
    return [f"{game.family}_{width - less}_{height - less}" for less in range(_side(game))]


def _side(game: _core.Game) -> int:
    return min(game.encoders[0].width, game.encoders[0].height)
