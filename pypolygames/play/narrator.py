"""Tells each seat the moves of a game, as far as it can know them."""

import functools
import itertools
from collections.abc import Iterator

from pypolygames import _core

UNKNOWN = "?"


class Narrator:
    def __init__(self, game: _core.Game) -> None:
        self._game, self._told = game, [0] * game.players  # plies, by seat
        self._onlooker = functools.cache(functools.partial(_core.Onlooker, game))

    def known_moves(self, state: _core.State, seat: int) -> list[str]:
        if not self._game.hides_information:
            return state.moves()
        return [name or UNKNOWN for name in self._onlooker(seat).names(state)]

    def news(self, state: _core.State, seat: int) -> Iterator[tuple[int, str]]:
        """Since it was last told: each mover, with its move or with chance's outcomes in a row."""
        line, movers = _core.State(self._game, state.start), []
        for move in state.moves():
            movers.append(line.player)
            line.play(move)
        plies = [*zip(movers, self.known_moves(state, seat), strict=True)][self._told[seat] :]
        if self._game.hides_information:
            self._told[seat] = len(movers)
        else:  # all share the screen
            self._told = [len(movers)] * len(self._told)
        for mover, run in itertools.groupby(plies, lambda ply: ply[0]):
            names = ["something unseen" if name == UNKNOWN else name for _, name in run]
            if mover == _core.CHANCE:
                yield mover, " ".join(_without_repeats(names, "something unseen"))
            else:
                yield from ((mover, name) for name in names)

    def skip_to(self, state: _core.State) -> None:
        self._told = [len(state.moves())] * len(self._told)


def _without_repeats(names: list[str], filler: str) -> list[str]:
    pairs = itertools.pairwise(["", *names])
    return [name for before, name in pairs if not before == name == filler]
