import pypolygames


class Dice3(pypolygames.Rules):
    """Three players make idle moves; a fair die then picks the one winner."""

    players = 3
    all_moves = ("x", "y", "z")

    def __init__(self):
        self.h, self.w = (), None

    def copy(self):
        o = object.__new__(Dice3)
        o.h, o.w, o.player = self.h, self.w, self.player
        return o

    def legal_moves(self):
        return list(self.all_moves)

    def chances(self):
        return {f"d{i}": 1 / 3 for i in range(3)} if len(self.h) == 6 and self.w is None else None

    def play(self, m):
        if m[0] == "d":
            self.w = int(m[1])
        else:
            self.h += (m,)
            self.player = (self.player + 1) % 3

    def result(self):
        return None if self.w is None else [1 if p == self.w else -1 for p in range(3)]

    def planes(self, player):
        return [float(i < len(self.h) and self.h[i] == m) for i in range(6) for m in self.all_moves]
