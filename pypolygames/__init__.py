"""Give it the rules of a board game, and self-play gives back a strong player.

The names in `__all__` are the public API. Every module beneath this one is internal.
"""

from typing import TYPE_CHECKING

from pypolygames.api import evaluate, load_replay, playtest, tournament, train
from pypolygames.games import Board, Game, Rules, State, load_game
from pypolygames.rules.boards import Graph, Grid, Hexagon, Track
from pypolygames.rules.cells import Cell, Direction
from pypolygames.rules.fields import (
    Choice,
    Dice,
    Each,
    Flag,
    Number,
    Owner,
    PerPlayer,
    Piece,
    Pile,
    Stack,
)

if TYPE_CHECKING:
    from pypolygames.players.agent import Agent, Analysis, load_agent

__all__ = [
    "Agent",
    "Analysis",
    "Board",
    "Cell",
    "Choice",
    "Dice",
    "Direction",
    "Each",
    "Flag",
    "Game",
    "Graph",
    "Grid",
    "Hexagon",
    "Number",
    "Owner",
    "PerPlayer",
    "Piece",
    "Pile",
    "Rules",
    "Stack",
    "State",
    "Track",
    "evaluate",
    "load_agent",
    "load_game",
    "load_replay",
    "playtest",
    "tournament",
    "train",
]


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> object:
    """Imports NumPy only for those who use a network."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from pypolygames.players import agent

    return getattr(agent, name)
