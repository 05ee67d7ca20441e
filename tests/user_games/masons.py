"""Step to a cell and paint a neighbour, which may be the one just left; or put up a fence."""

from typing import NamedTuple

from pypolygames import Cell, Choice, Grid, Number, Rules


class Turn(NamedTuple):
    source: Cell
    target: Cell
    site: Cell
    colour: str
    coats: int


class Masons(Rules):
    seats = "Ada", "<b>Bo"
    board, paint, turns = Grid(3, 3), Grid(3, 3, Choice(["red", "blue", "tan"])), Number(0, 4)
    fences = Grid(2, 2, Choice("hv"))

    def setup(self):
        self.board[0, 0], self.board[2, 2] = 0, 1

    def legal_moves(self):
        source = self.board.index(self.player)
        for target in self.board.neighbours(source):
            for site in self.board.neighbours(target) if self.board[target] is None else ():
                for colour in "red", "blue", "tan":
                    yield from (Turn(source, target, site, colour, n) for n in range(1, 5))
        yield from ((corner, way) for corner in self.fences.where(None) for way in "hv")

    def play(self, move):
        if isinstance(move, Turn):
            self.board[move.source], self.board[move.target] = None, self.player
            self.paint[move.site] = move.colour
        else:
            self.fences[move[0]] = move[1]
        self.player, self.turns = 1 - self.player, self.turns + 1

    def result(self):
        return self.win_for(None) if self.turns == 4 else None
