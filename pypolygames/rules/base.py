"""The class from which a game in Python derives. docs/own-game.md is its tutorial."""

import abc
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from pypolygames.rules import chance, naming
from pypolygames.rules.board import Board
from pypolygames.rules.cells import Cell, is_pair
from pypolygames.rules.copying import deep_copy
from pypolygames.rules.declared import Declaring, Layout, with_store
from pypolygames.rules.fields import Store

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Rules(metaclass=Declaring):
    """One position of a game. Its constructor makes the first, and its keywords are the options.

    It declares its state as fields, in the class or in the constructor. A move is a cell, a number
    or a label, or a tuple or a named tuple of those.
    """

    players: int = 2  # from 1 to 6
    player: int = 0  # who is to move, from 0; `play` keeps it up to date
    seats: Sequence[str] = ()  # their names, in rules that declare their state
    # Of "left_right", "up_down", "diagonal", "half_turn", "quarter_turn" and, for a hexagon,
    # "sixth_turn", "hex_left_right" and "hex_up_down": those that change nothing in the rules.
    symmetries: Sequence[str] = ()
    # One of those, if each player sits so much further round the board than the one before.
    facing: str = ""
    max_plies: int | None = None  # if play could go on for ever: where it is cut off, as a draw
    zero_sum: bool = True  # with two players: whether one's gain is the other's loss
    teams: Collection[Collection[int]] = ()  # if players have partners, as in [(0, 2), (1, 3)]
    hides_information: bool | None = None  # of what `planes` leaves out; by default it is found out
    max_call_seconds: float = 15  # after which a method is taken never to return

    _field_layout: Layout | None = None  # of its fields: see declared.py
    _store: Store

    @abc.abstractmethod
    def legal_moves(self) -> Iterable[Any]:
        """The mover's. There must be one, if only a pass, until the game is over."""

    @abc.abstractmethod
    def play(self, move: Any) -> None:
        """Makes a legal move, in place. Its only chance is that of `roll` and of the fields."""

    @abc.abstractmethod
    def result(self) -> Sequence[float] | None:
        """What each player gets, from -1 to 1; None while the game goes on."""

    def setup(self) -> None:
        """In rules that declare their state: any deal or roll that comes before the first move."""

    def easier(self) -> Mapping[str, Any] | None:
        """The options of a smaller or shorter game, to learn first. That one may name another."""
        return None

    def move_name(self, move: Any) -> str:
        """What people type, for a legal move."""
        return naming.usual_name(move)

    def draw(self) -> Board | str | None:
        """For people, in place of the picture that follows from the fields.

        Where information is hidden it is `draw(self, player)`, and shows what that player sees.
        """
        return None

    def roll(self, die: int | Iterable[Any] | Mapping[Any, float] = 6) -> Any:
        """One die: of so many sides, with these faces, or with a weight for each outcome."""
        return chance.outcome(lambda: chance.faces_of(die))

    def win_for(self, *winners: int | None) -> list[int]:
        """A result in which the other players lose. With no winner, or no loser, it is a draw."""
        seats, won = range(self.players), {*winners} - {None}
        if not won <= {*seats}:
            raise ValueError(f"the winners must be players from 0 to {seats[-1]}, not {winners}")
        is_draw = self.players > 1 and len(won) in (0, self.players)
        return [0 if is_draw else 1 if seat in won else -1 for seat in seats]

    def highest_wins(self, scores: Iterable[Any]) -> list[int]:
        """A result, from a score for each player. A score may be a tuple, to break ties."""
        if len(own := list(scores)) != self.players:
            raise ValueError(f"there must be a score for each of {self.players} players, not {own}")
        return self.win_for(*(seat for seat, score in enumerate(own) if score == max(own)))

    def copy(self) -> Self:
        return with_store(self, self._store[:]) if self._field_layout else deep_copy(self)

    # What follows from the fields and the moves, unless the rules say it themselves.

    all_moves: Collection[Any]  # every move that a player could ever make, in any order

    def planes(self, player: int) -> "ArrayLike":
        """All that `player` sees of the position: planes x rows x columns, or a flat list."""
        raise NotImplementedError("declare the state as fields, or write planes(player)")

    def chances(self) -> Mapping[Any, float] | None:
        """If chance moves next: each outcome's probability. `play` is then given the outcome."""
        return None

    def turn_move(self, move: Any, turn: Callable[[int, int], tuple[int, int]]) -> Any:
        """Of `all_moves`: the image under a symmetry that takes a row and a column to `turn`."""
        if not isinstance(move, tuple):
            return move
        make = getattr(move, "_make", tuple)
        if is_pair(move[:2]):
            return make([*turn(move[0], move[1]), *move[2:]])
        return make(Cell(*turn(*own)) if is_pair(own) else own for own in move)

    def turn_plane(self, plane: int, turn: Callable[[int, int], tuple[int, int]]) -> int:
        """The one of `planes` that this becomes under that symmetry, as when walls turn."""
        return plane
