"""What cpp/bindings/python_game.cc asks of a game whose rules run in Python."""

import abc
from collections.abc import Mapping, Sequence
from typing import Any

from pypolygames.rules.board import BoardDescription

MOST_ACTIONS = MOST_PLIES = 65_535
# An option of an easier game: the options of the one whose planes and logits it has, as in a URL.
FULL_GAME = "full game"

# A position, who moves, the legal actions, and their odds or, at the end, the returns.
Entry = tuple[Any, int, Sequence[int], Sequence[float]]
# Where cells, logits and planes go.
SymmetryTables = tuple[list[int], list[int], list[int]]
# If a slot's code lies from the first number to the second: sets the bit of that plane and cell, or
# for a cell of -1 adds `base + scale * code` to that number. As cpp/bindings/hosted_game.h has it.
PlaneRule = tuple[int, int, int, int, int, float, float]


class GameAdapter(abc.ABC):
    """A position is never changed once it has been handed over."""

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
    seats: Sequence[str] = ()  # their names, if the rules give them
    # A player's action is its logit. With terms it is the move's place among the legal ones, and
    # its position has so many logits for each.
    move_terms = 0
    # Whether its rules declare fields. With rules for each viewer, C++ makes the planes of those.
    has_store = False
    plane_rules: Sequence[Sequence[PlaneRule]] = ()
    bit_planes = number_planes = 0
    legal_planes: Sequence[int] = ()  # see PlaneRules, in cpp/bindings/hosted_game.h
    hides_information = False
    needs_memory = True  # if so: unless its planes tell all that a seat has ever seen
    # Of declared fields: as `plane_rules`, for what each viewer cannot see; and how many planes of
    # bits and of numbers that makes.
    secret_rules: Sequence[Sequence[PlaneRule]] = ()
    secret_planes = 0, 0
    things: Sequence[Any] = ()  # the card or the like that each plane shows, or None
    has_keys = False  # whether `keys` gives those of a position's options. If not, actions are

    def keys(self, values: Sequence[Any]) -> list[int]:
        """A number for each that is the same in every position, and 0 for None."""
        return []

    @abc.abstractmethod
    def start(self) -> Entry: ...

    @abc.abstractmethod
    def step(self, position: Any, action: int) -> Entry: ...

    @abc.abstractmethod
    def given_planes(self, position: Any, viewer: int) -> Any:
        """A flat list of numbers, which is read at once, or what `checked_planes` takes."""

    def checked_planes(self, position: Any, given: Any) -> Any:
        """As an array."""
        return given

    @abc.abstractmethod
    def action_name(self, position: Any, index: int) -> str:
        """Of the action with this place among the position's."""

    def stored_names(self, position: Any) -> list[str]:
        """What stored games may call each action, if that is not its name."""
        return []

    @abc.abstractmethod
    def board(self, position: Any, viewer: int | None = None) -> BoardDescription:
        """With no viewer it shows all."""

    @abc.abstractmethod
    def playout(self, position: Any, seed: int, plies: int) -> Sequence[float]:
        """The returns after random moves; none if the game outlasts `plies`."""
