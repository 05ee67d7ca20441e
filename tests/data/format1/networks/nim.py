"""Flat planes, and moves that are not on a board."""

import pypolygames


class Nim(pypolygames.Rules):
    all_moves = (10, 3, 1, 2)
    left = 30

    def legal_moves(self):
        return [take for take in self.all_moves if take <= self.left]

    def play(self, move):
        self.left -= move
        self.player ^= 1

    def result(self):
        return None if self.left else ([1, -1] if self.player else [-1, 1])

    def planes(self, player):
        return [self.left, self.left % 4 / 4]
