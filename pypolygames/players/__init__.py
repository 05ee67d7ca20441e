"""Whatever chooses moves: a type for each kind, and how they are named and run."""

from pypolygames.players.budget import Budget
from pypolygames.players.player import Player
from pypolygames.players.searching import NetworkPlayer, SearchPlayer, known_game

__all__ = ["Budget", "NetworkPlayer", "Player", "SearchPlayer", "known_game"]
