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

    def known_plies(self, state: _core.State, seat: int, first: int = 0) -> list[tuple[int, str]]:
        """Each with its mover. Unknown outcomes are left out, as even their number may tell."""
        line, movers, names = _core.State(self._game, state.start), [], state.moves()
        for move in names:
            movers.append(line.player)
            line.play(move)
        if self._game.hides_information:
            names = self._onlooker(seat).names(state)
        plies = [*zip(movers, names, strict=True)][first:]
        return [(mover, name or UNKNOWN) for mover, name in plies if name or mover >= 0]

    def news(self, state: _core.State, seat: int) -> Iterator[tuple[int, str]]:
        """Since it was last told: each mover, with its move or with chance's outcomes in a row."""
        plies = self.known_plies(state, seat, self._told[seat])
        if self._game.hides_information:
            self._told[seat] = len(state.moves())
        else:  # all share the screen
            self.skip_to(state)
        for mover, run in itertools.groupby(plies, lambda ply: ply[0]):
            names = ["something unseen" if name == UNKNOWN else name for _, name in run]
            yield from ((mover, own) for own in ([" ".join(names)] if mover < 0 else names))

    def skip_to(self, state: _core.State) -> None:
        self._told = [len(state.moves())] * len(self._told)
