import contextlib
import math
import random
from pathlib import Path

import pytest
from playwright.sync_api import expect

import pypolygames
from pypolygames import _core
from pypolygames.checkpoint.folder import RunFolder
from pypolygames.games.record import replay
from pypolygames.inference.player import PlayerSpec, network_player
from pypolygames.params.common import InferenceSettings
from pypolygames.playtesting import command, findings, openings, playtest, report
from pypolygames.playtesting.balance import SkillLevel
from pypolygames.playtesting.drama import example_games, measure_drama
from pypolygames.playtesting.games import Decision, GameTrace
from pypolygames.playtesting.searcher import Searcher
from tests.helpers import stirred
from tests.own_games import Boxes, Count, Dice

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
    player = network_player(checkpoint, InferenceSettings()) if checkpoint else PlayerSpec("mcts")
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


def test_an_untrained_player_is_not_trusted(cli):
    stirred("Connect4", "new.pt.gz", blocks=1, channels=8)
    assert "too weak to trust" in cli("playtest", "--checkpoint=new.pt.gz", "--max_time=1000")


def test_the_solved_first_moves_of_a_small_game_and_its_pie_rule(monkeypatch):
    monkeypatch.setattr(openings, "MOST_SIMULATIONS", 2**14)
    test = played(pypolygames.load_game("Hex3"))
    winning = {move for move, value in test.first_moves.items() if value == 1}
    assert winning == {"a2", "a3", "b2", "c1", "c2"} and set(test.first_moves.values()) == {1, -1}
    assert openings.pie_rule(test.game, test.first_moves).score == 0
    assert "the first player has the advantage" in findings.findings(test)[0].lower()


def wins(state, player):
    if state.player == _core.NOBODY:
        return state.returns[player] == 1
    results = (wins(after(state, move), player) for move in state.legal_moves())
    return any(results) if state.player == player else all(results)


def after(state, move):
    (following := state.copy()).play(move)
    return following


def test_a_puzzle_has_one_winning_move():
    test = played(pypolygames.load_game("TicTacToe"))
    assert test.puzzles
    for puzzle in test.puzzles:
        state = replay(test.game, puzzle.moves)
        winning = [move for move in state.legal_moves() if wins(after(state, move), state.player)]
        assert winning == puzzle.line[:1] and puzzle.is_unique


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
    assert scores == {"-9.5": 1, "9.5": 0} and "scores 100%" in summary["findings"][0]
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
    expect(caption).to_contain_text("18. White")
    page.get_by_label("Back").first.click()
    expect(caption).to_contain_text("17. Black")
    expect(caption).to_contain_text(MARKUP)
    page.get_by_label("Ply").first.press("Home")
    expect(caption).to_have_text("the start")
    assert MARKUP in page.title() and page.locator("img").count() == 0 and not problems
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
