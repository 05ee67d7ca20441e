import contextlib
import dataclasses
import math
import random
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

import pypolygames
from pypolygames import _core
from pypolygames.checkpoint.folder import RunFolder
from pypolygames.evaluation.tally import Estimate
from pypolygames.notation.record import replay
from pypolygames.params.common import InferenceSettings
from pypolygames.players.searching import NetworkPlayer, SearchPlayer
from pypolygames.playtesting import (
    charts,
    command,
    doubts,
    fairness,
    findings,
    openings,
    playtest,
    report,
)
from pypolygames.playtesting.balance import SkillLevel
from pypolygames.playtesting.drama import example_games, measure_drama
from pypolygames.playtesting.games import Decision, GameTrace, good_move
from pypolygames.playtesting.searcher import Searcher
from tests.helpers import ROOT, user_game
from tests.own_games import Boxes, Count, Dice
from tests.test_many_players import TEAMS, game_of

ORDINALS = "first", "second", "third", "fourth", "fifth", "sixth"
MARKUP = "</script><img/src=x/onerror=alert(1)>"


@pytest.fixture(autouse=True)
def few_games(monkeypatch):
    """Counts end each stage, and not the clock."""
    monkeypatch.setattr(playtest, "SIMULATIONS", (0, 4, 16, 64))
    monkeypatch.setattr(playtest, "GAMES_A_LEVEL", 60)
    monkeypatch.setattr(playtest, "MOST_GAMES", 120)
    monkeypatch.setattr("pypolygames.playtesting.depth.MOST_GAMES", 60)
    monkeypatch.setattr(openings, "MOST_SIMULATIONS", 256)


def played(game, checkpoint=None):
    player = (
        NetworkPlayer.read(checkpoint, InferenceSettings()) if checkpoint else SearchPlayer("mcts")
    )
    with contextlib.closing(player.load()) as loaded:
        return playtest.run_games(Searcher(game._core, loaded), "a player", math.inf, 1)


def fewer_games(monkeypatch):
    monkeypatch.setattr(playtest, "SIMULATIONS", (0, 4))
    monkeypatch.setattr(playtest, "MOST_GAMES", 60)
    monkeypatch.setattr("pypolygames.playtesting.depth.YARDSTICK_SIMULATIONS", (8, 2))
    monkeypatch.setattr(openings, "MOST_SIMULATIONS", 4)
    monkeypatch.setattr("pypolygames.playtesting.puzzles.SIMULATIONS", 20)


def test_tictactoe_is_drawn_in_varied_games(cli, trained):
    (summary,) = cli.json("playtest", "--checkpoint", trained, "--max_time=1000")
    assert summary["draws"] >= 0.9 and summary["cut_off"] == 0 and summary["games"] == 120
    assert summary["distinct_games"] >= 30 and 8.5 < summary["plies_mean"] <= 9
    assert all(seat["low"] <= 0.5 <= seat["high"] for seat in summary["seats"])
    assert len(summary["first_moves"]) == 9 and summary["levels"][0]["seats"][0]["score"] > 0.5
    assert summary["depth"][-1]["low"] > 0 and "leads to a draw" in summary["findings"][0]
    assert not any("too weak" in text for text in summary["warnings"])
    assert "leads to a draw" in Path("runs/playtests/tictactoe/report.html").read_text()


def test_an_untrained_player_is_not_trusted_and_gives_no_opinions(cli, monkeypatch):
    fewer_games(monkeypatch)
    monkeypatch.setattr(command, "TRAINING_SHARE", 1e-9)
    out, page = cli("playtest", "--game=Connect4", "--max_time=1000"), default_page("connect4")
    assert "no step of training" in out and "an untrained network" in page
    assert not re.search("first move|lead changes|are decided|0:0. of training", out + page, re.I)
    cli("playtest", "--checkpoint=pretrained:Connect4", "--max_time=1000")
    assert "which the network pretrained:Connect4 played" in default_page("connect4")
    assert Path("runs/playtests/connect4/superseded/1/report.html").read_text() == page


def default_page(game):
    return Path(f"runs/playtests/{game}/report.html").read_text()


