"""Three players race along their rows, with a coin that may send the mover back."""

import pypolygames


class Race(pypolygames.Rules):
    players = 3
    all_moves = (*((r, c, gait) for r in range(3) for c in range(9) for gait in "wj"), "rest")
    max_plies = 200

    def __init__(self, goal=8):
        self.goal, self.places, self.jumped = goal, [0, 0, 0], False

    def legal_moves(self):
        return [*((self.player, self.places[self.player], gait) for gait in "wj"), "rest"]

    def chances(self):
        return {"lands": 0.75, "falls": 0.25} if self.jumped else None

    def play(self, move):
        self.jumped = move[-1] == "j"
        if not self.jumped:
            gain = {"rest": 0, "lands": 2, "falls": -1}.get(move, 1)
            self.places[self.player] = min(max(self.places[self.player] + gain, 0), self.goal)
            self.player = (self.player + 1) % 3

    def result(self):
        return [2 * (p == self.goal) - 1 for p in self.places] if self.goal in self.places else None

    def planes(self, player):
        runners = [[column == place for column in range(9)] for place in self.places]
        return [runners, [[5 * (row == player)] * 9 for row in range(3)]]
