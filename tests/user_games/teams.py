import pypolygames


class Teams(pypolygames.Rules):
    all_moves = (0, 1, 2)
    players = 4

    def __init__(self):
        self.n = 0
        self.s = [0, 0]

    def legal_moves(self):
        return [0, 1, 2]

    def play(self, m):
        self.s[self.player % 2] += m * (self.player >= 2)
        self.n += 1
        self.player = (self.player + 1) % 4

    def result(self):
        if self.n < 8:
            return None
        d = (self.s[0] > self.s[1]) - (self.s[0] < self.s[1])
        return [d, -d, d, -d]

    def planes(self, p):
        return [self.n / 8, self.s[p % 2] / 4, self.s[1 - p % 2] / 4]
