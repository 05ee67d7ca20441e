"""Yavalath, by Cameron Browne's program Ludi: four in a row wins, but three in a row loses.

pypolygames playtest --game=examples/by_hand/yavalath.py --compare side=4,5
"""

import copy
import itertools

import numpy as np

import pypolygames

DIRECTIONS = (0, 1), (1, 0), (1, -1)  # each row lies half a cell to the right of the one above


class Yavalath(pypolygames.Rules):
    symmetries = ("sixth_turn", "hex_left_right")

    def __init__(self, side=5):
        self.size = 2 * side - 1
        cells = itertools.product(range(self.size), repeat=2)
        # The hexagon is a square of the planes, less two corners.
        self.all_moves = tuple(cell for cell in cells if abs(sum(cell) - self.size + 1) < side)
        self.on_board = np.zeros((3, self.size, self.size), np.float32)
        self.on_board[2][tuple(zip(*self.all_moves, strict=True))] = 1
        self.stones = {}
        self.winner = None

    def legal_moves(self):
        return [cell for cell in self.all_moves if cell not in self.stones]

    def play(self, move):
        self.stones[move] = self.player
        longest = max(self.line(*move, *direction) for direction in DIRECTIONS)
        if longest >= 3:
            self.winner = self.player if longest >= 4 else 1 - self.player
        self.player = 1 - self.player

    def line(self, row, column, down, right):
        length = 1
        for way in 1, -1:
            r, c = row + way * down, column + way * right
            while self.stones.get((r, c)) == self.player:
                length, r, c = length + 1, r + way * down, c + way * right
        return length

    def result(self):
        if self.winner is not None:
            return [1, -1] if self.winner == 0 else [-1, 1]
        return [0, 0] if len(self.stones) == len(self.all_moves) else None

    def planes(self, player):
        planes = self.on_board.copy()
        for (row, column), owner in self.stones.items():
            planes[int(owner != player), row, column] = 1
        return planes

    def copy(self):
        twin = copy.copy(self)
        twin.stones = dict(self.stones)
        return twin

    def draw(self):
        return pypolygames.Board(cells=self.all_moves, pieces=self.stones, hexagonal=True)
