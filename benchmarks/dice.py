"""A game of pure luck, for playtests.py: each rolls four times, and the higher sum wins."""

import pypolygames


class Dice(pypolygames.Rules):
    all_moves = ("left", "right")  # the hand that rolls
    lead, rolls, rolling = 0, 0, False

    def legal_moves(self):
        return self.all_moves

    def chances(self):
        return dict.fromkeys(range(1, 7), 1 / 6) if self.rolling else None

    def play(self, move):
        if self.rolling:
            self.lead += -move if self.player else move
            self.rolls, self.player = self.rolls + 1, 1 - self.player
        self.rolling = not self.rolling

    def result(self):
        first = (self.lead > 0) - (self.lead < 0)
        return [first, -first] if self.rolls == 8 else None

    def planes(self, player):
        return [(-self.lead if player else self.lead) / 10, self.rolls / 8]

    def draw(self):
        return f"after {self.rolls} rolls, the first player leads by {self.lead}"
