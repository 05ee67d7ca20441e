"""Finds facts that a player's planes hide, and on which the result depends.

A search copies the whole position, so with such facts it cheats. Two games are played side by side,
which differ in one outcome of chance or one move. If a player cannot tell them apart when it has to
decide, and they end differently, that difference was hidden from it.

Planes that only forget what they once showed, such as repetitions, hide nothing.
"""

import dataclasses
import random
import textwrap
from collections.abc import Callable, Sequence

from pypolygames import _core
from pypolygames.rules.adapter import RulesAdapter
from pypolygames.rules.base import Rules
from pypolygames.rules.hosted import Entry

_MOST_GAMES, _MOST_PLIES = 200, 1000  # in all
_TWINS_A_PLY = 2
_MOST_TWIN_PLIES = 5000  # after their first
# Planes that leave out a public die miss it for a move or two; a hidden card, for longer.
_LEAST_BLIND_DECISIONS = 3


@dataclasses.dataclass(frozen=True)
class HiddenFact:
    example: str
    # Otherwise it may be one that everyone knows, and that the planes merely leave out.
    is_certain: bool


def find_hidden_fact(
    adapter: RulesAdapter, rng: random.Random, poll: Callable[[], None]
) -> HiddenFact | None:
    """One that is certain, if there is any."""
    comparison, doubtful, plies = _TwinGames(adapter, rng, poll), None, 0
    for _ in range(_MOST_GAMES):
        entries, actions = [adapter.start()], list[int]()
        while entries[-1][1] != _core.NOBODY and len(actions) < adapter.max_plies:
            poll()
            actions.append(rng.choice(entries[-1][2]))
            entries.append(adapter.step(entries[-1][0], actions[-1]))
        for ply, action in enumerate(actions if entries[-1][1] == _core.NOBODY else ()):
            others = [other for other in entries[ply][2] if other != action]
            for other in rng.sample(others, min(len(others), _TWINS_A_PLY)):
                fact = comparison.compare(entries, actions, ply, other)
                if fact and fact.is_certain:
                    return fact
                doubtful = doubtful or fact
                if comparison.plies >= _MOST_TWIN_PLIES:
                    return doubtful
        plies += len(actions)
        if plies >= _MOST_PLIES:
            break
    return doubtful


class _TwinGames:
    def __init__(self, adapter: RulesAdapter, rng: random.Random, poll: Callable[[], None]) -> None:
        self._adapter, self._rng, self._poll = adapter, rng, poll
        self.plies = 0

    def compare(
        self, entries: Sequence[Entry], actions: Sequence[int], ply: int, other: int
    ) -> HiddenFact | None:
        """A finished game, with its twin that has the `other` action at that ply."""
        chooser, players = entries[ply][1], set(range(self._adapter.players))
        twin = self._adapter.step(entries[ply][0], other)
        unaware, shown = players - {chooser}, set[int]()
        decisions: list[tuple[Entry, Entry]] = []  # of players who are unaware
        is_private = False  # someone could see it, while another decided who could not
        for later in range(ply + 1, len(actions)):
            self._poll()
            own, mover = entries[later], entries[later][1]
            if unaware:
                shown |= {p for p in players - shown if self._planes_differ(p, own, twin)}
                unaware -= shown
            if twin[1] != mover:
                unaware.clear()
            elif mover >= 0 and set(own[0].options) != set(twin[0].options):
                unaware.discard(mover)
            if mover in unaware:
                decisions.append((own, twin))
                is_private = is_private or bool(shown)
            if twin[1] == _core.NOBODY or not (unaware or decisions):
                break
            twin = self._follow(twin, own, actions[later], entries[later + 1])
        if not decisions or (twin := self._finish(twin))[1] != _core.NOBODY:
            return None
        if list(twin[3]) == list(entries[-1][3]):
            return None

        in_all = sum(entry[1] >= 0 for entry in entries)
        lasts = len(decisions) >= min(_LEAST_BLIND_DECISIONS, in_all)
        (own, alike), where = decisions[0], self._where
        example = (
            f"player {own[1]} has the same planes and moves {where(own)} as {where(alike)}, yet "
            f"the result is {_returns(entries[-1])} {where(entries[-1])}, and {_returns(twin)} "
            f"{where(twin)}"
        )
        if chooser == _core.CHANCE and is_private:
            return HiddenFact(example, True)
        # Planes may leave out what everyone knows. A picture of the rules' own is for everyone.
        is_dealt = all(entry[1] == _core.CHANCE for entry in entries[: ply + 1])
        is_drawn = self._picture(own) != self._picture(alike)
        is_blind_answer = chooser >= 0 and bool(unaware)  # as if both had moved at once
        is_hidden = is_private or is_blind_answer or (is_dealt and lasts)
        return HiddenFact(example, is_hidden and not is_drawn)

    def _picture(self, entry: Entry) -> object:
        has_own = type(entry[0].rules).draw is not Rules.draw
        return self._adapter.board(entry[0]) if has_own else None

    def _planes_differ(self, player: int, own: Entry, twin: Entry) -> bool:
        planes = self._adapter.planes
        return planes(own[0], player).tobytes() != planes(twin[0], player).tobytes()

    def _follow(self, twin: Entry, own: Entry, action: int, following: Entry) -> Entry:
        """The same move or outcome if the twin has it, and otherwise any."""
        if self._is_numbered_afresh(own) and twin[1] == own[1]:
            outcomes, outcome = list(twin[0].options), following[0].taken
            action = outcomes.index(outcome) if outcome in outcomes else -1
        if action not in twin[2]:
            action = self._rng.choice(twin[2])
        self.plies += 1
        return self._adapter.step(twin[0], action)

    def _is_numbered_afresh(self, entry: Entry) -> bool:
        return entry[1] == _core.CHANCE or not self._adapter.lists_moves

    def _where(self, entry: Entry) -> str:
        return textwrap.shorten(self._adapter.referee.where(entry[0]), 300)

    def _finish(self, twin: Entry) -> Entry:
        for _ in range(self._adapter.max_plies):
            if twin[1] == _core.NOBODY:
                break
            self._poll()
            twin = self._adapter.step(twin[0], self._rng.choice(twin[2]))
            self.plies += 1
        return twin


def _returns(entry: Entry) -> str:
    return f"[{', '.join(f'{value:g}' for value in entry[3])}]"
