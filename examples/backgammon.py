"""Backgammon, for one point: there is no doubling cube. A move is one checker's, by one die.

pypolygames train --game=examples/backgammon.py
"""

from typing import NamedTuple

from pypolygames import Cell, Dice, Number, PerPlayer, Rules, Stack, Track

START = {0: 2, 11: 5, 16: 3, 18: 5}  # checkers, by how far they have come
HOME = 18  # and beyond


class Move(NamedTuple):
    source: Cell | None  # None is the bar
    target: Cell | None  # None is off the board
    die: int


class Backgammon(Rules):
    seats = ("White", "Black")
    points = Track(24, Stack(15))
    bar = PerPlayer(Number(0, 15))
    scores = PerPlayer(Number(0, 15))  # checkers borne off
    dice = Dice(4)  # those not yet used
    facing = "left_right"
    max_plies = 3000

    def setup(self):
        for self.player in 0, 1:
            for distance, count in START.items():
                self.points[self.point(distance)] = [self.player] * count
        # Each rolls one die, again if they tie, and the higher plays both.
        white, black = self.roll([(a, b) for a in range(1, 7) for b in range(1, 7) if a != b])
        self.player, self.dice = int(black > white), [white, black]

    def point(self, distance):
        """The one so far along the mover's way round."""
        return 23 - distance if self.player else distance

    def legal_moves(self):
        """As many dice as can be must be used; and if only either of two can, the higher."""
        moves = self.single_moves()
        if len(self.dice.kinds()) == 2:
            both = [move for move in moves if self.leaves_a_move(move)]
            moves = both or [move for move in moves if move.die == moves[-1].die]
        return moves or ["pass"]

    def single_moves(self):
        own = [far for far in range(24) if self.points[self.point(far)].top == self.player]
        starts = [-1] if self.bar[self.player] else own
        moves = []
        for die in self.dice.kinds():
            for start in starts:
                source = self.point(start) if start >= 0 else None
                if start + die < 24:
                    if self.is_open(target := self.point(start + die)):
                        moves.append(Move(source, target, die))
                elif starts[0] >= HOME and (start + die == 24 or start == starts[0]):
                    moves.append(Move(source, None, die))
        return moves

    def is_open(self, point):
        return self.points[point].top == self.player or len(self.points[point]) < 2

    def leaves_a_move(self, move):
        after = self.copy()
        after.shift(move)
        return bool(after.single_moves())

    def shift(self, move: Move):
        self.dice.remove(move.die)
        if move.source is None:
            self.bar[self.player] -= 1
        else:
            self.points[move.source].pop()
        if move.target is None:
            self.scores[self.player] += 1
            return
        if self.points[move.target].top == 1 - self.player:
            self.bar[self.points[move.target].pop()] += 1
        self.points[move.target].append(self.player)

    def play(self, move):
        if move != "pass":
            self.shift(move)
        if not self.single_moves() and self.result() is None:
            self.player = 1 - self.player
            first, second = self.dice.roll(2)
            if first == second:
                self.dice += [first, second]

    def result(self):
        return self.highest_wins(self.scores) if 15 in self.scores else None
