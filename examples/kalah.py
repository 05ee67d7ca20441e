"""Kalah, in which a move that ends in one's own store earns another.

pypolygames train --game=examples/kalah.py --game_options seeds=3
"""

from pypolygames import Cell, Grid, Number, PerPlayer, Rules

SOUTH = [Cell(1, column) for column in range(6)]
NORTH = [Cell(0, column) for column in reversed(range(6))]
SIDES = SOUTH, NORTH  # each player's pits, in the order of sowing
STORE = "store"


class Kalah(Rules):
    seats = ("South", "North")
    facing = "half_turn"

    def __init__(self, seeds=4):
        self.pits = Grid(2, 6, Number(0, 12 * seeds, start=seeds))
        self.stores = PerPlayer(Number(0, 12 * seeds))

    def legal_moves(self):
        return [pit for pit in SIDES[self.player] if self.pits[pit]]

    def play(self, pit: Cell):
        own = SIDES[self.player]
        route = [*own, STORE, *SIDES[1 - self.player]]
        seeds, self.pits[pit] = self.pits[pit], 0
        for step in range(1, seeds + 1):
            last = route[(own.index(pit) + step) % len(route)]
            if last == STORE:
                self.stores[self.player] += 1
            else:
                self.pits[last] += 1
        if last in own and self.pits[last] == 1:
            self.capture(last)
        if last != STORE:
            self.player = 1 - self.player

    def capture(self, pit):
        opposite = Cell(1 - pit.row, pit.column)
        if self.pits[opposite]:
            self.stores[self.player] += self.pits[pit] + self.pits[opposite]
            self.pits[pit] = self.pits[opposite] = 0

    def seeds_left(self):
        return [sum(self.pits[pit] for pit in side) for side in SIDES]

    def scores(self):
        """Once a side is empty, each player takes what is left on their own."""
        left = self.seeds_left()
        return [self.stores[player] + (0 if all(left) else left[player]) for player in (0, 1)]

    def result(self):
        return None if all(self.seeds_left()) else self.highest_wins(self.scores())
