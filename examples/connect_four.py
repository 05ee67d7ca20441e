"""Connect Four.  pypolygames train --game=examples/connect_four.py"""

from pypolygames import Cell, Direction, Grid, Owner, Rules

LINES = Direction(0, 1), Direction(1, 0), Direction(1, 1), Direction(1, -1)


class ConnectFour(Rules):
    board = Grid(6, 7)
    winner = Owner()
    symmetries = ("left_right",)

    def legal_moves(self):
        """The cell where a stone lands, in each column that has room."""
        lowest = {cell.column: cell for cell in self.board.where(None)}
        return list(lowest.values())

    def play(self, cell: Cell):
        self.board[cell] = self.player
        for way in LINES:
            if self.run(cell, way) + 1 + self.run(cell, -way) >= 4:
                self.winner = self.player
        self.player = 1 - self.player

    def run(self, cell, direction):
        """How many of the mover's stones follow this cell."""
        length = 0
        while self.board.get(cell := cell + direction) == self.player:
            length += 1
        return length

    def result(self):
        if self.winner is None and self.board.count(None):
            return None
        return self.win_for(self.winner)

    def move_name(self, cell):
        return str(cell.column + 1)
