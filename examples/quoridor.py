"""Quoridor, by Mirko Marchesi: race your pawn to the far side, or put a wall in the other's way.

pypolygames train --game=examples/quoridor.py --game_options size=7 walls=6
"""

import functools
from typing import NamedTuple

from pypolygames import Cell, Choice, Direction, Grid, Number, PerPlayer, Rules

RIGHT, DOWN = Direction(0, 1), Direction(1, 0)


class Wall(NamedTuple):
    """It is two cells long. Its middle is at the corner below, and to the right of, that cell."""

    corner: Cell
    way: str  # "h" for horizontal, or "v"


class Quoridor(Rules):
    symmetries = ("left_right",)
    facing = "up_down"
    max_plies = 324  # both could walk to and fro for ever

    def __init__(self, size=9, walls=10):
        self.size, self.goals = size, (0, size - 1)
        self.board = Grid(size, size)
        self.walls = Grid(size - 1, size - 1, Choice("hv"))
        self.walls_left = PerPlayer(Number(0, walls, start=walls))
        self.board[size - 1, size // 2], self.board[0, size // 2] = 0, 1

    def easier(self):
        return {"size": self.size - 2, "walls": self.size - 4} if self.size > 5 else None

    def legal_moves(self):
        barred = {step for wall in self.walls.items() if wall[1] for step in steps_across(*wall)}
        return [*self.pawn_moves(barred), *self.wall_moves(barred)]

    def pawn_moves(self, barred):
        """A step, or a jump over the other pawn; or past it, if there is no room behind."""
        pawn = self.board.index(self.player)
        for near in self.exits(pawn, barred):
            if self.board[near] is None:
                yield near
            elif (behind := near + (near - pawn)) in self.exits(near, barred):
                yield behind
            else:
                yield from (beside for beside in self.exits(near, barred) if beside != pawn)

    def wall_moves(self, barred):
        """No wall may overlap or cross another, or shut a pawn off from its goal."""
        if not self.walls_left[self.player]:
            return
        paths = [self.path(player, barred) for player in (0, 1)]
        for corner in self.walls.where(None):
            for way in "hv":
                steps = steps_across(corner, way)
                if not steps & barred and all(
                    self.path(player, barred | steps) for player in (0, 1) if steps & paths[player]
                ):
                    yield Wall(corner, way)

    def exits(self, cell, barred):
        return [near for near in self.board.neighbours(cell) if (cell, near) not in barred]

    def path(self, player, barred):
        """The steps of a way to the player's goal; none if there is no way."""
        pawn = self.board.index(player)
        reached, waiting = {pawn}, [(pawn, ())]
        for cell, steps in waiting:
            if cell.row == self.goals[player]:
                return set(steps)
            for near in self.exits(cell, barred):
                if near not in reached:
                    reached.add(near)
                    waiting.append((near, (*steps, (cell, near))))
        return set()

    def play(self, move: Cell | Wall):
        if isinstance(move, Wall):
            self.walls[move.corner] = move.way
            self.walls_left[self.player] -= 1
        else:
            self.board[self.board.index(self.player)] = None
            self.board[move] = self.player
        self.player = 1 - self.player

    def result(self):
        last = 1 - self.player
        return self.win_for(last) if self.board.index(last).row == self.goals[last] else None


@functools.cache
def steps_across(corner, way):
    along, across = (RIGHT, DOWN) if way == "h" else (DOWN, RIGHT)
    steps = [(cell, cell + across) for cell in (corner, corner + along)]
    return {*steps, *((after, before) for before, after in steps)}
