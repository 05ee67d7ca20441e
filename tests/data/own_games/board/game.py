"""Nine Men's Morris: three men in a line make a mill, which takes one of the other's.

pypolygames train --game=examples/morris.py
"""

from typing import NamedTuple

from pypolygames import Cell, Flag, Graph, Number, PerPlayer, Rules

ROWS = "a1 d1 g1, b2 d2 f2, c3 d3 e3, a4 b4 c4, e4 f4 g4, c5 d5 e5, b6 d6 f6, a7 d7 g7"
COLUMNS = "a1 a4 a7, b2 b4 b6, c3 c4 c5, d1 d2 d3, d5 d6 d7, e3 e4 e5, f2 f4 f6, g1 g4 g7"
LINES = [line.split() for line in f"{ROWS}, {COLUMNS}".split(",")]


class Slide(NamedTuple):
    source: Cell
    target: Cell


class Take(NamedTuple):
    man: Cell


class Morris(Rules):
    seats = ("White", "Black")
    board = Graph(LINES)
    in_hand = PerPlayer(Number(0, 9, start=9))
    has_mill = Flag()  # the mover has just made one
    symmetries = ("left_right", "quarter_turn")
    max_plies = 250

    def legal_moves(self):
        if self.has_mill:
            others = self.board.where(1 - self.player)
            return [Take(man) for man in [m for m in others if not self.in_mill(m)] or others]
        empty, men = self.board.where(None), self.board.where(self.player)
        if self.in_hand[self.player]:
            return empty
        if len(men) == 3:  # the last three may fly
            return [Slide(man, point) for man in men for point in empty]
        return [
            Slide(man, near) for man in men for near in self.board.neighbours(man) if near in empty
        ]

    def in_mill(self, man):
        lines = (line for line in LINES if man in line)
        return any(all(self.board[point] == self.board[man] for point in line) for line in lines)

    def play(self, move):
        if isinstance(move, Take):
            self.board[move.man], self.has_mill = None, False
        elif isinstance(move, Slide):
            self.board[move.source] = None
            self.land(move.target)
        else:
            self.in_hand[self.player] -= 1
            self.land(move)
        if not self.has_mill:
            self.player = 1 - self.player

    def land(self, point):
        self.board[point] = self.player
        self.has_mill = self.in_mill(point)

    def result(self):
        """Whoever is down to two men, or cannot move, has lost."""
        if self.board.count(self.player) + self.in_hand[self.player] < 3 or not self.legal_moves():
            return self.win_for(1 - self.player)
        return None
