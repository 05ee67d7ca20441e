"""Figures and lists, as they stand in a playtest's sentences."""

from collections.abc import Iterable

from pypolygames.evaluation.tally import Estimate

_MOST_NAMED = 8


def percent(score: Estimate) -> str:
    value, low, high = (f"{share:.0%}" for share in (score.value, score.low, score.high))
    return value if low == high else f"{value} ({low} to {high})"


def elo(gain: Estimate) -> str:
    return f"{gain.value:+.0f} Elo ({gain.low:+.0f} to {gain.high:+.0f})"


def listed(names: Iterable[str]) -> str:
    *others, last = names
    if len(others) >= _MOST_NAMED:
        others, last = others[:_MOST_NAMED], "more"
    return f"{', '.join(others)} and {last}" if others else last


def sentence(text: str) -> str:
    return text[0].upper() + text[1:]
