"""What is said and drawn of a run."""

import csv
import itertools
import json
import math
import random
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

import pypolygames
from pypolygames.checkpoint.folder import RunFolder
from pypolygames.evaluation import progress
from pypolygames.evaluation.chart import elo_chart
from pypolygames.evaluation.progress import Baseline, Match, Network
from pypolygames.evaluation.tally import ScoreTally, to_score
from pypolygames.params.config import to_toml
from pypolygames.training.metrics.terminal import Outlook, TerminalDisplay
from pypolygames.training.saving import rating
from tests.helpers import ROOT, TINY, read_lines, user_game

NAME = "=<img src=x onerror=alert(1)>&\x07" + "long" * 30
HEALTHY = {"loss": 1.0, "fresh_loss": 1.02, "policy_loss": 0.6, "time_waiting": 8, "parameters": 9}


def simulated(elo_at, rng, openings=60, saves=12):
    """A run's matches, where a network's true Elo is known."""
    networks, matches = [Network(n, 15.0 * n) for n in range(1, saves + 1)], []
    for earlier, network in zip([None, *networks], networks, strict=False):
        for opponent in filter(None, [Baseline(32), earlier]):
            lead = elo_at(network.seconds) - (elo_at(earlier.seconds) if opponent == earlier else 0)
            tally = ScoreTally()
            for _ in range(openings):
                tally.add_opening([float(rng.random() < to_score(lead)) for _ in range(2)])
            matches.append(Match(network, opponent, tally))
    return matches


def climbing(seconds):
    return 100 * math.log2(seconds / 15)


def made_up_run(name="run", elo_at=climbing, settings=None, **metrics):
    (folder := RunFolder(name)).path.mkdir()
    folder.config.write_text(
        to_toml({"game": NAME, "optimizer": "muon", "lr": 0.008} | (settings or {}))
    )
    rows = [{"epoch": n, "seconds": 15 * n} | HEALTHY | metrics for n in range(1, 13)]
    rows[6:] = [own | {"parameters": 99} for own in rows[6:]]
    folder.metrics.write_text("".join(f"{json.dumps(own)}\n" for own in rows))
    for match in simulated(elo_at, random.Random(0)):
        progress.append_match(folder, match)
    return name


@pytest.mark.parametrize("gain", [0, 60])
def test_the_intervals_hold_the_truth_even_where_mcts_is_outclassed(gain):
    rng, held = random.Random(gain), []
    for _ in range(40):
        matches = simulated(lambda t: 900 + gain * math.log2(t), rng, openings=20, saves=8)
        found = progress.gain_of_a_doubling(matches)
        held.append(found.low <= gain <= found.high and found.high - found.low < 300)
    assert sum(held) >= 34


@pytest.mark.parametrize(
    ("run", "trend", "limit"),
    [
        ({}, "climbing", "self_play"),
        ({"time_waiting": 0.1}, "climbing", "learner"),
        ({"elo_at": lambda _: 200}, "level", "capacity"),
        ({"elo_at": lambda _: 200, "exploration": 0.1}, "unknown", "self_play"),
        ({"elo_at": lambda t: -climbing(t)}, "falling", "self_play"),
        ({"settings": {"lr": 0.00001}}, "climbing", "learning_rate"),
        ({"rules_share": 0.8}, "climbing", "rules"),
        ({"fresh_loss": 1.5}, "climbing", "overfitting"),
        ({"cut_off_rate": 0.6}, "climbing", "cut_off"),
    ],
)
def test_runs_are_told_apart(cli, run, trend, limit):
    (found,) = cli.json("report", made_up_run(**run))[0]["runs"]
    assert (found["trend"], found["limit"]) == (trend, limit)
    assert all(own[:20] in Path("run/report.html").read_text() for own in found["sentences"])


def test_a_short_run_ends_with_its_strength_and_a_page(cli, monkeypatch):
    monkeypatch.setattr(rating, "MOST_LAST_SECONDS", (600, 600))
    monkeypatch.setattr(rating, "FIRST_RATING_SECONDS", 600)
    Path("run").mkdir()
    Path("run/report.html").write_text("mine")
    cli("train", "--game", user_game("nim"), *TINY, "--num_epoch=2", "--checkpoint_dir=run")
    assert re.search(r"it scores \d+% \(95% interval", cli.err)
    assert "it scores" in Path("run/report.html").read_text()
    assert Path("run/superseded/1/report.html").read_text() == "mine"
    assert read_lines("run/metrics.jsonl")[0]["rules_share"] > 0
    played = Path("run/matches.jsonl").read_text()
    cli(
        "train",
        "--game=nim.py",
        "--checkpoint_dir=run",
        "--init_epoch=0",
        "--num_epoch=0",
        "--eval_share=0",
    )
    assert not Path("run/matches.jsonl").read_text()
    assert Path("run/superseded/2/matches.jsonl").read_text() == played


