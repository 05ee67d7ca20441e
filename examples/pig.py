"""Pig, for three: roll a die as often as you dare, but a one loses all that the turn has gained.

pypolygames train --game=examples/pig.py --game_options players=4
"""

from pypolygames import Number, PerPlayer, Rules


class Pig(Rules):
    max_plies = 2000  # everyone could go on rolling ones

    def __init__(self, players=3, goal=30):
        self.players, self.goal = players, goal
        self.scores = PerPlayer(Number(0, goal + 5))
        self.at_stake = Number(0, goal + 5)

    def legal_moves(self):
        if self.scores[self.player] + self.at_stake >= self.goal:
            return ["hold"]
        return ["roll", "hold"] if self.at_stake else ["roll"]

    def play(self, move):
        if move == "hold":
            self.scores[self.player] += self.at_stake
        elif (face := self.roll(6)) > 1:
            self.at_stake += face
            return
        self.at_stake = 0
        self.player = (self.player + 1) % self.players

    def result(self):
        return self.highest_wins(self.scores) if max(self.scores) >= self.goal else None
