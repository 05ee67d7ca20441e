"""Finds what a player's view hides, and what gives that away.

Two games are played side by side, which differ in one outcome of chance or one move. If a player
cannot tell them apart when it has to decide, and they end differently, that difference was hidden
from it. If its view is the same, but not its legal moves or its picture, the view leaks.

Planes that only forget what they once showed, such as repetitions, hide nothing.
"""

import contextlib
import dataclasses
import itertools
import random
from collections.abc import Callable, Iterator, Sequence

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.rules.adapter import RulesAdapter
from pypolygames.rules.base import Rules
from pypolygames.rules.hosted import Entry

_MOST_GAMES, _MOST_PLIES = 200, 1000  # in all
_TWINS_A_PLY, _MOST_TWINS_A_GAME = 2, 24
_MOST_TWIN_PLIES = 5000  # after their first
_SHARE_AT_LOADING = 0.25  # of those limits
# Planes that leave out a public die miss it for a move or two; a hidden card, for longer.
_LEAST_BLIND_DECISIONS = 3
_LEAKS_COMPARED = 10  # for the shortest
_PLIES_AROUND, _MOST_MOVES_SHOWN = 3, 4


@dataclasses.dataclass(frozen=True)
class HiddenFact:
    example: str
    # Otherwise the rules show or say that everyone knows it, and the planes merely leave it out.
    is_secret: bool


def is_seen_to_hide(adapter: RulesAdapter) -> bool:
    with contextlib.suppress(UserError):  # the check will explain that
        fact = find_hidden_fact(adapter, random.Random(0), lambda: None, _SHARE_AT_LOADING)
        return fact is not None and fact.is_secret
    return False


def find_hidden_fact(
    adapter: RulesAdapter, rng: random.Random, poll: Callable[[], None], share: float = 1
) -> HiddenFact | None:
    """A secret, if there is any."""
    twins, public = _TwinGames(adapter, rng, poll), None
    for entries, ply, other in twins.forks(share):
        if (fact := twins.hidden_fact(entries, ply, other)) and fact.is_secret:
            return fact
        public = public or fact
    return public


def find_leak(
    adapter: RulesAdapter, rng: random.Random, poll: Callable[[], None], share: float
) -> str | None:
    twins = _TwinGames(adapter, rng, poll)
    leaks = filter(None, itertools.starmap(twins.leak, twins.forks(share)))
    return min(itertools.islice(leaks, _LEAKS_COMPARED), key=len, default=None)


