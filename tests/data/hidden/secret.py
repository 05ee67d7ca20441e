import pypolygames


class Secret(pypolygames.Rules):
    """The first player guesses a card that only the second sees."""

    hides_information = True
    all_moves, card, guess = ("one", "two"), None, None

    def chances(self):
        return None if self.card else {1: 0.5, 2: 0.5}

    def legal_moves(self):
        return self.all_moves

    def play(self, move):
        if self.card:
            self.guess = 1 + self.all_moves.index(move)
        else:
            self.card = move

    def result(self):
        return self.guess and ([1, -1] if self.guess == self.card else [-1, 1])

    def planes(self, player):
        return [player == 1 and self.card == card for card in (1, 2)]
