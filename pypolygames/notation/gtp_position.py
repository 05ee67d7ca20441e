"""A position as GTP and SGF have it: by colours, with more allowed than the game's rules allow."""

import dataclasses
import re
from collections.abc import Collection, Sequence
from typing import Self

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.notation.record import replay
from pypolygames.notation.stones import dead_chains, set_up, stones_of
from pypolygames.notation.vertices import from_vertex, to_vertex

BLACK, WHITE = 0, 1
SWAP_SIDES, SWAP_PIECES = "swap-sides", "swap-pieces"
_SWAPPING_FAMILIES = ("Hex", "Havannah")


@dataclasses.dataclass(frozen=True)
class Position:
    """It never changes: each move gives a new one, so that `undo` is only a list of them."""

    game: _core.Game
    state: _core.State
    crossed: bool = False  # the first seat is white
    mirrored: bool = False  # the controller's letters are the game's numbers
    swapped: bool = False

    @property
    def is_over(self) -> bool:
        return self.state.player == _core.NOBODY

    @property
    def colour_to_move(self) -> int:
        return max(self.state.player, 0) ^ self.crossed

    def stones(self) -> list[set[str]]:
        """By colour, where the controller has them."""
        by_seat = stones_of(self.state)
        return [set(map(self._mirror, by_seat[colour ^ self.crossed])) for colour in (BLACK, WHITE)]

    def for_game(self, game: _core.Game) -> Self:
        """The same moves, under other options."""
        return dataclasses.replace(
            self, game=game, state=replay(game, self.state.moves(), self.state.start)
        )

    def with_turn(self, colour: int) -> Self:
        """With that colour to move. Raises UserError if the game has no way to give it the turn."""
        seat = colour ^ self.crossed
        if self.state.player == seat:
            return self
        # Either colour may move, in Go even after two passes.
        if self.game.family == "Go" or (self.game.family == "Hex" and not self.is_over):
            return self.set_up(self.stones(), colour)
        if self.state.legal_moves() == ["pass"]:  # Othello's controllers leave these out
            return self._after("pass").with_turn(colour)
        raise UserError("the game is over" if self.is_over else "it is the other colour's turn")

    def set_up(self, stones: Sequence[Collection[str]], colour: int) -> Self:
        """With these stones, by colour, and that colour to move."""
        return type(self)(self.game, set_up(self.game, stones, colour), swapped=self.swapped)

    def without_dead_stones(self) -> Self:
        """In Go."""
        dead = set[str]().union(*dead_chains(self.game, self.state))
        return self.set_up([own - dead for own in self.stones()], self.colour_to_move)

    def play(self, colour: int, vertex: str) -> Self:
        """Raises UserError if the move is illegal."""
        word = vertex.lower()
        if word == "pass" and self.is_over and self.game.family != "Go":
            return self
        if word in ("swap", SWAP_SIDES, SWAP_PIECES) and self.game.family in _SWAPPING_FAMILIES:
            return self._swap(colour, pieces=word != SWAP_SIDES)
        position = self.with_turn(colour)
        return position._after(position.move_of(vertex))

    def move_of(self, vertex: str) -> str:
        return self._mirror(from_vertex(self.game, vertex))

    def vertex_of(self, move: str) -> str:
        return to_vertex(self.game, self._mirror(move))

    def score(self) -> str:
        """In Go, of the board as it stands. Raises UserError for any other unfinished game."""
        pattern = r"(?:area|discs): ([0-9]+) to ([0-9]+)(?:, komi (\S+))?"
        counted = re.search(pattern, "\n".join(self.state.board().notes))
        if not self.is_over and self.game.family != "Go":
            raise UserError("the game is not over")
        if counted and self.game.family in ("Go", "Othello"):
            lead = int(counted[1]) - int(counted[2]) - float(counted[3] or 0)
            margin = f"{abs(lead):g}"
        else:
            lead, margin = self.state.returns[0], ""
        return f"{'BW'[(lead < 0) ^ self.crossed]}+{margin}" if lead else "0"

    def _after(self, move: str) -> Self:
        (state := self.state.copy()).play(move)
        return dataclasses.replace(self, state=state)

    def _swap(self, colour: int, *, pieces: bool) -> Self:
        """Under the pie rule the seats trade stones. Without it, only names change."""
        if self.swapped or self.state.start or len(self.state.moves()) != 1 or colour != WHITE:
            raise UserError("a swap can only answer the first move")
        pie = "swap" in self.state.legal_moves()
        return dataclasses.replace(
            self._after("swap") if pie else self,
            crossed=pie != pieces,
            mirrored=pieces and self.game.family == "Hex",
            swapped=True,
        )

    def _mirror(self, move: str) -> str:
        if self.mirrored and (cell := re.fullmatch(r"([a-z])([1-9]|1[0-9]|2[0-6])", move.lower())):
            return chr(ord("a") + int(cell[2]) - 1) + str(ord(cell[1]) - ord("a") + 1)
        return move


def handicap_points(size: int, count: int) -> list[str]:
    """Where GTP puts fixed handicap stones; none if it has no place for so many."""
    most = 0 if size < 7 else 9 if size % 2 and size > 7 else 4
    if not 2 <= count <= most:
        return []
    low, middle = 4 if size >= 12 else 3, (size + 1) // 2
    high = size + 1 - low
    points = [(low, low), (high, high), (low, high), (high, low)]
    points += [(low, middle), (high, middle), (middle, low), (middle, high)]
    if count > 4 and count % 2:
        points.insert(count - 1, (middle, middle))
    return [f"{'abcdefghjklmnopqrst'[column - 1]}{row}" for column, row in points[:count]]
