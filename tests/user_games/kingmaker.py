import pypolygames


class Kingmaker(pypolygames.Rules):
    """After idle moves the third player, who cannot win, picks the winner among two equals."""

    players = 3
    all_moves = ("x", "y", "z", "crown1", "crown2")

    def __init__(self):
        self.h = ()

    def copy(self):
        o = object.__new__(Kingmaker)
        o.h, o.player = self.h, self.player
        return o

    def legal_moves(self):
        return ["crown1", "crown2"] if len(self.h) == 5 else ["x", "y", "z"]

    def play(self, m):
        self.h += (m,)
        self.player = (self.player + 1) % 3

    def result(self):
        if len(self.h) < 6:
            return None
        return [1, -1, -1] if self.h[5] == "crown1" else [-1, 1, -1]

    def planes(self, player):
        return [float(i < len(self.h) and self.h[i] == m) for i in range(6) for m in self.all_moves]
