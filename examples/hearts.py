"""One deal of Hearts. Each player passes three cards to the left, and then takes as few hearts as
it can, and not the queen of spades, unless it can take them all."""

from typing import NamedTuple

from pypolygames import Choice, Flag, Number, Owner, PerPlayer, Pile, Rules

RANKS, SUITS = "23456789TJQKA", "CDSH"
PASSED, ALL_POINTS = 3, 26


class Card(NamedTuple):
    suit: str
    rank: int

    def __str__(self):
        return RANKS[self.rank] + self.suit


DECK = [Card(suit, rank) for suit in SUITS for rank in range(len(RANKS))]
FIRST_LEAD = Card("C", 0)
POINTS = {card: int(card.suit == "H") for card in DECK} | {Card("S", RANKS.index("Q")): 13}


class Hearts(Rules):
    players = 4
    seats = "North", "East", "South", "West"

    stock = Pile(DECK, full=True, seen_by="nobody")
    hand = PerPlayer(Pile(DECK), seen_by="owner")
    passing = PerPlayer(Pile(DECK), seen_by="owner")
    trick = PerPlayer(Choice(DECK))  # it stays on the table until the next lead
    taken = PerPlayer(Number(0, ALL_POINTS))
    leader = Owner()  # None while cards are passed
    led = Choice(SUITS)  # None between tricks
    hearts_broken = Flag()

    def setup(self):
        for hand in self.hand:
            hand += self.stock.draw(13)

    def legal_moves(self):
        hand = self.hand[self.player].kinds()
        if self.leader is None:
            return hand
        if FIRST_LEAD in hand:
            return [FIRST_LEAD]
        if self.led is None:
            return [card for card in hand if self.hearts_broken or card.suit != "H"] or hand
        if following := [card for card in hand if card.suit == self.led]:
            return following
        is_first_trick = len(hand) == 13
        return [card for card in hand if not (is_first_trick and POINTS[card])] or hand

    def play(self, card):
        self.hand[self.player].remove(card)
        if self.leader is None:
            self.pass_on(card)
            return
        if self.led is None:
            self.trick.clear()
            self.led = card.suit
        self.trick[self.player] = card
        self.hearts_broken |= card.suit == "H"
        self.player = (self.player + 1) % 4
        if self.player == self.leader:
            best = max(own for own in self.trick if own.suit == self.led)
            self.player = self.leader = self.trick.index(best)
            self.taken[self.leader] += sum(POINTS[own] for own in self.trick)
            self.led = None

    def pass_on(self, card):
        """All choose at once: no one sees a card until all have chosen."""
        self.passing[self.player].append(card)
        if len(self.passing[self.player]) < PASSED:
            return
        if self.player < 3:
            self.player += 1
            return
        for player, cards in enumerate(self.passing):
            self.hand[(player + 1) % 4] += cards
            cards.clear()
        self.player = self.leader = [FIRST_LEAD in hand for hand in self.hand].index(True)

    def move_name(self, card):
        return str(card)

    def scores(self):
        """The fewer the better."""
        if ALL_POINTS in self.taken:
            return [ALL_POINTS - points for points in self.taken]
        return list(self.taken)

    def result(self):
        if self.hand[self.player]:
            return None
        scores = self.scores()
        return [(sum(scores) - 4 * own) / (3 * ALL_POINTS) for own in scores]
