"""A position as a GTP controller sees it, which may allow more than the game's own rules do."""

import dataclasses
import itertools
import re
from typing import Self

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.games.drawing import STONES
from pypolygames.games.layout import coordinates
from pypolygames.games.record import replay
from pypolygames.games.vertices import from_vertex, to_vertex
from pypolygames.play.diagram import StyledLabel, arrange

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

    def for_game(self, game: _core.Game) -> Self:
        """The same moves, under other options."""
        return dataclasses.replace(self, game=game, state=replay(game, self.state.moves()))

    def with_turn(self, colour: int) -> Self:
        """With that colour to move. Raises UserError if the game has no way to give it the turn."""
        seat = colour ^ self.crossed
        if self.state.player == seat:
            return self
        if self.game.family == "Go":  # in GTP either colour may move, even after two passes
            cells = self.state.board().cells
            return self.set_up([[c.name for c in cells if c.owner == s] for s in (0, 1)], seat)
        if self.state.legal_moves() == ["pass"]:  # Othello's controllers leave these out
            return self._after("pass").with_turn(colour)
        raise UserError("the game is over" if self.is_over else "it is the other colour's turn")

    def set_up(self, stones: list[list[str]], seat: int) -> Self:
        """Go stones by seat, laid in turn. The side with fewer begins by passing."""
        turns = max(len(stones[0]) - seat, len(stones[1]))
        lines = [["pass"] * (turns + seat * (s == 0) - len(stones[s])) + stones[s] for s in (0, 1)]
        moves = [move for pair in itertools.zip_longest(*lines) for move in pair if move]
        state = replay(self.game, moves)
        if state.player != seat:
            raise UserError("the board is too full to go on")
        return dataclasses.replace(self, state=state)

    def play(self, colour: int, vertex: str) -> Self:
        """Raises UserError if the move is illegal."""
        vertex = vertex.lower()
        if vertex == "pass" and self.is_over and self.game.family != "Go":
            return self
        position = self.with_turn(colour)
        if vertex in ("swap", SWAP_SIDES, SWAP_PIECES) and self.game.family in _SWAPPING_FAMILIES:
            return position._swap(pieces=vertex != SWAP_SIDES)
        return position._after(self._mirror(from_vertex(self.game, vertex)))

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

    def picture(self) -> str:
        """X is black."""
        board = self.state.board()
        cells = {cell.name: cell for cell in board.cells}
        marks = [
            StyledLabel(to_vertex(self.game, text), x, y) for text, x, y in coordinates(self.game)
        ]
        for place in board.cells:
            cell = cells[self._mirror(place.name)]
            stone = STONES[cell.owner ^ self.crossed] if cell.owner >= 0 else ""
            marks.append(StyledLabel(stone + cell.piece.lower() or ".", place.x, place.y))
        return arrange(marks).plain + "\n".join(board.notes)

    def _after(self, move: str) -> Self:
        (state := self.state.copy()).play(move)
        return dataclasses.replace(self, state=state)

    def _swap(self, *, pieces: bool) -> Self:
        """Under the pie rule the seats trade stones. Without it, only names change."""
        if self.swapped or len(self.state.moves()) != 1:
            raise UserError("a swap can only answer the first move")
        pie = "swap" in self.state.legal_moves()
        return dataclasses.replace(
            self._after("swap") if pie else self,
            crossed=pie != pieces,
            mirrored=pieces and self.game.family == "Hex",
            swapped=True,
        )

    def _mirror(self, move: str) -> str:
        if self.mirrored and (cell := re.fullmatch(r"([a-z])([1-9]|1[0-9]|2[0-6])", move)):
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
