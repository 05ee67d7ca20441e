"""The class from which a game in Python derives. docs/own-game.md is its tutorial."""

import abc
import copy
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from pypolygames.rules.board import Board, cell_name

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Rules(abc.ABC):
    """One position of a game. Its constructor makes the first, and its keywords are the options.

    A move is any hashable value. One that is a tuple beginning with a row and a column is read by
    the network at that cell of the planes, which it learns much faster.
    """

    players: int = 2  # from 1 to 6
    player: int = 0  # who is to move, from 0; `play` keeps it up to date
    all_moves: Collection[Any]  # every move that a player could ever make, in any order
    # Of "left_right", "up_down", "diagonal", "half_turn", "quarter_turn" and, for a hexagon,
    # "sixth_turn", "hex_left_right" and "hex_up_down": those that change neither the rules nor the
    # first position.
    symmetries: Sequence[str] = ()
    max_plies: int | None = None  # if play could go on for ever: where it is cut off, as a draw
    zero_sum: bool = True  # with two players: whether one's gain is the other's loss
    teams: Collection[Collection[int]] = ()  # if players have partners, as in [(0, 2), (1, 3)]
    hides_information: bool = False  # accepts that the search sees what `planes` hides
    max_call_seconds: float = 15  # after which a method is taken never to return

    @abc.abstractmethod
    def legal_moves(self) -> Iterable[Any]:
        """The mover's. There must be one, if only a pass, until the game is over."""

    @abc.abstractmethod
    def play(self, move: Any) -> None:
        """Makes a legal move, or one of chance's, in place. It must not itself use chance."""

    @abc.abstractmethod
    def result(self) -> Sequence[float] | None:
        """What each player gets, from -1 to 1; None while the game goes on."""

    @abc.abstractmethod
    def planes(self, player: int) -> "ArrayLike":
        """The whole position as `player` sees it: planes x rows x columns, or a flat list."""

    def chances(self) -> Mapping[Any, float] | None:
        """If chance moves next, as with a die: each outcome's probability."""
        return None

    def copy(self) -> Self:
        """Runs once for each simulation, so a quicker one is the first way to gain speed."""
        return copy.deepcopy(self)

    def move_name(self, move: Any) -> str:
        """What people type, for a legal move or outcome. By default (1, 2) is c2."""
        parts = list(move) if isinstance(move, tuple) else [move]
        if len(parts) >= 2 and parts[1] in range(26) and parts[0] in range(1000):
            parts[:2] = [cell_name(*parts[:2])]
        return re.sub(r"[\s,;#\"]+", "_", "-".join(map(str, parts)))

    def turn_move(self, move: Any, turn: Callable[[int, int], tuple[int, int]]) -> Any:
        """The move's image under a symmetry that takes each row and column to `turn` of them."""
        return (*turn(move[0], move[1]), *move[2:]) if isinstance(move, tuple) else move

    def turn_plane(self, plane: int, turn: Callable[[int, int], tuple[int, int]]) -> int:
        """The plane that this one becomes under that symmetry, as when walls change direction."""
        return plane

    def easier(self) -> Mapping[str, Any] | None:
        """The options of a smaller or shorter game, to learn first. That one may name another."""
        return None

    def draw(self) -> Board | str | None:
        """For people. By default, the first planes are drawn as the players' stones."""
        return None
