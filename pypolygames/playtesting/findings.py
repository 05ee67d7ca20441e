"""What a playtest shows, in plain sentences that claim no more than its intervals allow."""

import statistics
from collections.abc import Iterator

from pypolygames.games.layout import seat_names
from pypolygames.playtesting.doubts import LEAST_DISTINCT_GAMES, is_trusted, warnings
from pypolygames.playtesting.fairness import NEARLY_ALWAYS, describe_balance
from pypolygames.playtesting.games import VALUE_MARGIN
from pypolygames.playtesting.openings import pie_rule
from pypolygames.playtesting.playtest import Playtest
from pypolygames.playtesting.wording import elo, listed, percent, sentence

FLAT_WITHIN_ELO = 75


def findings(test: Playtest) -> list[str]:
    parts = [_endings, _depth, *[_openings, _drama, _usage] * is_trusted(test)]
    if test.luck:
        parts = [_endings, _luck, *[_usage] * is_trusted(test)]
    first, *rest = [*describe_balance(test.levels), *(t for part in parts for t in part(test))]
    is_doubtful = bool(warnings(test)) and test.best.solution is None
    return list(map(sentence, ["with this player, " * is_doubtful + first, *rest]))


def _endings(test: Playtest) -> Iterator[str]:
    best, lengths = test.best, test.best.lengths
    choices = [decision.choices for trace in best.games for decision in trace.decisions]
    yield (
        f"a game takes {statistics.fmean(lengths):.0f} moves on average ({min(lengths)} to "
        f"{max(lengths)}), with {statistics.fmean(choices or [0]):.0f} to choose from at each."
    )
    if points := best.mean_points:
        seats = zip(seat_names(test.game), points, strict=True)
        yield f"the mean points are {listed(f'{own:.1f} for {seat}' for seat, own in seats)}."
    if len(margins := sorted(best.margins)) > 1:
        low, middle, high = (margins[int(share * len(margins))] for share in (0.1, 0.5, 0.9))
        yield f"the typical margin is {middle:g}; four in five lie from {low:g} to {high:g}."
    if 0 < best.draws < NEARLY_ALWAYS:
        yield f"{best.draws:.1%} of the games are drawn."
    if best.cut_off:
        yield (
            f"{best.cut_off:.1%} of the games did not end: they were cut off at "
            f"{test.game.max_plies:,} plies, and count as a half for all."
        )


def _depth(test: Playtest) -> Iterator[str]:
    depth, most = test.depth, test.best.simulations
    if (over_random := depth.elos[most]).low > 0:
        yield f"skill matters: {most:,} simulations are {elo(over_random)} above random play."
        if depth.last_gain.low > 0:
            yield f"there is more to find: the last two doublings gain {elo(depth.last_gain)}."
        elif depth.last_gain.high >= 0:
            yield f"the last two doublings of the search show no gain: {elo(depth.last_gain)}."
    elif max(own.low for own in depth.elos.values()) > 0:
        yield "skill seems to matter, but this player's search does not show how much."
    elif over_random.high < FLAT_WITHIN_ELO:
        cause = "luck decides the games" if test.best.has_chance else "the moves do not matter"
        yield (
            f"no depth was found: the search is {elo(over_random)} against random play. Either "
            f"{cause}, or this player has not found what does."
        )
    else:
        yield f"it is not clear whether skill matters: {elo(over_random)} against random play."


def _luck(test: Playtest) -> Iterator[str]:
    assert test.luck
    lead, share = test.luck.lead, test.luck.share
    gain = f"{lead.value:+.2f} a game ({lead.low:+.2f} to {lead.high:+.2f})"
    if games := test.luck.games_to_show:
        yield (
            f"skill matters: the trained player's return leads random play's by {gain}. Over "
            f"{games:,} game{'s' * (games > 1)} it comes out ahead 19 times in 20."
        )
    else:
        yield f"no skill was found: against random play, the trained player's lead is {gain}."
    if not test.best.has_chance:
        yield "there is no luck of the deal: results vary by the players' own choices alone."
    elif share:
        yield (
            f"between equal players, the luck of the deal explains {percent(share)} of the "
            "variance of the results, and their own choices the rest."
        )


def _openings(test: Playtest) -> Iterator[str]:
    values = test.first_moves
    if len(values) < 2:
        return
    by_score: dict[str, list[str]] = {}
    for move, score in test.first_move_scores.items():
        by_score.setdefault(f"{score:.0%}", []).append(move)
    scores = list(by_score)
    best, worst = scores[0], scores[-1]
    if max(values.values()) - min(values.values()) < VALUE_MARGIN:
        yield f"the search rates all first moves alike, at a score of about {best}."
    else:
        yield (
            f"of the first moves, the search rates {listed(sorted(by_score[best]))} the best, at "
            f"{best}, and {listed(sorted(by_score[worst]))} the worst, at {worst}."
        )
    first = next(iter(test.best.scores.values()))
    if (pie := pie_rule(test.game, values)) and first.low > 0.5:
        yield f"with a pie rule the first player would play {pie.move}, for {pie.score:.0%}."


def _drama(test: Playtest) -> Iterator[str]:
    if drama := test.drama:
        share = statistics.median(drama.decided_at)
        when = f"{share:.0%} of the way through" if share else "from the first move"
        yield (
            f"by the search's estimates, the lead changes {drama.lead_changes:.1f} times a game, "
            f"{drama.comebacks:.0%} of the wins are comebacks, and a typical one is safe {when}."
        )


def _usage(test: Playtest) -> Iterator[str]:
    usage = test.usage
    cells = [name for name, share in usage.cells.items() if not share]
    if cells and test.best.distinct_games >= LEAST_DISTINCT_GAMES:
        yield f"good play never used {len(cells)} of the {len(usage.cells)} cells: {listed(cells)}."
    if moves := [move for move in usage.unused_moves if move not in usage.cells]:
        yield f"it never played {len(moves)} of the {usage.moves} common moves: {listed(moves)}."