def test_little_evidence_earns_no_trust(monkeypatch):
    fewer_games(monkeypatch)
    test = played(pypolygames.load_game(Dice))
    assert doubts.is_trusted(test)

    def warning(games=60, **depth):
        best = dataclasses.replace(test.best, games=test.best.games[:games])
        depth = dataclasses.replace(test.depth, **depth)
        changed = dataclasses.replace(test, levels=[test.levels[0], best], depth=depth)
        return " ".join(doubts.warnings(changed))

    assert "Only 6 games were played" in warning(games=6) and warning(games=49) == ""
    assert "not clear that the player is strong" in warning(over_mcts=Estimate(0.5, 0.1, 0.9))
    assert "makes it worse, at -118 Elo" in warning(last_gain=Estimate(-118, -200, -40))


@pytest.mark.parametrize(("heaps", "winner"), [((1, 2, 4), "first"), ((1, 2, 3), "second")])
def test_a_proven_result_is_said_to_be(heaps, winner):
    test = played(pypolygames.load_game(user_game("nim"), dict(zip("abc", heaps, strict=True))))
    assert f"The {winner} player wins with perfect play, which is" in findings.findings(test)[0]


def level_of(game, endings):
    """Each is the returns, and how many games, all different, ended so."""
    returns = [own for own, count in endings for _ in range(count)]
    return SkillLevel(game, 4, [GameTrace((str(i),), own) for i, own in enumerate(returns)])


@pytest.mark.parametrize("others", [0, 32])
def test_a_clean_sweep_is_one_however_often_a_game_repeats(others):
    games = [trace([0, 0], 0)] * 600 + [trace([i / 99], 0) for i in range(others)]
    level = SkillLevel(_core.load_game("Hex3"), 4, games)
    assert f"first player won all {len(games)} games" in next(fairness.describe_balance([level]))
    assert level.scores[0,].low > 0.9 * bool(others)


def test_two_equal_seats_share_the_lead_over_one_that_cannot_win():
    test = played(pypolygames.load_game(user_game("kingmaker")))
    first = findings.findings(test)[0]
    assert "first player and the second player share the lead" in first
    assert "the third player never won" in first and "An even score is 33%" in first
    assert sum(test.best.expected([-0.1, -0.2, -0.08]).values()) == pytest.approx(1)


WINS = st.lists(st.sampled_from([1, 5, 50, 52, 200]), min_size=6, max_size=6)


def wins_by_seat(counts):
    seats = range(len(counts))
    endings = [([1 if s == winner else -1 for s in seats], counts[winner]) for winner in seats]
    return level_of(game_of(*TEAMS[len(counts) - 2]), endings)


@given(WINS, st.integers(2, 6), st.randoms())
def test_findings_do_not_depend_on_the_order_of_the_seats(counts, seats, rng):
    def said(counts):
        """With each seat called by its wins, and each list in order."""
        text = " ".join(fairness.describe_balance([wins_by_seat(counts)]))
        for ordinal, wins in zip(ORDINALS, counts, strict=False):
            text = text.replace(f"the {ordinal} player", f"seat{wins}")
        return [sorted(re.findall(r"\w+", clause)) for clause in text.split(";")]

    assert said(counts[:seats]) == said(rng.sample(counts[:seats], seats))


@given(WINS, st.permutations(["-25.5", "0.5", "25.5"]))
def test_nor_on_that_of_the_variants(counts, order):
    levels = {v: wins_by_seat(counts[2 * i : 2 * i + 2]) for i, v in enumerate(sorted(order))}
    typed = {value: levels[value] for value in order}
    assert fairness.compare_variants("komi", typed) == fairness.compare_variants("komi", levels)


def test_the_least_uneven_variant_is_named_only_if_it_clearly_is():
    def verdict(*wins):
        return fairness.compare_variants("k", {str(w): wins_by_seat([w, 200 - w]) for w in wins})[0]

    assert "k=100 is the least uneven" in verdict(20, 100, 190)
    assert "do not show which of k=96 and k=102" in verdict(102, 96, 190)


