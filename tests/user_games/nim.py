import pypolygames


class Nim(pypolygames.Rules):
    """Normal play. The first player wins iff a ^ b ^ c != 0."""

    all_moves = tuple(f"{h}{n}" for h in "abc" for n in range(1, 8))

    def __init__(self, a=1, b=2, c=3):
        self.h = [a, b, c]

    def copy(self):
        o = object.__new__(Nim)
        o.h, o.player = self.h[:], self.player
        return o

    def legal_moves(self):
        return [f"{h}{n}" for h, k in zip("abc", self.h, strict=True) for n in range(1, k + 1)]

    def play(self, m):
        self.h["abc".index(m[0])] -= int(m[1])
        self.player = 1 - self.player

    def result(self):
        return None if any(self.h) else ([-1, 1] if self.player == 0 else [1, -1])

    def planes(self, player):
        return [float(k == n) for k in self.h for n in range(8)]
