from pypolygames import Choice, Number, PerPlayer, Pile, Rules

COINS = [1, 1, 2, 3, 5, 8]


class Coins(Rules):
    """Each draws two coins, and shows one. The second then says whether its other is the higher."""

    bag = Pile(COINS, full=True, seen_by="nobody")
    purse = PerPlayer(Pile(COINS), seen_by="owner")
    shown = Choice(COINS)
    turn = Number(0, 3)
    call = Choice(["higher", "not"])

    def setup(self):
        for purse in self.purse:
            purse += self.bag.draw(2)

    def legal_moves(self):
        return ["higher", "not"] if self.turn == 2 else self.purse[self.player].kinds()

    def play(self, move):
        if self.turn == 2:
            self.call = move
        else:
            self.purse[self.player].remove(move)
            self.shown, self.player = move, 1
        self.turn += 1

    def result(self):
        is_right = (sum(self.purse[1]) > sum(self.purse[0])) == (self.call == "higher")
        return self.win_for(int(is_right)) if self.call else None