def test_a_run_keeps_its_page_current(cli, monkeypatch):
    monkeypatch.setattr("pypolygames.training.saving.live_report._LEAST_SECONDS", 0)
    monkeypatch.setattr("pypolygames.training.saving.live_report._MOST_SHARE", math.inf)
    flags = dict(own[2:].split("=") for own in TINY) | {"num_epoch": 3, "eval_share": 0}
    pages = []
    keep = lambda _: pages.append(Path("runs/tictactoe/report.html").read_text())  # noqa: E731
    pypolygames.train("TicTacToe", on_epoch=keep, **flags)
    assert "5 steps" in pages[1] and "10 steps" in pages[2]


def test_once_mcts_is_outclassed_the_rating_goes_to_the_best_network(cli, monkeypatch, trained):
    shutil.copytree(trained, "run")
    monkeypatch.setattr(rating.Rating, "from_stored", lambda _: rating.Rating(900, 2048, 300))
    monkeypatch.setattr(rating.CheckpointRater, "finish", lambda own, *_, **__: own._task.result())
    flags = ["--num_epoch=2", "--epoch_len=5", "--saving_period=1", "--eval_share=0.5"]
    cli("train", "--checkpoint_dir=run", *flags)
    assert {own["opponent"].get("epoch") for own in read_lines("run/matches.jsonl")[:1]} == {6}


def test_a_terminal_has_bars_and_a_curve(cli, capsys, monkeypatch):
    for name, value in {"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": "80"}.items():
        monkeypatch.setenv(name, value)
    cli("train", "--game=TicTacToe", *TINY, "--num_epoch=2", "--eval_share=0")
    assert re.search(r"stage +TicTacToe.*\ntraining +\S+ +50% +\d:\d\d left", plain(cli.err))
    display = TerminalDisplay(dict, dict, lambda: Outlook("", None, 4000), lambda: [0, 400])
    display.end_epoch({"warmup_positions": 1000, "elo": 700}, last=False)
    display.close()
    screen = plain(capsys.readouterr().err)
    assert "until Ctrl-C" in screen and "1,000 of 4,000 positions" in screen and "▁▅█" in screen


def plain(data):
    return re.sub(r"\x1b\[[0-9;?]*\w", "", data)


def test_figures_are_saved_and_names_stay_text(cli, browser):
    runs = [made_up_run(NAME), made_up_run("level", lambda _: 200)]
    (found,) = cli.json("report", *runs, "--figures=figures")
    rows = list(csv.DictReader(Path("figures/elo.csv").read_text().splitlines()))
    assert len(rows) == 24 and rows[0]["run"] == f"./{NAME}"
    last = float(rows[11]["elo"])
    assert float(rows[1]["low"]) < last - climbing(180) + climbing(30) < float(rows[1]["high"])
    assert found["runs"][0]["elo_low"] < climbing(180) < found["runs"][0]["elo_high"]
    drawn = ElementTree.parse("figures/policy_loss.svg")
    assert [own.text for own in drawn.iterfind(".//{*}title")] == ["99 parameters"] * 2
    cli("tournament", "random", "mcts:1", "mcts:2", "mcts:3", "--game=TicTacToe", "--out=t")
    for path in found["out"], "t/report.html":
        page = browser.new_page(viewport={"width": 360, "height": 640})
        page.goto(Path(path).absolute().as_uri())
        assert not page.locator("img").count()
        assert page.evaluate(
            "[...document.querySelectorAll('html, div')].every(e => e.scrollWidth <= 360)"
        )
        page.close()


def test_the_labels_of_equal_players_lie_apart():
    curve = [{"name": "run", "seconds": 9, "elo": 100}]
    for elo in 0, 100:
        svg = elo_chart(
            [("run", [curve])], "seconds", [{"name": f"p{i}", "elo": elo} for i in range(5)]
        )
        heights = [float(own) for own in re.findall(r'y="([\d.]+)"[^>]*>p\d', svg)]
        assert len(heights) == 5 and min(b - a for a, b in itertools.pairwise(heights)) > 14


@pytest.mark.parametrize("stored", ["format1/run", "matches"])
def test_a_stored_run_is_reported(cli, stored):
    (found,) = cli.json("report", ROOT / "tests/data" / stored, "--out=a.html")[0]["runs"]
    assert found["seconds"] > 0 and (stored != "matches" or found["trend"] == "climbing")


def test_damage_is_passed_over_and_mistakes_are_refused(cli):
    (whole,) = cli.json("report", made_up_run())
    bad = ['{"epoch": 3}', '{"epoch": 1, "seconds": 1, "opponent": 5}', "[]", '{"epoch": 13, "sec']
    for name in "matches", "metrics":
        with Path(f"run/{name}.jsonl").open("a") as file:
            file.write("\n".join(bad))
    assert cli.json("report", "run") == [whole]
    Path("mine.html").write_text("mine")
    assert "would be lost" in cli.refusal("report", "run", "--out=mine.html")
    assert "not a run's folder" in cli.refusal("report", "run", "nowhere")
    Path("run/matches.jsonl").write_text('{"format_version": 2}\n')
    assert "newer release" in cli.refusal("report", "run")