class _TwinGames:
    def __init__(self, adapter: RulesAdapter, rng: random.Random, poll: Callable[[], None]) -> None:
        self._adapter, self._rng, self._poll = adapter, rng, poll
        self._players, self._plies = set(range(adapter.players)), 0

    def forks(self, share: float) -> Iterator[tuple[list[Entry], int, Entry]]:
        """Finished games, each with one of its plies, and where another action there leads."""
        adapter, rng, plies = self._adapter, self._rng, 0
        for _ in range(round(share * _MOST_GAMES)):
            entries, actions = [adapter.start()], list[int]()
            while entries[-1][1] != _core.NOBODY and len(actions) < adapter.max_plies:
                self._poll()
                actions.append(rng.choice(sorted(entries[-1][2])))
                entries.append(adapter.step(entries[-1][0], actions[-1]))
            forks = []
            for ply, action in enumerate(actions if entries[-1][1] == _core.NOBODY else ()):
                others = sorted({*entries[ply][2]} - {action})
                forks += [(ply, own) for own in rng.sample(others, min(len(others), _TWINS_A_PLY))]
            # A deal comes first, and is the likeliest to be hidden.
            first, later = forks[: _MOST_TWINS_A_GAME // 3], forks[_MOST_TWINS_A_GAME // 3 :]
            for ply, other in first + rng.sample(later, min(len(later), _MOST_TWINS_A_GAME)):
                yield entries, ply, adapter.step(entries[ply][0], other)
                if self._plies >= share * _MOST_TWIN_PLIES:
                    return
            if (plies := plies + len(actions)) >= share * _MOST_PLIES:
                return

    def hidden_fact(self, entries: Sequence[Entry], ply: int, twin: Entry) -> HiddenFact | None:
        chooser = entries[ply][1]
        unaware, shown = self._players - {chooser}, set[int]()
        decisions: list[tuple[Entry, Entry]] = []  # of players who are unaware
        is_private = False  # someone could see it, while another decided who could not
        for pair in self._side_by_side(entries, ply, twin):
            own, twin = pair
            if own[1] == _core.NOBODY:
                break
            if unaware:
                shown |= {p for p in self._players - shown if self._looks_different(p, own, twin)}
                unaware -= shown
            if twin[1] != (mover := own[1]):
                unaware.clear()
            elif mover >= 0 and set(own[0].options) != set(twin[0].options):
                unaware.discard(mover)
            if mover in unaware:
                decisions.append((own, twin))
                is_private = is_private or bool(shown)
            if not (unaware or decisions):
                break
        if not decisions or (twin := self._finish(twin))[1] != _core.NOBODY:
            return None
        if list(twin[3]) == list(entries[-1][3]):
            return None

        in_all = sum(entry[1] >= 0 for entry in entries)
        lasts = len(decisions) >= min(_LEAST_BLIND_DECISIONS, in_all)
        own, alike = decisions[0]
        ends = (f"which goes on to end {_returns(last)}" for last in (entries[-1], twin))
        example = f"Player {own[1]} sees the same in these games:" + self._both(own, alike, *ends)
        if chooser == _core.CHANCE and is_private:
            return HiddenFact(example, True)
        # Planes may leave out what everyone knows. A picture of the rules' own is for everyone.
        is_dealt = all(entry[1] == _core.CHANCE for entry in entries[: ply + 1])
        is_drawn = self._picture(own, None) != self._picture(alike, None)
        is_blind_answer = chooser >= 0 and bool(unaware)  # as if both had moved at once
        is_hidden = is_private or is_blind_answer or (is_dealt and lasts)
        # A card laid face down looks just like a public die, so only the rules' word opens it.
        is_said_open = self._adapter.rules.hides_information is False
        return HiddenFact(example, (is_hidden or not is_said_open) and not is_drawn)

    def leak(self, entries: Sequence[Entry], ply: int, twin: Entry) -> str | None:
        unaware, is_private = self._players - {entries[ply][1]}, False
        for own, alike in self._side_by_side(entries, ply, twin):
            if own[1] != alike[1] or not unaware:
                break
            if own[1] == _core.CHANCE:
                continue
            aware = {p for p in self._players if self._looks_different(p, own, alike)}
            unaware, is_private = unaware - aware, is_private or bool(aware)
            for player in sorted(unaware):
                # Planes that are written by hand may leave out what everyone knows.
                if leak := self._given_away(player, own, alike):
                    if is_private or (
                        self._adapter.has_store and self._adapter.presenter.shows_fields
                    ):
                        return leak
                    unaware.discard(player)
        return None

    def _given_away(self, player: int, own: Entry, twin: Entry) -> str | None:
        opening = (
            f"{self._adapter.name} gives a secret away. Player {player} sees the same in these"
        )
        if player == own[1] and (ours := self._names(own)) != (theirs := self._names(twin)):
            only = (sorted(names)[:_MOST_MOVES_SHOWN] for names in (ours - theirs, theirs - ours))
            remarks = (f"where it also has {' '.join(names)}" * bool(names) for names in only)
            return (
                f"{opening} games, but has other legal moves:{self._both(own, twin, *remarks)}\n"
                "Let it try such a move whatever is hidden, and settle the try in play()"
            )
        adapter = self._adapter
        shown: dict[str, Callable[[Entry], object]] = {
            "draw() shows it more": lambda entry: self._picture(entry, player),
            "planes() shows it more": lambda entry: (
                adapter.writes_planes and adapter.planes(entry[0], player).tobytes()
            ),
            "its legal moves come in another order": lambda entry: (
                player == entry[1] and list(entry[0].options)
            ),
        }
        fault = next((fault for fault, of in shown.items() if of(own) != of(twin)), None)
        return fault and f"{opening} games, but {fault}:{self._both(own, twin, '', '')}"

    def _side_by_side(
        self, entries: Sequence[Entry], ply: int, twin: Entry
    ) -> Iterator[tuple[Entry, Entry]]:
        """From the fork on, until either is over. The twin plays the same where it can."""
        replaced = entries[ply + 1][0].taken  # a card that it took early leaves this one for later
        for own, following in itertools.pairwise(entries[ply + 1 :]):
            self._poll()
            yield own, twin
            if twin[1] == _core.NOBODY:
                return
            options = list(twin[0].options) if twin[1] == own[1] else []
            places = [options.index(o) for o in (following[0].taken, replaced) if o in options]
            action = twin[2][places[0]] if places else self._rng.choice(twin[2])
            twin = self._adapter.step(twin[0], action)
            self._plies += 1
        yield entries[-1], twin

    def _both(self, own: Entry, twin: Entry, *remarks: str) -> str:
        """A line for each, with brackets where they differ, and little else."""
        lines = [self._adapter.referee.line(entry[0]) for entry in (own, twin)]
        differing = [ply for ply, (a, b) in enumerate(zip(*lines, strict=True)) if a != b]
        landmarks = [*differing[:2], len(lines[0]) - 1]

        def shortened(line: list[str]) -> Iterator[str]:
            for is_near, plies in itertools.groupby(
                range(len(line)), lambda ply: any(abs(ply - m) <= _PLIES_AROUND for m in landmarks)
            ):
                names = (f"[{line[ply]}]" if ply in differing else line[ply] for ply in plies)
                yield " ".join(names) if is_near else "..."

        rows = zip(lines, remarks, strict=True)
        return "".join(f"\n  {' '.join(shortened(own))}   {text}".rstrip() for own, text in rows)

    def _names(self, entry: Entry) -> set[str]:
        return {self._adapter.action_name(entry[0], index) for index in range(len(entry[2]))}

    def _picture(self, entry: Entry, viewer: int | None) -> object:
        """If it is the rules' own."""
        is_own = type(entry[0].rules).draw is not Rules.draw
        fits = self._adapter.presenter.draws_views == (viewer is not None)
        return self._adapter.board(entry[0], viewer) if is_own and fits else None

    def _looks_different(self, player: int, own: Entry, twin: Entry) -> bool:
        return self._adapter.view(own[0], player) != self._adapter.view(twin[0], player)

    def _finish(self, twin: Entry) -> Entry:
        for _ in range(self._adapter.max_plies):
            if twin[1] == _core.NOBODY:
                break
            self._poll()
            twin = self._adapter.step(twin[0], self._rng.choice(twin[2]))
            self._plies += 1
        return twin


def _returns(entry: Entry) -> str:
    return f"[{', '.join(f'{value:g}' for value in entry[3])}]"
