"""Small games that hide information."""

import random

import pypolygames
from pypolygames import Choice, Dice, Each, Flag, Grid, Number, Owner, PerPlayer, Piece, Pile, Stack

DECK = [f"{rank}{suit}" for suit in "ab" for rank in range(1, 6)]


class Tricks(pypolygames.Rules):
    """Three are dealt three cards, put one away unseen, and must follow suit with the others."""

    players = 3
    stock = Pile(DECK, full=True, seen_by="nobody")
    hand = PerPlayer(Pile(DECK), seen_by="owner")
    away = PerPlayer(Choice(DECK), seen_by="owner")
    trick = PerPlayer(Choice(DECK))
    led = Choice("ab")
    won = PerPlayer(Number(0, 2))

    def setup(self):
        for hand in self.hand:
            hand += self.stock.draw(3)

    def legal_moves(self):
        hand = self.hand[self.player].kinds()
        return [card for card in hand if card[1] == self.led] or hand

    def play(self, card):
        self.hand[self.player].remove(card)
        if self.away[self.player] is None:
            self.away[self.player] = card
        else:
            if self.led is None:
                self.trick.clear()
                self.led = card[1]
            self.trick[self.player] = card
        self.player = (self.player + 1) % 3
        if self.led and None not in self.trick:
            self.player = self.trick.index(max(own for own in self.trick if own[1] == self.led))
            self.won[self.player] += 1
            self.led = None

    def result(self):
        return self.highest_wins(self.won) if sum(self.won) == 2 else None


class Jumble(pypolygames.Rules):
    """Each kind of field, hidden in each way. A move is a number that sets them."""

    players, teams = 4, ((0, 2), (1, 3))
    army = Grid(2, 2, Piece("KQ"), seen_by="owner")
    mines = Grid(2, 2, Flag(), seen_by="nobody")
    ghosts = Grid(2, 2, Owner(), seen_by="team")
    towers = Grid(2, 2, Stack(6, Piece("xy")), seen_by="owner")
    lair = PerPlayer(Choice(Grid(2, 2).cells), seen_by="owner")
    brow = PerPlayer(Number(0, 3), seen_by="others")
    flags = PerPlayer(Each(2, Flag()), seen_by="team")
    cup = PerPlayer(Dice(2, sides=2, seen_by="owner"))
    talon = Stack(6, Choice("uv"), seen_by="nobody")
    turns = Number(0, 6)

    def legal_moves(self):
        return range(4)

    def play(self, number):
        cell, me = self.army.cells[self.turns % 4], self.player
        self.army[cell], self.mines[cell] = (me, "KQ"[number % 2]), number > 1
        self.ghosts[self.army.cells[number]] = me
        self.towers[cell].append((me, "xy"[number // 2]))
        self.lair[me], self.flags[me][0] = self.army.cells[number], number == 1
        self.brow[(me + 1) % 4] = number
        self.talon.append("uv"[number % 2])
        self.cup[me].roll()
        self.turns, self.player = self.turns + 1, (me + 1) % 4

    def result(self):
        return self.win_for(*self.teams[sum(self.brow) % 2]) if self.turns == 5 else None


class Recall(pypolygames.Rules):
    """A card is shown, and hidden for a turn. The player must then name it."""

    players = 1
    shown = Choice("xyz")
    card = Choice("xyz", seen_by="nobody")
    turn = Number(0, 3)
    is_right = Flag()

    def setup(self):
        self.shown = self.card = self.roll("xyz")

    def legal_moves(self):
        return list("xyz") if self.turn == 2 else ["wait"]

    def play(self, move):
        self.shown, self.is_right, self.turn = None, move == self.card, self.turn + 1

    def result(self):
        return [1 if self.is_right else -1] if self.turn == 3 else None


def played(game, moves):
    state = game.new_state()
    for move in moves.split() if isinstance(moves, str) else moves:
        state.play(move)
    return state


def decisions(game, count, seed=0):
    """States of random games in which a player is to move."""
    rng, found = random.Random(seed), []
    while len(found) < count:
        state = game.new_state()
        while not state.is_over:
            found += [state.copy()] * (not state.is_chance and rng.random() < 0.4)
            state.play(rng.choice(state.legal_moves()))
    return found[:count]
