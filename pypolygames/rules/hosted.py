"""What cpp/bindings/python_game.cc asks of a game whose rules run in Python."""

import abc
from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from pypolygames.rules.board import BoardDescription

MOST_ACTIONS = MOST_PLIES = 65_535

# A position, who moves, the legal actions, and their odds or, at the end, the returns.
Entry = tuple[Any, int, Sequence[int], Sequence[float]]
# Where cells, logits and planes go.
SymmetryTables = tuple[list[int], list[int], list[int]]


class GameAdapter(abc.ABC):
    """A position is never changed once it has been handed over. A player's action is its logit."""

    name: str
    players: int
    zero_sum: bool
    max_actions: int
    max_plies: int
    cyclic: bool
    shape: tuple[int, int, int]  # planes, rows, columns; flat inputs are a board of one cell
    policy_planes: int
    extra_logits: int
    # Those three as they were in each earlier version of its encoder, which old networks need.
    earlier_layouts: Sequence[tuple[tuple[int, int, int], int, int]] = ()
    symmetries: Sequence[SymmetryTables] = ()
    teams: Sequence[int] = ()  # each seat's, if the rules name them
    easier: Mapping[str, str] = {}  # the options of a variant to learn first

    @abc.abstractmethod
    def start(self) -> Entry: ...

    @abc.abstractmethod
    def step(self, position: Any, action: int) -> Entry: ...

    @abc.abstractmethod
    def planes(self, position: Any, viewer: int) -> NDArray[Any]: ...

    @abc.abstractmethod
    def names(self, position: Any) -> list[str]:
        """Of its actions, in their order."""

    @abc.abstractmethod
    def board(self, position: Any) -> BoardDescription: ...

    @abc.abstractmethod
    def playout(self, position: Any, seed: int, plies: int) -> Sequence[float]:
        """The returns after random moves; none if the game outlasts `plies`."""
