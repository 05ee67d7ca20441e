import pypolygames


class Rps(pypolygames.Rules):
    """Both choose at once: the second does not see the first's choice."""

    all_moves = ("rock", "paper", "scissors")

    def __init__(self):
        self.picks = []

    def legal_moves(self):
        return list(self.all_moves)

    def play(self, move):
        self.picks.append(self.all_moves.index(move))
        self.player = 1 - self.player

    def result(self):
        if len(self.picks) < 2:
            return None
        d = (self.picks[0] - self.picks[1]) % 3
        return [[0, 0], [1, -1], [-1, 1]][d]

    def planes(self, player):
        return [float(len(self.picks))]
