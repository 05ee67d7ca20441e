"""English draughts, or checkers. Captures are compulsory, and kings move one cell either way.

pypolygames train --game=examples/draughts.py
"""

from typing import NamedTuple

from pypolygames import Cell, Choice, Direction, Grid, Number, Piece, Rules

LIGHT = [(row, column) for row in range(8) for column in range(8) if (row + column) % 2 == 0]
UP, DOWN = ([Direction(rows, -1), Direction(rows, 1)] for rows in (-1, 1))
FORWARDS, BOTH_WAYS = (UP, DOWN), UP + DOWN
QUIET_LIMIT = 80  # forty moves each, with no capture and no move of a man, are a draw


class Move(NamedTuple):
    source: Cell
    target: Cell


class Draughts(Rules):
    seats = ("Black", "White")
    board = Grid(8, 8, Piece(["man", "king"]), without=LIGHT)
    jumper = Choice(board)  # that must jump on. Each jump is a move, by the same player
    quiet_plies = Number(0, QUIET_LIMIT)
    facing = "half_turn"
    max_plies = 400

    def setup(self):
        for cell in self.board.where(None):
            if cell.row not in (3, 4):
                self.board[cell] = int(cell.row < 3), "man"

    def legal_moves(self):
        board, steps, jumps = self.board, [], []
        for kind, ways in ("man", FORWARDS[self.player]), ("king", BOTH_WAYS):
            for cell in board.where((self.player, kind)):
                if self.jumper is None or self.jumper == cell:
                    jumps += self.jumps_from(cell, ways)
                    steps += [Move(cell, cell + way) for way in ways if self.is_free(cell + way)]
        return jumps or steps

    def jumps_from(self, cell, ways):
        return [
            Move(cell, cell + 2 * way)
            for way in ways
            if (piece := self.board.get(cell + way)) is not None
            and piece.owner != self.player
            and self.is_free(cell + 2 * way)
        ]

    def is_free(self, cell):
        return cell in self.board and self.board[cell] is None

    def play(self, move):
        source, target = move
        kind, is_jump = self.board[source].kind, abs(target.row - source.row) == 2
        is_crowned = kind == "man" and target.row == 7 * self.player
        self.board[source] = None
        self.board[target] = self.player, "king" if is_crowned else kind
        if is_jump:
            self.board[(source.row + target.row) // 2, (source.column + target.column) // 2] = None
        self.quiet_plies = 0 if is_jump or kind == "man" else self.quiet_plies + 1
        ways = FORWARDS[self.player] if kind == "man" else BOTH_WAYS
        self.jumper = target if is_jump and self.jumps_from(target, ways) else None
        if self.jumper is None:
            self.player = 1 - self.player

    def result(self):
        """Whoever cannot move has lost."""
        if not self.can_move():
            return self.win_for(1 - self.player)
        return self.win_for(None) if self.quiet_plies == QUIET_LIMIT else None

    def can_move(self):
        for kind, ways in ("man", FORWARDS[self.player]), ("king", BOTH_WAYS):
            for cell in self.board.where((self.player, kind)):
                if any(self.is_free(cell + way) for way in ways) or self.jumps_from(cell, ways):
                    return True
        return False
