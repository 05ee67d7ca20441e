"""Games and their states, as programs see them."""

from pypolygames.games.game import Game, GameName, State, load_game
from pypolygames.rules.base import Rules
from pypolygames.rules.board import Board

__all__ = ["Board", "Game", "GameName", "Rules", "State", "load_game"]
