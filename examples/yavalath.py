"""Yavalath, by Cameron Browne's program Ludi: four in a row wins, but three in a row loses.

pypolygames playtest --game=examples/yavalath.py --compare side=4,5
"""

from pypolygames import Cell, Hexagon, Owner, Rules


class Yavalath(Rules):
    winner = Owner()
    symmetries = ("sixth_turn", "hex_left_right")

    def __init__(self, side=5):
        self.board = Hexagon(side)

    def legal_moves(self):
        return self.board.where(None)

    def play(self, cell: Cell):
        self.board[cell] = self.player
        ways = self.board.directions[:3]  # the other three are their opposites
        longest = max(self.run(cell, way) + 1 + self.run(cell, -way) for way in ways)
        if longest >= 3:
            self.winner = self.player if longest >= 4 else 1 - self.player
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
