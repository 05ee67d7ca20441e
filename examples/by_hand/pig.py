"""Pig, for three: roll a die as often as you dare, but a one loses all that the turn has gained.

pypolygames train --game=examples/by_hand/pig.py --game_options players=4
"""

import pypolygames


class Pig(pypolygames.Rules):
    all_moves = ("roll", "hold")
    max_plies = 2000  # everyone could go on rolling ones

    def __init__(self, players=3, goal=30):
        self.players, self.goal = players, goal
        self.scores = [0] * players
        self.at_stake = 0
        self.rolling = False

    def legal_moves(self):
        return ["roll", "hold"] if self.at_stake else ["roll"]

    def chances(self):
        return dict.fromkeys(range(1, 7), 1 / 6) if self.rolling else None

    def play(self, move):
        self.rolling = move == "roll"
        if move in ("hold", 1):
            self.scores[self.player] += self.at_stake if move == "hold" else 0
            self.at_stake = 0
            self.player = (self.player + 1) % self.players
        elif not self.rolling:
            self.at_stake += move

    def result(self):
        if max(self.scores) < self.goal:
            return None
        return [1 if score >= self.goal else -1 for score in self.scores]

    def planes(self, player):
        own_first = self.scores[player:] + self.scores[:player]
        return [points / self.goal for points in [*own_first, self.at_stake]]

    def draw(self):
        return f"scores {self.scores}; player {self.player} has {self.at_stake} at stake"
