"""Simulated players, whose Elo is known."""

import itertools
import math
import random
import statistics

import pytest

from pypolygames.evaluation import ratings
from pypolygames.evaluation.tally import ScoreTally, to_score


def simulate(rng, lead, openings, *, draws=0.2, bias=0.3):
    """Each opening favours one seat, and is played from both. The mean score is `lead`'s."""
    tally, score = ScoreTally(), to_score(lead)
    for _ in range(openings):
        tilt = rng.uniform(-1, 1) * min(bias, score, 1 - score)
        scores = []
        for expected in score + tilt, score - tilt:
            drawn = min(draws, 2 * expected, 2 - 2 * expected)
            roll = rng.random()
            scores.append(0.5 if roll < drawn else float(roll < expected + drawn / 2))
        tally.add_opening(scores)
    return tally


@pytest.mark.parametrize(
    ("lead", "draws", "bias"), [(0, 0, 0), (0, 0, 0.5), (100, 0.5, 0.2), (-250, 0.1, 0.1)]
)
def test_a_match_interval_covers_the_truth_95_times_in_100(lead, draws, bias):
    rng = random.Random(1)
    found = [simulate(rng, lead, 50, draws=draws, bias=bias).elo() for _ in range(3000)]
    assert 0.93 <= statistics.fmean(elo.low <= lead <= elo.high for elo in found) <= 0.97
    assert statistics.fmean(elo.value for elo in found) == pytest.approx(lead, abs=5)


@pytest.mark.parametrize("gauntlet", [False, True])
def test_a_tournament_recovers_ratings_with_honest_intervals(gauntlet):
    truth = {"a": 200, "b": 350, "c": 120, "d": -60, "anchor": 0}
    pairs = [pair for pair in itertools.combinations(truth, 2) if not gauntlet or pair[0] == "a"]
    rng = random.Random(2)
    fits = [
        ratings.fit_ratings(
            {(a, b): simulate(rng, truth[a] - truth[b], 50) for a, b in pairs}, "anchor"
        )
        for _ in range(1000)
    ]
    for name in "abcd":
        found = [fit[name] for fit in fits]
        assert 0.93 <= statistics.fmean(e.low <= truth[name] <= e.high for e in found) <= 0.97
        assert statistics.fmean(elo.value for elo in found) == pytest.approx(truth[name], abs=6)


@pytest.mark.parametrize(("seeds", "spread"), [(1, 0), (2, 150), (3, 0), (3, 150), (5, 150)])
def test_an_arms_interval_covers_the_spread_between_seeds(seeds, spread):
    rng, found = random.Random(5), []
    for _ in range(600):
        truth = {f"{arm} {s}": rng.gauss(arm, spread) for arm in (0, 80) for s in range(seeds)}
        pairs = itertools.combinations(truth, 2)
        tallies = {(a, b): simulate(rng, truth[a] - truth[b], 60 // seeds) for a, b in pairs}
        fitted = list(map(ratings.fit_ratings(tallies, "0 0").get, truth))
        found.append(ratings.lead(fitted[seeds:], fitted[:seeds]))
    # With no spread, the floor on the variance makes the interval wider than it need be.
    most = 1 if seeds > 1 and not spread else 0.98
    assert 0.92 <= statistics.fmean(lead.low <= 80 <= lead.high for lead in found) <= most
    assert statistics.fmean(lead.value for lead in found) == pytest.approx(80, abs=15)


def test_lopsided_openings_narrow_the_interval():
    paired, independent = ScoreTally(), ScoreTally()
    for opening in range(50):
        paired.add_opening([1, 0])
        independent.add_opening([opening % 2] * 2)
    assert paired.elo().high < 15 and independent.elo().high > 90


@pytest.mark.parametrize("openings", [1, 50, 100_000])
def test_a_clean_sweep_is_finite(openings):
    tally = ScoreTally()
    for _ in range(openings):
        tally.add_opening([1, 1])
    for elo in tally.elo(), ratings.fit_ratings({("a", "b"): tally}, "b")["a"]:
        assert math.isfinite(elo.low) and elo.low < elo.value < elo.high < 5000 and elo.value > 0


@pytest.mark.parametrize(("lead", "right"), [(0, "H0"), (50, "H1")])
def test_the_sequential_test_errs_about_one_time_in_twenty(lead, right):
    rng, results = random.Random(3), []
    for _ in range(300):
        tally = ScoreTally()
        while not tally.sprt(0, 50):
            tally += simulate(rng, lead, 2)
        results.append(tally.sprt(0, 50))
    assert 0.92 <= results.count(right) / len(results) < 1


def test_the_interval_of_a_mean_return_covers_the_truth():
    rng = random.Random(4)
    trials = ([1 if rng.random() < 0.7 else -1 for _ in range(100)] for _ in range(1000))
    found = list(map(ratings.mean_return, trials))
    assert 0.93 <= statistics.fmean(mean.low <= 0.4 <= mean.high for mean in found) <= 0.97


@pytest.mark.parametrize("seed", range(40))
def test_ratings_depend_on_the_games_alone(seed):
    """Not on the anchor, on who is named first, or on the order; and a win never lowers one."""
    rng = random.Random(seed)
    names = list("abcdef"[: rng.randint(2, 6)])
    pairs = {(rng.choice(names[:i]), names[i]) for i in range(1, len(names))}  # a linking tree
    pairs |= {pair for pair in itertools.combinations(names, 2) if rng.random() < 0.4}
    games = {
        pair: [rng.choices([0, 0.5, 1], [rng.random() ** 4 for _ in range(3)], k=2)] * 2
        + [rng.choices([0, 0.5, 1], k=2) for _ in range(rng.randint(0, 30))]
        for pair in sorted(pairs)
    }

    def fit(results, anchor):
        tallies = {pair: ScoreTally() for pair in results}
        for pair, openings in results.items():
            for scores in openings:
                tallies[pair].add_opening(scores)
        found = ratings.fit_ratings(tallies, anchor)
        assert all(math.isfinite(e.low) and e.low <= e.value <= e.high for e in found.values())
        return {name: found[name].value - found["a"].value for name in names}

    plain = fit(games, "a")
    turned = {
        (b, a): [[1 - score for score in scores] for scores in reversed(games[a, b])]
        for a, b in reversed(games)
    }
    assert fit(turned, names[-1]) == pytest.approx(plain, abs=1e-4)
    winner, loser = pair = rng.choice(list(games))
    after = fit(games | {pair: [*games[pair], [1, 1]]}, "a")
    assert after[winner] - after[loser] > plain[winner] - plain[loser]
