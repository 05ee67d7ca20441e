"""Connect Four.  pypolygames train --game=examples/by_hand/connect_four.py"""

import numpy as np

import pypolygames

ROWS, COLUMNS = 6, 7


class ConnectFour(pypolygames.Rules):
    all_moves = tuple(np.ndindex(ROWS, COLUMNS))  # the cell where the stone lands
    symmetries = ("left_right",)

    def __init__(self):
        self.stones = np.zeros((2, ROWS, COLUMNS), np.float32)
        self.free_row = [ROWS - 1] * COLUMNS
        self.returns = None

    def legal_moves(self):
        return [(row, column) for column, row in enumerate(self.free_row) if row >= 0]

    def play(self, move):
        row, column = move
        self.stones[self.player, row, column] = 1
        self.free_row[column] -= 1
        if any(self.line(row, column, *step) >= 4 for step in [(0, 1), (1, 0), (1, 1), (1, -1)]):
            self.returns = [1, -1] if self.player == 0 else [-1, 1]
        elif max(self.free_row) < 0:
            self.returns = [0, 0]
        self.player = 1 - self.player

    def line(self, row, column, down, right):
        length = 1
        for way in 1, -1:
            r, c = row + way * down, column + way * right
            while 0 <= r < ROWS and 0 <= c < COLUMNS and self.stones[self.player, r, c]:
                length, r, c = length + 1, r + way * down, c + way * right
        return length

    def result(self):
        return self.returns

    def planes(self, player):
        return self.stones[::-1] if player else self.stones

    def move_name(self, move):
        return str(move[1] + 1)
