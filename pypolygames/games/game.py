"""The public face of the C++ game contract: moves by name, and every mistake an exception."""

import os
import random
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.games import loading
from pypolygames.games.drawing import draw, draw_svg
from pypolygames.rules.base import Rules

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

GameName = str | os.PathLike[str] | type[Rules]


class Game:
    """The rules of one game, at one size. Made by `load_game`."""

    def __init__(self, core: _core.Game) -> None:
        self._core = core

    @property
    def name(self) -> str:
        """The standard spelling of the name that it was loaded by."""
        return self._core.name

    @property
    def players(self) -> int:
        return self._core.players

    @property
    def hides_information(self) -> bool:
        """Whether some player cannot see all; a simultaneous move is a hidden one."""
        return self._core.hides_information

    def new_state(self, position: str = "") -> "State":
        """The opening position or, where the game has a text form, the `position` described."""
        return State(self, _core.State(self._core, position))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[object, ...]:
        return self._core.name, self._core.digest, *sorted(self._core.options.items())

    def __reduce__(self) -> tuple[Any, ...]:
        return load_game, (loading.name_or_class(self._core), self._core.options)

    def __deepcopy__(self, memo: object) -> "Game":
        return self  # it never changes

    def __repr__(self) -> str:
        return f"<Game {self.name}>"


class State:
    """A game in progress. Made by `Game.new_state`; `str` draws it, and so does a notebook.

    States are equal, and hash alike, if their positions are, whatever moves led to them.
    """

    def __init__(self, game: Game, core: _core.State) -> None:
        self._game = game
        self._core = core

    @property
    def game(self) -> Game:
        return self._game

    @property
    def is_over(self) -> bool:
        return self._core.player == _core.NOBODY

    @property
    def is_chance(self) -> bool:
        """Whether the next move is chance's, such as the roll of a die."""
        return self._core.player == _core.CHANCE

    @property
    def player(self) -> int | None:
        """Who moves, from 0 for the first to move; None if chance does, or the game is over."""
        return self._core.player if self._core.player >= 0 else None

    @property
    def returns(self) -> list[float]:
        """What each player gets, from -1 to 1; zeros until the game is over."""
        return self._core.returns

    @property
    def scores(self) -> list[float]:
        """Each player's points, if rules in Python keep them; otherwise empty."""
        return self._core.board().points

    @property
    def moves(self) -> list[str]:
        """The names of those played so far, chance's included."""
        return self._core.moves()

    def seen_by(self, player: int) -> str:
        """The picture, with only what that player can see."""
        if player not in range(self._game.players):
            raise UserError(
                f"player must be from 0 to {self._game.players - 1}, not {player!r:.40}"
            )
        if not self._game.hides_information:
            return str(self)
        return draw(_core.board_seen_by(self._core, player))

    def planes(self) -> "NDArray[np.float32]":
        """The network's input, [planes, rows, columns], as the mover sees it, or else player 0."""
        return self._planes(None)

    def _planes(self, encoder: _core.Encoder | None) -> "NDArray[np.float32]":
        return self._core.planes(encoder).transpose(2, 0, 1).copy()

    def policy_indices(self) -> dict[str, Any]:
        """Where each of the mover's legal moves stands in a network's policy.

        For rules in Python with no `all_moves`, a list of places, whose logits are summed.
        """
        return policy_indices(self._core, self._game._core.encoders[0])

    def legal_moves(self) -> list[str]:
        """The names of the legal moves, or of chance's outcomes if the game lists them."""
        return self._core.legal_moves()

    def play(self, move: str) -> None:
        """Plays a move in place. Raises ValueError, and changes nothing, if it is not legal."""
        self._core.play(move)

    def play_chance(self, rng: random.Random | None = None) -> str:
        """Plays an outcome, drawn by its odds, and returns its name. Chance must be to move."""
        if not self.is_chance:
            raise UserError("chance is not to move")
        self.play(outcome := self._core.random_move((rng or random).getrandbits(64)))
        return outcome

    def copy(self) -> "State":
        return State(self._game, self._core.copy())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, State) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[object, ...]:
        return self._game, self._core.hash, self._core.player, *self.returns

    def __reduce__(self) -> tuple[Any, ...]:
        return self._game.new_state, (self._core.start,), self.moves

    def __setstate__(self, moves: Sequence[str]) -> None:
        for move in moves:
            self.play(move)

    def __copy__(self) -> "State":
        return self.copy()

    def __deepcopy__(self, memo: object) -> "State":
        return self.copy()

    def __str__(self) -> str:
        return draw(self._core.board())

    def _repr_svg_(self) -> str:
        return draw_svg(self._core.board())

    def __repr__(self) -> str:
        return f"<State of {self._game.name}: {' '.join(self._core.moves()) or 'start'}>"


def policy_indices(state: _core.State, encoder: _core.Encoder) -> dict[str, Any]:
    logits, terms = state.logits(encoder), encoder.move_terms
    places = [logits[i : i + terms] for i in range(0, len(logits), terms)] if terms else logits
    return dict(zip(state.legal_moves(), places, strict=False))


def load_game(
    name: GameName, options: Mapping[str, object] | None = None, *, interpret: bool = False
) -> Game:
    """A built-in game, "openspiel:NAME", a file in Python or C++, or a subclass of `Rules`.

    Rules that declare their state are compiled, unless `interpret` is set. Raises ValueError for an
    unknown name or option.
    """
    texts = {key: str(value) for key, value in (options or {}).items()}
    found = name if isinstance(name, type) else os.fspath(name)
    return Game(loading.load(found, texts, interpret=interpret))