def test_a_win_in_one_is_taken():
    game = pypolygames.load_game(str(ROOT / "examples/pig.py"), {"goal": 5})._core
    state, searcher = replay(game, ["roll", "6"]), Searcher(game, SearchPlayer("mcts"))
    results = (searcher.search([state], 4, seed)[0] for seed in range(50))
    assert {good_move(game, state, result, random.Random(0)) for result in results} == {"hold"}


def test_an_axis_of_the_game_ends_with_it():
    labels = re.findall(r">([0-9]+)%?</text>", charts.shares_of_game([1.0, 0.99]))
    assert max(map(int, labels)) == 100


def test_the_solved_first_moves_of_a_small_game_and_its_pie_rule(monkeypatch):
    monkeypatch.setattr(openings, "MOST_SIMULATIONS", 2**14)
    test = played(pypolygames.load_game("Hex3"))
    winning = {move for move, value in test.first_moves.items() if value == 1}
    assert winning == {"a2", "a3", "b2", "c1", "c2"} and set(test.first_moves.values()) == {1, -1}
    assert openings.pie_rule(test.game, test.first_moves).score == 0
    assert "first player wins with perfect play, which is proven" in findings.findings(test)[0]


def wins(state, player):
    if state.player == _core.NOBODY:
        return state.returns[player] == 1
    results = (wins(after(state, move), player) for move in state.legal_moves())
    return any(results) if state.player == player else all(results)


def after(state, move):
    (following := state.copy()).play(move)
    return following


def test_a_puzzle_has_one_winning_move_and_plays_its_answer_on_the_board(browser):
    test = played(pypolygames.load_game("TicTacToe"))
    assert test.puzzles
    for puzzle in test.puzzles:
        state = replay(test.game, puzzle.moves)
        winning = [move for move in state.legal_moves() if wins(after(state, move), state.player)]
        assert winning == puzzle.line[:1] and puzzle.is_unique
    page = browser.new_page(offline=True)
    page.set_content(report.render_playtest(test))
    figure, move = page.locator("figure:has(details)").first, test.puzzles[0].line[0]
    expect(figure.get_by_label("Forward")).to_be_hidden()
    before = figure.locator(".board").inner_html()
    figure.get_by_text("The answer").click()
    expect(figure.get_by_text(f"wins by {move}")).to_be_visible()
    figure.get_by_label("Forward").click()
    expect(figure.locator("output")).to_contain_text(move)
    assert figure.locator(".board").inner_html() != before


def test_dice_are_even_and_have_no_depth(monkeypatch):
    fewer_games(monkeypatch)
    test = played(pypolygames.load_game(Dice))
    assert all(score.low < 0.5 < score.high for score in test.best.scores.values())
    assert all(abs(elo.value) < 1 for elo in test.depth.elos.values())
    assert any("No depth was found" in text for text in findings.findings(test))


@pytest.mark.parametrize(
    ("rules", "options", "teams"),
    [
        (Dice, {"players": 6}, 6),
        (Count, {}, 2),
        (Count, {"shared": True}, 1),
        ("Minesweeper_4_4_4", {}, 1),
    ],
)
def test_any_number_of_players_and_teams_gets_a_report(monkeypatch, rules, options, teams):
    fewer_games(monkeypatch)
    test = played(game := pypolygames.load_game(rules, options))
    assert len(test.best.scores) == teams and len(test.figures()["seats"]) == game.players
    assert report.render_playtest(test).count("<figure>") >= 7


def test_games_cut_off_are_not_draws(monkeypatch):
    class Endless(Count):
        max_plies = 6

    fewer_games(monkeypatch)
    test = played(pypolygames.load_game(Endless))
    assert (test.best.cut_off, test.best.draws) == (1, 0)
    assert "Too few games end" in findings.findings(test)[0]


@pytest.mark.deep
@pytest.mark.parametrize("odds", [(0.5, 0, 0.5), (0.7, 0.1, 0.2), (0.1, 0.8, 0.1), (0.9, 0, 0.1)])
def test_seat_intervals_cover_the_truth(odds):
    game, rng, truth = _core.load_game("Einstein"), random.Random(1), odds[0] + odds[1] / 2
    endings = [GameTrace(("a roll",), [first, -first]) for first in (1, 0, -1)]
    levels = (
        SkillLevel(game, 0, rng.choices(endings, odds, k=rng.randint(50, 200))) for _ in range(1500)
    )
    covered = [own.low <= truth <= own.high for level in levels for own in [level.scores[0,]]]
    assert 0.93 <= sum(covered) / len(covered) <= 0.97


