"""Small games for the tests of teams, hidden information, boards and playtests."""

import itertools

import numpy as np

import pypolygames


class Dice(pypolygames.Rules):
    """Each rolls three times, and the higher sum wins. The choice of hand changes nothing."""

    all_moves = ("left", "right")

    def __init__(self, players=2):
        self.players, self.sums, self.rolls, self.rolling = players, [0] * players, 0, False

    def legal_moves(self):
        return self.all_moves

    def chances(self):
        return dict.fromkeys(range(1, 7), 1 / 6) if self.rolling else None

    def play(self, move):
        if self.rolling:
            self.sums[self.player] += move
            self.rolls += 1
            self.player = self.rolls % self.players
        self.rolling = not self.rolling

    def result(self):
        if self.rolls < 3 * self.players:
            return None
        if len(set(self.sums)) == 1:
            return [0] * self.players
        return [1 if own == max(self.sums) else -1 for own in self.sums]

    def planes(self, player):
        return [own / 18 for own in self.sums[player:] + self.sums[:player]] + [self.rolls / 9]

    def draw(self):
        return f"sums {self.sums}"


class Count(pypolygames.Rules):
    """Four seats each say 0, 1 or 2, twice. With `shared` all get the sum; otherwise teams vie."""

    players, all_moves, said = 4, (0, 1, 2), ()

    def __init__(self, shared=False):
        self.shared, self.teams = shared, () if shared else [(0, 2), (1, 3)]

    def legal_moves(self):
        return self.all_moves

    def play(self, move):
        self.said += (move,)
        self.player = len(self.said) % 4

    def result(self):
        if len(self.said) < 8:
            return None
        if self.shared:
            return [sum(self.said) / 8 - 1] * 4
        lead = np.sign(sum(self.said[::2]) - sum(self.said[1::2]))
        return [lead, -lead] * 2

    def planes(self, player):
        return [sum(self.said[::2]) / 8, sum(self.said[1::2]) / 8, len(self.said) / 8]


class Kuhn(pypolygames.Rules):
    all_moves, cards, bets = ("pass", "bet"), (), ()

    def legal_moves(self):
        return self.all_moves

    def chances(self):
        left = [card for card in "JQK" if card not in self.cards]
        return dict.fromkeys(left, 1 / len(left)) if len(self.cards) < 2 else None

    def play(self, move):
        if len(self.cards) < 2:
            self.cards += (move,)
        else:
            self.bets += (move,)
            self.player = 1 - self.player

    def result(self):
        if len(self.bets) < 2 or self.bets == ("pass", "bet"):
            return None
        if self.bets[-2:] == ("bet", "pass"):
            first = 0.5 if self.player == 0 else -0.5
        else:
            higher = "JQK".index(self.cards[0]) > "JQK".index(self.cards[1])
            first = (1 if higher else -1) * (1 if "bet" in self.bets else 0.5)
        return [first, -first]

    def planes(self, player):
        own = self.cards[player : player + 1]
        bets = [self.bets[i : i + 1] == (move,) for i in range(3) for move in self.all_moves]
        return [own == (card,) for card in "JQK"] + bets


class Boxes(pypolygames.Rules):
    """Lines go on the top or the left side of a cell. Whoever draws a cell's second one scores."""

    all_moves = tuple(itertools.product(range(3), range(3), "hv"))
    symmetries = ("diagonal",)

    def __init__(self):
        self.lines, self.owners = {}, {}

    def legal_moves(self):
        return [move for move in self.all_moves if move not in self.lines]

    def play(self, move):
        self.lines[move] = self.player
        if all((*move[:2], way) in self.lines for way in "hv"):
            self.owners[move[:2]] = self.player
        self.player = 1 - self.player

    def result(self):
        if len(self.lines) < len(self.all_moves):
            return None
        return [-1, 1] if sum(self.owners.values()) > 4 else [1, -1]

    def planes(self, player):
        planes = np.zeros((4, 3, 3))
        for row, column, way in self.lines:
            planes["hv".index(way), row, column] = 1
        for cell, owner in self.owners.items():
            planes[2 + (owner != player)][cell] = 1
        return planes

    def turn_move(self, move, turn):
        return (*turn(*move[:2]), "hv"[move[2] == "h"])

    def turn_plane(self, plane, turn):
        return {0: 1, 1: 0}.get(plane, plane)

    def draw(self):
        return pypolygames.Board(
            cells=np.ndindex(3, 3),
            pieces={cell: (owner, "K") for cell, owner in self.owners.items()},
            walls={
                ((row, column), (row - (way == "h"), column - (way == "v"))): owner
                for (row, column, way), owner in self.lines.items()
            },
            notes=f"{len(self.owners)} closed",
        )
