"""Ratings with any number of seats and teams, on simulated players and in real matches."""

import functools
import itertools
import random
import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pypolygames
from pypolygames import _core
from pypolygames.evaluation import ratings
from pypolygames.evaluation.results import MatchResult, PlayedGame
from pypolygames.evaluation.tally import ScoreTally, mean_score
from pypolygames.games.teams import seatings, teams_of
from tests.helpers import TINY, latest, read_lines, user_game
from tests.own_games import Dice

TEAMS = [[(seat,) for seat in range(seats)] for seats in range(2, 7)]
TEAMS += [[(0, 2), (1, 3)], [(0, 3), (1, 4), (2, 5)], [(0,), (1, 2, 3)]]


@functools.cache
def game_of(*teams):
    rules = type("Seats", (Dice,), {"teams": teams})
    return pypolygames.load_game(rules, {"players": sum(map(len, teams))})._core


def match_of(game, openings, results):
    """`results` gives each team's return from an opening's number and the player in each seat."""
    result, start, teams = MatchResult([]), _core.State(game), teams_of(game)
    for opening in range(openings):
        games = []
        for seats in seatings(game, opening):
            own = dict(zip(teams, results(opening, [seats[t[0]] for t in teams]), strict=True))
            returns = [own[t] for seat in range(game.players) for t in teams if seat in t]
            outcome = _core.Outcome([str(opening)], returns, None, "")
            games.append(PlayedGame(game, _core.ScheduledGame(start, seats, 0), outcome))
        result.add_opening(games)
    return result.tally


def race(rng, elos, ranked):
    """Luce's model: of any two teams, the odds that one comes first are those of their Elo."""
    times = [rng.expovariate(10 ** (elo / 400)) for elo in elos]
    places = [sorted(times).index(time) for time in times]
    return [1 - 2 * (place / (len(elos) - 1) if ranked else place > 0) for place in places]


def simulate(rng, game, a, b, ranked, openings=50):
    return match_of(game, openings, lambda _, own: race(rng, [(a, b)[p] for p in own], ranked))


@given(st.sampled_from(TEAMS), st.data())
def test_equal_players_rate_equal_however_the_seats_fare(teams, data):
    ending = st.lists(st.sampled_from([-1, -0.5, 0, 1]), min_size=len(teams), max_size=len(teams))
    endings = data.draw(st.lists(ending, min_size=1, max_size=12))
    elo = match_of(game_of(*teams), len(endings), lambda i, _: endings[i]).elo()
    assert elo.value == pytest.approx(0, abs=1e-6) and elo.low == pytest.approx(-elo.high, abs=1e-3)


@given(st.sampled_from(TEAMS), st.permutations(range(4)), st.integers(0, 99), st.booleans())
def test_ratings_do_not_depend_on_the_order_of_the_players(teams, order, seed, ranked):
    def fit(players):
        def results(pair, opening, seated):
            names = [pair[player] for player in seated]
            return race(random.Random(f"{seed}{opening}{names}"), [99 * n for n in names], ranked)

        tallies = {
            (str(a), str(b)): match_of(game_of(*teams), 6, functools.partial(results, (a, b)))
            for a, b in itertools.combinations(players, 2)
        }
        fitted = ratings.fit_ratings(tallies, "0")
        return [number for name in "0123" for number in vars(fitted[name]).values()]

    assert fit(order) == pytest.approx(fit(range(4)), abs=1e-4)


SCORES = st.sampled_from([0, 0.5, 1])


@given(st.lists(st.tuples(SCORES, st.integers(0, 5), st.integers(1, 600)), min_size=1, max_size=6))
def test_more_wins_never_lower_a_seats_lower_bound(kinds):
    games = [(score, (score, line)) for score, line, copies in kinds for _ in range(copies)]
    before = mean_score(*zip(*games, strict=True)).low
    for more in [(1, "new")], [(1, (1, 0))], [(1, (1, 0))] * 600:
        assert mean_score(*zip(*games, *more, strict=True)).low >= before - 1e-7


@given(st.lists(st.tuples(st.tuples(SCORES, SCORES), st.booleans()), max_size=40), st.booleans())
def test_nor_that_of_a_match(openings, is_repeat):
    tally = ScoreTally()
    for scores, repeats in [((0.5, 0.5), False), *openings]:
        tally.add_opening(scores, is_repeat=repeats)
    before = tally.elo().low
    tally.add_opening([1, 1], is_repeat=is_repeat)
    assert ratings.fit_ratings({("a", "b"): tally}, "b")["a"].low == tally.elo().low
    assert tally.elo().low >= before - 1e-3


