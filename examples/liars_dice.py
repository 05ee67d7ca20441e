"""One round of Liar's Dice. Each bid says how many of all the dice show a face, and sixes count as
any. A player must bid higher, or call the last bid a lie."""

from typing import NamedTuple

from pypolygames import Choice, Dice, Owner, PerPlayer, Rules

WILD = 6


class Bid(NamedTuple):
    count: int
    face: int


class LiarsDice(Rules):
    def __init__(self, players=2, dice=5):
        self.players = players
        self.bids = [Bid(n + 1, face) for n in range(players * dice) for face in range(1, 7)]
        self.cup = PerPlayer(Dice(dice), seen_by="owner")
        self.shown = PerPlayer(Dice(dice))
        self.bid = PerPlayer(Choice(self.bids))  # each player's last
        self.winner = Owner()

    def setup(self):
        for cup in self.cup:
            cup.roll()

    def legal_moves(self):
        last = self.bid[self.player - 1]
        return self.bids if last is None else [*(own for own in self.bids if own > last), "liar"]

    def play(self, move):
        if move != "liar":
            self.bid[self.player] = move
            self.player = (self.player + 1) % self.players
            return
        bidder = (self.player - 1) % self.players
        count, face = self.bid[bidder]
        self.shown = [list(cup) for cup in self.cup]
        found = sum(die in (face, WILD) for cup in self.cup for die in cup)
        self.winner = bidder if found >= count else self.player

    def result(self):
        return None if self.winner is None else self.win_for(self.winner)
