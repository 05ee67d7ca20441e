import pypolygames


class Corners(pypolygames.Rules):
    """Fill a board in turn. Whoever has more of its corners wins."""

    def __init__(self, size=5):
        self.size, self.stones = size, {}
        self.all_moves = [(row, column) for row in range(size) for column in range(size)]

    def easier(self):
        return {"size": self.size - 1} if self.size > 3 else None

    def legal_moves(self):
        return [cell for cell in self.all_moves if cell not in self.stones]

    def play(self, move):
        self.stones[move], self.player = self.player, 1 - self.player

    def result(self):
        owners = [self.stones.get((r, c)) for r in (0, self.size - 1) for c in (0, self.size - 1)]
        if None in owners:
            return None
        lead = max(-1, min(2 - sum(owners), 1))
        return [lead, -lead]

    def planes(self, player):
        cells = range(self.size)
        return [
            [[self.stones.get((row, column)) == owner for column in cells] for row in cells]
            for owner in (player, 1 - player)
        ]
