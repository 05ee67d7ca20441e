"""The matches that a run has played to rate its networks, and what they show together."""

import contextlib
import json
import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import astuple
from typing import NamedTuple

import numpy as np

from pypolygames.checkpoint.folder import MATCHES_FORMAT_VERSION, RunFolder
from pypolygames.evaluation.ratings import fit_leads
from pypolygames.evaluation.tally import Estimate, ScoreTally

SIMULATIONS = 32  # the networks', and the first baseline's, which is rated 0
RECENT_SHARE = 0.25  # of the training time, from which on the gain of a doubling is measured


class Network(NamedTuple):
    epoch: int
    seconds: float  # of training


class Baseline(NamedTuple):
    simulations: int  # of pure MCTS


class Match(NamedTuple):
    network: Network
    opponent: Network | Baseline
    tally: ScoreTally


def append_match(folder: RunFolder, match: Match) -> None:
    row = match.network._asdict() | {"opponent": match.opponent._asdict()} | match.tally.stored()
    with folder.matches.open("a") as file:
        print(json.dumps(row | {"format_version": MATCHES_FORMAT_VERSION}), file=file)


def read_matches(folder: RunFolder) -> list[Match]:
    """Lines that are damaged are passed over. An epoch that was saved twice is one network."""
    matches, networks = [], dict[int, Network]()

    def network(row: Mapping[str, float]) -> Network:
        if not 0 <= row["seconds"] < math.inf:
            raise ValueError
        return networks.setdefault(int(row["epoch"]), Network(int(row["epoch"]), row["seconds"]))

    for row in folder.rows(folder.matches):
        with contextlib.suppress(ValueError, TypeError, LookupError, ArithmeticError):
            other = row["opponent"]
            opponent = network(other) if "epoch" in other else Baseline(int(other["simulations"]))
            matches.append(Match(network(row), opponent, ScoreTally.from_stored(row)))
    return matches


def ratings_of(matches: Sequence[Match]) -> dict[Network | Baseline, Estimate]:
    """Above the weakest baseline, of all who are linked to it by games.

    Each interval is of the difference from the newest network, as a baseline that has lost every
    game would make them all boundless.
    """
    if not (baselines := [own.opponent for own in matches if isinstance(own.opponent, Baseline)]):
        return {}
    linked = _linked(matches, weakest := min(baselines))
    newest = max(own.network for own in linked)
    found = _fit(linked, {own: {own: 1.0} for own in _players(linked) - {newest}})
    found[newest], zero = Estimate(0, 0, 0), found[weakest].value
    return {own: Estimate(*(x - zero for x in astuple(found[own]))) for own in _players(linked)}


def lead_over_mcts(
    matches: Sequence[Match], ratings: Mapping[Network | Baseline, Estimate]
) -> tuple[Baseline, Estimate] | None:
    """The newest network's, over the strongest baseline that has had a fair match."""
    played = [
        (m.opponent, m)
        for m in matches
        if isinstance(m.opponent, Baseline) and m.network in ratings
    ]
    if not played:
        return None
    baseline, match = max(
        played, key=lambda own: (min(own[1].tally.openings, 4), own[0], own[1].network)
    )
    then, own = match.tally.elo(), ratings[match.network]
    newest = max(player for player in ratings if isinstance(player, Network))
    lead, reach = then.value + ratings[newest].value - own.value, own.high - own.value
    below, above = (math.hypot(bound - then.value, reach) for bound in (then.low, then.high))
    return baseline, Estimate(lead, lead - below, lead + above)


def gain_of_a_doubling(matches: Sequence[Match]) -> Estimate | None:
    """The Elo of the run's recent networks is fitted as a line in the logarithm of their time."""
    if not matches:
        return None
    newest = max(own.network for own in matches)
    matches = _linked(matches, newest)
    # A best network that has stood for long is evidence too, as is the only one before.
    earlier = [own for own in _players(matches) if isinstance(own, Network) and own != newest]
    met = [own.opponent for own in matches if own.network == newest]
    begins = [own.seconds for own in [*met, *sorted(earlier)[-1:]] if own in earlier]
    since = min([RECENT_SHARE * newest.seconds, *filter(None, begins)])
    recent = [own for own in earlier if 0 < since <= own.seconds < newest.seconds]
    if not recent:
        return None
    terms: dict[Hashable, Mapping[Hashable, float]] = {
        own: {own: 1.0} for own in _players(matches) - {newest}
    }
    terms |= {own: {"gain": math.log2(own.seconds / newest.seconds)} for own in recent}
    return _fit(matches, terms)["gain"]


def _players(matches: Sequence[Match]) -> set[Network | Baseline]:
    return {player for own in matches for player in (own.network, own.opponent)}


def _linked(matches: Sequence[Match], player: Network | Baseline) -> list[Match]:
    reached, linked = {player}, list[Match]()
    while len(more := [m for m in matches if reached & {m.network, m.opponent}]) > len(linked):
        linked, reached = more, _players(more)
    return linked


def _fit(
    matches: Sequence[Match], terms: Mapping[Hashable, Mapping[Hashable, float]]
) -> dict[Hashable, Estimate]:
    """A player's Elo is the sum of its terms, each a factor of an unknown; 0 if it has none."""
    unknowns = list({name for own in terms.values() for name in own})
    columns = {name: i for i, name in enumerate(unknowns)}
    signs = np.zeros((len(matches), len(unknowns)))
    for row, match in zip(signs, matches, strict=True):
        for player, sign in (match.network, 1), (match.opponent, -1):
            for name, factor in terms.get(player, {}).items():
                row[columns[name]] += sign * factor
    return dict(zip(unknowns, fit_leads(signs, [own.tally for own in matches]), strict=True))
