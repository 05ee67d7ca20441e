"""Kalah, in which a move that ends in one's own store earns another.

pypolygames train --game=examples/by_hand/kalah.py --game_options seeds=3
"""

import pypolygames

PITS = 6
SIDE = PITS + 1  # a player's pits, and then the store


class Kalah(pypolygames.Rules):
    all_moves = range(1, PITS + 1)

    def __init__(self, seeds=4):
        self.holes = ([seeds] * PITS + [0]) * 2

    def pits(self, player):
        return self.holes[SIDE * player :][:PITS]

    def legal_moves(self):
        return [pit for pit, seeds in enumerate(self.pits(self.player), 1) if seeds]

    def play(self, move):
        holes, first = self.holes, SIDE * self.player
        store, hole = first + PITS, first + move - 1
        seeds, holes[hole] = holes[hole], 0
        while seeds:
            hole = (hole + 1) % len(holes)
            if hole != (store + SIDE) % len(holes):
                holes[hole] += 1
                seeds -= 1
        opposite = 2 * PITS - hole
        if first <= hole < store and holes[hole] == 1 and holes[opposite]:
            holes[store] += 1 + holes[opposite]
            holes[hole] = holes[opposite] = 0
        if hole != store:
            self.player = 1 - self.player

    def result(self):
        if any(self.pits(0)) and any(self.pits(1)):
            return None
        lead = sum(self.holes[:SIDE]) - sum(self.holes[SIDE:])
        return [0, 0] if lead == 0 else [1, -1] if lead > 0 else [-1, 1]

    def planes(self, player):
        holes = self.holes[SIDE * player :] + self.holes[: SIDE * player]
        # An exact count decides where a move ends, so each has a number of its own.
        return [seeds == count for seeds in holes for count in range(14)] + holes

    def draw(self):
        holes = self.holes
        if self.result():  # each player takes what is left on their side
            holes = [0] * PITS + [sum(holes[:SIDE])] + [0] * PITS + [sum(holes[SIDE:])]
        places = [(2, column) for column in range(1, SIDE)] + [(1, SIDE)]
        places += [(2 - row, SIDE - column) for row, column in places]
        pieces = {place: (i // SIDE, str(holes[i])) for i, place in enumerate(places)}
        names = dict(zip(places[SIDE * self.player :], map(str, self.all_moves), strict=False))
        return pypolygames.Board(cells=places, pieces=pieces, names=names)
