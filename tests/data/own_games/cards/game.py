"""Game: take one of three cards that lie face up. At the end, whoever has the most cards of a suit
scores the ranks of their own.

Make it your own: docs/own-game.md says what else rules can declare.
"""

from typing import NamedTuple

from pypolygames import PerPlayer, Pile, Rules


class Card(NamedTuple):
    suit: str
    rank: int


SUITS = "red", "green", "blue"
DECK = [Card(suit, rank) for suit in SUITS for rank in (1, 1, 2, 2, 3, 4)]


class Game(Rules):
    # Fields: all that changes in a game. Everyone sees them, but a pile has no order.
    stock = Pile(DECK, full=True)
    market = Pile(DECK)
    taken = PerPlayer(Pile(DECK))

    def __init__(self, players=2):  # keywords are options, as in --game_options players=3
        self.players = players

    def setup(self):
        self.market += self.stock.draw(3)

    def legal_moves(self):
        return self.market.kinds()

    def play(self, card):
        self.market.remove(card)
        self.taken[self.player].append(card)
        self.player = (self.player + 1) % self.players
        if self.stock:
            self.market.append(self.stock.draw())

    def scores(self):
        points = [0] * self.players
        for suit in SUITS:
            ranks = [[card.rank for card in pile if card.suit == suit] for pile in self.taken]
            for player, own in enumerate(ranks):
                if len(own) == max(map(len, ranks)):
                    points[player] += sum(own)
        return points

    def result(self):
        return None if self.market else self.highest_wins(self.scores())