def trace(values, winner):
    decisions = [Decision(ply, 2, (value, -value), 0) for ply, value in enumerate(values)]
    return GameTrace(tuple(map(str, values)), [1 - 2 * winner, 2 * winner - 1], False, decisions)


def test_one_game_over_and_over_is_little_evidence():
    level = SkillLevel(_core.load_game("Hex3"), 4, [trace([0, 0], 0)] * 200)
    assert level.scores[0,].low < 0.6


def test_drama_is_read_from_the_values():
    steady, comeback = trace([0.3, 0.1, 0.9, 1], 0), trace([0.3, -0.1, 0.7, -0.9], 1)
    level = SkillLevel(_core.load_game("Hex3"), 4, [steady, comeback])
    drama = measure_drama(level)
    assert (drama.lead_changes, drama.comebacks, drama.decided_at) == (0.5, 0.5, [0.5, 0.75])
    assert example_games(level)["The greatest comeback, from 15%"] is comeback


def test_each_variant_is_trained_and_set_beside_the_others(monkeypatch):
    fewer_games(monkeypatch)
    monkeypatch.setattr(command, "TRAINING_SHARE", 0.001)
    summary = pypolygames.playtest(
        "Go3", compare={"komi": [-9.5, 9.5]}, max_time=1000, out="r.html"
    )
    scores = {value: own["seats"][0]["score"] for value, own in summary["variants"].items()}
    assert scores == {"-9.5": 1, "9.5": 0}
    assert "None is fair, and these games do not show which" in summary["findings"][0]
    runs = [RunFolder(path).newest() for path in Path("runs/playtests/go3").iterdir()]
    assert {run.spec.game.options["komi"] for run in runs} == {"-9.5", "9.5"}
    assert Path("r.html").read_text().count('class="variant"') == 2


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--game=Go5 --compare=komi=1", "2 to 12 different values"),
        ("--game=Go5 --compare=komi=1,1", "different values"),
        ("--game=Go5 --compare=komi", "KEY=VALUE"),
        ("--game=Go5 --compare=komi=1,many", "komi"),
        ("--game=Go5 --compare=size=1,2", "unknown option"),
        ("--compare=game=Hex5,Hax5", "Hax5"),
        ("--game=Go5 --out=run.pt.gz", "ends in .html"),
        ("--game=Hex5 --checkpoint=pretrained:Connect4", "Connect4"),
        ("", "name a game"),
    ],
)
def test_a_mistake_is_refused_before_any_training(cli, flags, cause):
    assert cause in cli.refusal("playtest", *flags.split())


def test_the_page_steps_through_a_game_and_keeps_names_as_text(monkeypatch, browser):
    class Named(Boxes):
        def move_name(self, move):
            return super().move_name(move) + MARKUP

        def draw(self):
            return pypolygames.Board(cells=[(0, 0)], pieces={(0, 0): (0, MARKUP)}, notes=MARKUP)

    Named.__name__ = MARKUP
    fewer_games(monkeypatch)
    Path("report.html").write_text(report.render_playtest(played(pypolygames.load_game(Named))))
    page, problems = browser.new_page(viewport={"width": 360, "height": 700}, offline=True), []
    page.on("pageerror", problems.append)
    page.on("dialog", problems.append)
    page.goto(Path("report.html").absolute().as_uri())
    caption = page.locator("output").first
    expect(caption).to_have_text("the start")
    page.get_by_label("End").first.click()
    expect(caption).to_contain_text("18. White")
    page.get_by_label("Back").first.click()
    expect(caption).to_contain_text("17. Black")
    expect(caption).to_contain_text(MARKUP)
    page.get_by_label("Start").first.click()
    expect(caption).to_have_text("the start")
    assert MARKUP in page.title() and page.locator("img").count() == 0 and not problems
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
