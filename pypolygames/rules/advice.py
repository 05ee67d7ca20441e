"""What `check_game` tells an author of rules in Python: how they were read, and what would help."""

import collections
import cProfile
import itertools
import pstats
import random
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pypolygames import _core
from pypolygames.rules.adapter import RulesAdapter
from pypolygames.rules.base import Rules
from pypolygames.rules.compiler.building import native_rules
from pypolygames.rules.moves import Kind, Shape
from pypolygames.rules.positions import Position
from pypolygames.rules.symmetry import Poll, further_symmetries
from pypolygames.rules.watchdog import is_ours

MOST_SYMMETRY_GAMES = 8
_TIMED_SECONDS, _MOST_TIMED_MOVES = 0.5, 1500
_MOST_SHOWN = 6
_WORTH_ADVICE = 0.25  # of the time
_ADVICE = {
    "copy": "declared fields are copied at no cost",
    "planes": "declared fields need no planes()",
}


def describe(
    adapter: RulesAdapter, games: int, poll: Poll, *, is_compiled: bool
) -> dict[str, list[str]]:
    """Lines, by their topic."""
    steps = _random_steps(adapter)
    topics = {
        "results": list(_results(adapter, games, poll)),
        "state": [_state(adapter)],
        "hidden": list(_hidden(adapter)),
        "moves": list(_moves(adapter, steps)),
        "symmetries": list(_symmetries(adapter, min(games, MOST_SYMMETRY_GAMES), poll)),
        "time": [*(_compiled_time(adapter) if is_compiled else ()), *_time(adapter, steps)],
    }
    return {topic: lines for topic, lines in topics.items() if lines}


def _random_steps(adapter: RulesAdapter) -> list[tuple[Position, int]]:
    """Each is a position, and the place among its options of the one that was taken."""
    rng, until = random.Random(0), time.monotonic() + _TIMED_SECONDS
    steps: list[tuple[Position, int]] = []
    while not steps or (len(steps) < _MOST_TIMED_MOVES and time.monotonic() < until):
        position, mover, actions, _ = adapter.start()
        for _ in range(min(adapter.max_plies, _MOST_TIMED_MOVES)):
            steps.append((position, index := rng.randrange(len(actions))))
            position, mover, actions, _ = adapter.step(position, actions[index])
            if mover == _core.NOBODY:
                break
    return steps


def _results(adapter: RulesAdapter, games: int, poll: Poll) -> Iterator[str]:
    results, start = collections.Counter[str](), adapter.referee.start()
    for seed in range(games):
        poll()
        returns = adapter.playout(start, seed, adapter.max_plies)
        results[
            f"[{', '.join(f'{own + 0:.2g}' for own in returns)}]" if returns else "cut off"
        ] += 1
    common = [f"{result} in {count}" for result, count in results.most_common(_MOST_SHOWN)]
    yield ", ".join(common) + ", and others" * (len(results) > len(common))


def _state(adapter: RulesAdapter) -> str:
    depth, rows, columns = adapter.shape
    board = f"on a board of {rows} by {columns}" if rows * columns > 1 else "with no board"
    if adapter.writes_planes or not adapter.referee.layout:
        return f"planes() gives {depth * rows * columns:,} numbers, which are read {board}"
    board = board if rows * columns > 1 else "all together, which suits moves that name no cell"
    return f"{', '.join(adapter.referee.layout.fields)}: the network reads them {board}"


def _hidden(adapter: RulesAdapter) -> Iterator[str]:
    if not adapter.hides_information:
        return
    layout, shown = adapter.referee.layout, adapter.presenter
    veiled = {slot for veil in shown.veils for slot in (*veil.slots, *veil.owners)}
    fields = layout.fields.values() if layout else ()
    names = [own.name for own in fields if any(part.at in veiled for part in own.walk())]
    what = ", ".join(names) or "what planes() leaves out"
    yield f"{what}: each player decides from its own view, and from its memory of that"
    if not (names or adapter.rules.hides_information or shown.draws_views):
        yield "the rules do not say so: if all players know it, add it to planes()"
    if type(adapter.rules).draw is not Rules.draw and not shown.draws_views:
        yield "draw() may show too much, so players do not get it: write draw(self, player)"