def test_a_sweep_with_many_repeats_is_still_a_sweep():
    assert mean_score([1] * 632, [0] * 600 + [*range(1, 33)]).low > 0.9


@pytest.mark.parametrize("seats", [3, pytest.param(4, marks=pytest.mark.deep)])
@pytest.mark.parametrize(("lead", "ranked"), [(0, False), (150, False), (-100, True)])
def test_a_match_interval_covers_the_truth(seats, lead, ranked):
    rng, game = random.Random(1), game_of(*TEAMS[seats - 2])
    found = [simulate(rng, game, lead, 0, ranked).elo() for _ in range(1000)]
    assert 0.93 <= statistics.fmean(elo.low <= lead <= elo.high for elo in found) <= 0.97
    assert statistics.fmean(elo.value for elo in found) == pytest.approx(lead, abs=6)


@pytest.mark.deep
@pytest.mark.parametrize("seats", [3, 4])
def test_a_tournament_interval_covers_the_truth(seats):
    rng, game, truth = random.Random(2), game_of(*TEAMS[seats - 2]), {"a": 200, "b": 80, "c": 0}
    covered = []
    for _ in range(500):
        pairs = itertools.combinations(truth, 2)
        tallies = {(a, b): simulate(rng, game, truth[a], truth[b], False) for a, b in pairs}
        fitted = ratings.fit_ratings(tallies, "c")
        covered += [fitted[name].low <= truth[name] <= fitted[name].high for name in "ab"]
    assert 0.93 <= statistics.fmean(covered) <= 0.97


def test_where_a_die_picks_the_winner_all_are_equal_in_any_order(cli):
    command = ["tournament", "--game", user_game("dice3"), "--num_game_eval=60", "--anchor=random"]
    players = ["mcts:2", "mcts:3", "mcts:4", "random"]
    (one,), (other,) = (cli.json(*command, *players[::way], f"--out={way}") for way in (1, -1))
    assert all(row["elo_low"] <= row["elo"] == 0 <= row["elo_high"] for row in one["ratings"])
    assert sorted(map(str, one["ratings"])) == sorted(map(str, other["ratings"]))
    duel = ["eval", "--game=dice3.py", "--checkpoint=mcts:2", "--opponent=random"]
    (match,) = cli.json(*duel)
    assert match["elo"] == 0 and match["score"] == 0.5 and match["wins"] == match["losses"] == 50
    assert "in all seats but one" in cli(*duel)


def test_partners_are_found_and_play_together(cli):
    command = ["eval", "--game", user_game("teams"), "--checkpoint=mcts:50", "--opponent=random"]
    (match,) = cli.json(*command, "--num_game_eval=20", "--out=.", "--opening_plies=2")
    assert all(game["players"][:2] == game["players"][2:] for game in read_lines("games.jsonl"))
    assert match["elo_low"] > 0


@pytest.mark.parametrize(
    ("endings", "teams"),
    [
        ([[1, -1, -1]], [(0,), (1,), (2,)]),  # two who never win at random
        ([[1, -1, -1], [-1, 1, -1]], [(0,), (1,), (2,)]),
        ([[0, 0, 0]], [(0,), (1,), (2,)]),
        ([[1, -1, -1], [-1, 1, 1]], [(0,), (1, 2)]),
        ([[1, -1, 1, -1]], [(0, 2), (1, 3)]),
        ([[1, 1, 1], [-1, -1, -1]], [(0, 1, 2)]),
    ],
)
def test_seats_are_partners_only_if_some_win_together(endings, teams):
    class Ending(Dice):
        def result(self):
            return super().result() and endings[sum(self.sums) % len(endings)]

    assert teams_of(pypolygames.load_game(Ending, {"players": len(endings[0])})._core) == teams


def test_a_league_of_equals_is_level_and_keeps_partners_together(cli):
    flags = [*TINY, "--deterministic", "--eval_share=0", "--num_epoch=12", "--tournament_mode"]
    cli("train", "--game", user_game("dice3"), "--checkpoint_dir=run", *flags, "--epoch_len=20")
    assert abs(latest("league_elo")) < 60
    cli("train", "--game", user_game("teams"), "--checkpoint_dir=teams", *flags, "--random_plies=0")
    lengths = pypolygames.load_replay("teams")._games["positions"].tolist()
    assert set(lengths) == {4, 8}  # the moves of two seats, or of all four
