"""Games and their states, as programs see them."""

from pypolygames.games.board import Board
from pypolygames.games.game import Game, GameName, State, load_game
from pypolygames.games.rules import Rules

__all__ = ["Board", "Game", "GameName", "Rules", "State", "load_game"]
