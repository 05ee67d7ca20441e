"""`itertools`."""

import itertools
from collections.abc import Iterator
from typing import Any

from pypolygames.rules.compiler.library.registry import NO_VALUE, members_of, stands_for


@stands_for(itertools.chain)
def _chain(*sources: Any) -> Iterator[Any]:
    return (own for source in sources for own in source)


@members_of(itertools.chain)
class _Chain:
    @staticmethod
    def from_iterable(sources: Any) -> Iterator[Any]:
        return (own for source in sources for own in source)


@stands_for(itertools.product)
def _product(*sources: Any, repeat: int = 1) -> Iterator[Any]:
    return _rows_of([tuple(own) for own in sources] * repeat)


def _rows_of(pools: list[Any]) -> Iterator[Any]:
    places, row = [0] * len(pools), [own[0] for own in pools if own]
    while len(row) == len(pools):
        yield tuple(row)
        for i in range(len(pools) - 1, -1, -1):
            places[i] = (places[i] + 1) % len(pools[i])
            row[i] = pools[i][places[i]]
            if places[i]:
                break
        else:
            return


def _selections(pool: Any, size: int, chosen: Any, start: int, step: int) -> Iterator[Any]:
    if size < 0:
        raise ValueError
    if not size:
        yield chosen
    for place in range(start, len(pool) - (size - 1) * step if size else 0):
        yield from _selections(pool, size - 1, (*chosen, pool[place]), place + step, step)


@stands_for(itertools.combinations)
def _combinations(iterable: Any, r: int) -> Iterator[Any]:
    return _selections(tuple(iterable), r, (), 0, 1)


@stands_for(itertools.combinations_with_replacement)
def _multisets(iterable: Any, r: int) -> Iterator[Any]:
    return _selections(tuple(iterable), r, (), 0, 0)


@stands_for(itertools.permutations)
def _permutations(iterable: Any, r: int | None = None) -> Iterator[Any]:
    return _orders(pool := list(iterable), len(pool) if r is None else r, ())


def _orders(pool: list[Any], size: int, chosen: Any) -> Iterator[Any]:
    if size < 0:
        raise ValueError
    if not size:
        yield chosen
    for place in range(len(pool) if size else 0):
        yield from _orders(pool[:place] + pool[place + 1 :], size - 1, (*chosen, pool[place]))


@stands_for(itertools.count)
def _count(start: Any = 0, step: Any = 1) -> Iterator[Any]:
    while True:
        yield start + 0
        start += step


@stands_for(itertools.cycle)
def _cycle(items: Any) -> Iterator[Any]:
    seen = []
    for own in items:
        seen.append(own)
        yield own
    while seen:
        yield from seen


@stands_for(itertools.repeat)
def _repeat(item: Any, times: int | None = None) -> Iterator[Any]:
    return (item for _ in (itertools.count() if times is None else range(times)))


@stands_for(itertools.islice)
def _islice(items: Any, start: Any, stop: Any = NO_VALUE, step: Any = None) -> Iterator[Any]:
    start, stop = (0, start) if stop is NO_VALUE else (start or 0, stop)
    if min(start, stop or 0) < 0 or (step is not None and step < 1):
        raise ValueError
    numbered = zip(itertools.count() if stop is None else range(max(start, stop)), items)  # noqa: B905
    return (own for place, own in numbered if place >= start and (place - start) % (step or 1) == 0)


@stands_for(itertools.takewhile)
def _take_while(holds: Any, items: Any) -> Iterator[Any]:
    for own in items:
        if not holds(own):
            return
        yield own


@stands_for(itertools.dropwhile)
def _drop_while(holds: Any, items: Any) -> Iterator[Any]:
    has_begun = False
    for own in items:
        if has_begun := has_begun or not holds(own):
            yield own


@stands_for(itertools.filterfalse)
def _filter_false(holds: Any, items: Any) -> Iterator[Any]:
    return (own for own in items if not (own if holds is None else holds(own)))


@stands_for(itertools.compress)
def _compress(items: Any, marks: Any) -> Iterator[Any]:
    return (own for own, mark in zip(items, marks, strict=False) if mark)


@stands_for(itertools.starmap)
def _starmap(function: Any, rows: Any) -> Iterator[Any]:
    return (function(*row) for row in rows)


@stands_for(itertools.pairwise)
def _pairwise(items: Any) -> Iterator[Any]:
    before = NO_VALUE
    for own in items:
        if before is not NO_VALUE:
            yield before, own
        before = own


@stands_for(itertools.accumulate)
def _accumulate(items: Any, func: Any = None, *, initial: Any = None) -> Iterator[Any]:
    total = NO_VALUE if initial is None else initial
    if initial is not None:
        yield initial
    for own in items:
        total = own if total is NO_VALUE else total + own if func is None else func(total, own)
        yield total


@stands_for(itertools.zip_longest)
def _zip_longest(*sources: Any, fillvalue: Any = None) -> Iterator[Any]:
    iterators = [iter(own) for own in sources]
    ended = [None]
    while True:
        row = [next(own, ended) for own in iterators]
        if all(own is ended for own in row):
            return
        yield tuple(fillvalue if own is ended else own for own in row)


@stands_for(itertools.groupby)
def _group_by(items: Any, key: Any = None) -> Iterator[Any]:
    keyed = ((own if key is None else key(own), own) for own in items)
    ahead, groups = next(keyed, None), 0

    def group(mark: Any, number: int) -> Iterator[Any]:
        nonlocal ahead
        while number == groups and ahead and ahead[0] == mark:
            own, ahead = ahead[1], next(keyed, None)
            yield own

    while ahead:
        mark = ahead[0]
        yield mark, group(mark, groups)
        groups += 1
        while ahead and ahead[0] == mark:
            ahead = next(keyed, None)
