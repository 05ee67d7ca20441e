"""Can't Stop (Sid Sackson), for 2 to 4. Roll four dice, pair them, and climb three columns."""

import itertools
from collections import Counter

import pypolygames

TOP = {column: 13 - 2 * abs(7 - column) for column in range(2, 13)}
ROLLS = {
    dice: count / 6**4
    for dice, count in Counter(
        tuple(sorted(d)) for d in itertools.product(range(1, 7), repeat=4)
    ).items()
}


class CantStop(pypolygames.Rules):
    all_moves = (
        ["roll", "stop"] + [(a,) for a in TOP] + [(a, b) for a in TOP for b in TOP if a <= b]
    )

    def __init__(self, players=3, columns=3):
        self.players, self.columns = players, columns
        self.camps = [dict.fromkeys(TOP, 0) for _ in range(players)]
        self.claimed = {}  # column: player
        self.runners = {}  # column: step
        self.phase = "dice"
        self.dice = None

    def chances(self):
        return ROLLS if self.phase == "dice" else None

    def can_climb(self, column, runners):
        if column in self.claimed:
            return False
        return runners[column] < TOP[column] if column in runners else len(runners) < 3

    def climb(self, column, runners):
        runners[column] = runners.get(column, self.camps[self.player][column]) + 1

    def options(self):
        a, b, c, d = self.dice
        found = set()
        for pair in (a + b, c + d), (a + c, b + d), (a + d, b + c):
            for first, second in pair, pair[::-1]:
                runners, used = dict(self.runners), []
                for column in first, second:
                    if self.can_climb(column, runners):
                        self.climb(column, runners)
                        used.append(column)
                if used:
                    found.add(tuple(sorted(used)))
        return sorted(found)

    def legal_moves(self):
        return self.options() if self.phase == "pair" else ["roll", "stop"]

    def end_turn(self):
        self.runners, self.phase = {}, "dice"
        self.player = (self.player + 1) % self.players

    def play(self, move):
        if self.phase == "dice":
            self.dice, self.phase = move, "pair"
            if not self.options():
                self.end_turn()  # bust
        elif self.phase == "pair":
            for column in move:
                self.climb(column, self.runners)
            self.phase = "decide"
        elif move == "roll":
            self.phase = "dice"
        else:
            for column, step in self.runners.items():
                self.camps[self.player][column] = step
                if step == TOP[column]:
                    self.claimed[column] = self.player
            self.end_turn()

    def result(self):
        counts = Counter(self.claimed.values())
        for player, count in counts.items():
            if count >= self.columns:
                return [1 if p == player else -1 for p in range(self.players)]
        return None

    def planes(self, player):
        order = [(player + i) % self.players for i in range(self.players)]
        seen = [self.camps[p][c] / TOP[c] for p in order for c in TOP]
        seen += [self.runners.get(c, 0) / TOP[c] for c in TOP]
        seen += [c in self.claimed for c in TOP]
        seen += [self.phase == "pair"] + [d / 6 for d in (self.dice or (0, 0, 0, 0))]
        return seen

    def draw(self):
        lines = [
            "column  " + "".join(f"{c:>4}" for c in TOP),
            "top     " + "".join(f"{TOP[c]:>4}" for c in TOP),
        ]
        for p, camp in enumerate(self.camps):
            lines.append(f"player {p}" + "".join(f"{camp[c] or '.':>4}" for c in TOP))
        lines.append("runners " + "".join(f"{self.runners.get(c, '.'):>4}" for c in TOP))
        return "\n".join([*lines, f"dice {self.dice}"])