def _moves(adapter: RulesAdapter, steps: list[tuple[Position, int]]) -> Iterator[str]:
    if not (grammar := adapter.grammar):
        way = "read at their cells" if adapter.policy_planes else "each learnt by itself"
        yield f"the {len(adapter.logits):,} of all_moves, {way}"
        if not adapter.policy_planes and any(isinstance(move, tuple) for move in adapter.logits):
            yield "without all_moves, those that have parts in common would be learnt together"
        return
    examples: dict[Shape, str] = {}
    for position, index in steps:
        if position.mover < 0 or len(examples) == _MOST_SHOWN:
            continue
        if (shape := grammar.parts_of(move := position.options[index]).shape) not in examples:
            parts = [
                "a value" if own is Kind.LABEL else f"a {own}" if own is Kind.CELL else str(own)
                for own in shape.kinds
            ]
            if shape.title and len(fields := getattr(move, "_fields", ())) == len(parts):
                parts = [f"{field}: {part}" for field, part in zip(fields, parts, strict=True)]
            read = f"{shape.title}({', '.join(parts)})" if shape.title else ", ".join(parts)
            examples[shape] = f"{read}, as in {adapter.action_name(position, index)}"
    yield from examples.values()
    if adapter.space.boards and not adapter.policy_planes:
        yield "none names a cell. If a part is one, annotate it as Cell in a named tuple"


def _symmetries(adapter: RulesAdapter, games: int, poll: Poll) -> Iterator[str]:
    if named := adapter.symmetry_names:
        yield f"{', '.join(named)} held"
    if further := further_symmetries(adapter, games, poll):
        yield (
            f"{', '.join(further)} {'also ' * bool(named)}held, in {games} random games. If the "
            f"rules bear that out, learn faster with symmetries = {(*named, *further)!r}"
        )


def _compiled_time(adapter: RulesAdapter) -> Iterator[str]:
    rules, rng, began = native_rules(adapter), random.Random(0), time.perf_counter()
    assert rules
    position: Any = None
    for plies in itertools.count(1):
        goes_on = isinstance(position, _core.CompiledPosition) and position.choices > 0
        position = (
            rules.step(position, rng.randrange(position.choices))
            if goes_on
            else rules.step(None, 0)
        )
        if (seconds := time.perf_counter() - began) > _TIMED_SECONDS / 2:
            yield f"compiled, a move takes {seconds / plies * 1e6:,.1f} microseconds"
            return


def _time(adapter: RulesAdapter, steps: list[tuple[Position, int]]) -> Iterator[str]:
    seconds = collections.Counter[str]()

    def timed(method: str, call: Callable[[], Any]) -> Any:
        began, given = time.perf_counter(), call()
        seconds[method] += time.perf_counter() - began  # type: ignore[assignment]
        return given

    def simulate(position: Position, index: int) -> None:
        if position.pending:
            return
        rules = timed("copy", position.rules.copy)
        if position.mover >= 0:
            timed("legal_moves", lambda: list(rules.legal_moves()))
            if adapter.writes_planes:
                timed("planes", lambda: rules.planes(position.mover))
        timed("result", rules.result)
        timed("play", lambda: rules.play(position.options[index]))

    for step in steps:
        with adapter.referee.blaming(step[0]):
            simulate(*step)
    total = sum(seconds.values())
    each = total / max(sum(position.mover >= 0 for position, _ in steps), 1)
    shares = ", ".join(f"{name} {own / total:.0%}" for name, own in seconds.most_common())
    yield f"in the interpreter a move takes {each * 1e6:,.0f} microseconds: {shares}"
    for method, advice in _ADVICE.items():
        if seconds[method] > _WORTH_ADVICE * total and not adapter.has_store:
            yield advice
    with cProfile.Profile() as profile:
        for step in steps[:: len(steps) // 200 + 1]:
            simulate(*step)
    yield from _costliest_helper(profile, set(seconds))


def _costliest_helper(profile: cProfile.Profile, methods: set[str]) -> Iterator[str]:
    stats = pstats.Stats(profile).stats  # type: ignore[attr-defined]
    files = {file for file, _, name in stats if name in methods and not is_ours(file)}
    total = sum(own[2] for own in stats.values())
    helpers = [
        (own[3], name, Path(file).name, line)
        for (file, line, name), own in stats.items()
        if file in files and name.isidentifier() and name not in methods
    ]
    costly = sorted(own for own in helpers if own[0] > _WORTH_ADVICE * total)
    for seconds, name, file, line in costly[::-1][:3]:
        yield f"about {seconds / total:.0%} is within {name}(), at line {line} of {file}"
