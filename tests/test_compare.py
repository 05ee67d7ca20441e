import json
import signal
from html.parser import HTMLParser
from pathlib import Path

import pytest

from pypolygames.training import loop
from tests.helpers import TINY, newest, read_lines

OUT = Path("runs/comparisons/tictactoe")
QUICK = ["compare", "--game=TicTacToe", *TINY, "--eval_share=0", "--move_time=0.001"]
QUICK += ["--num_game_eval=2"]


def saved():
    return {path: path.stat().st_mtime_ns for path in OUT.glob("*/seed*/checkpoint_*")}


def test_each_arm_is_trained_on_each_seed_and_nothing_is_done_twice(cli):
    command = [*QUICK, "--vary", "LR=0.02, default", "--seeds=2", "--seed=7", "--num_epoch=8"]
    (summary,) = cli.json(*command)
    first, second = summary["arms"]
    assert (first["name"], second["name"]) == ("lr=0.02", "lr=default")
    assert first["elo"] == first["elo_low"] == first["elo_high"] == 0
    assert second["elo_low"] < second["elo"] < second["elo_high"]
    for arm, lr in (first, 0.02), (second, 0.008):
        assert [[point["step"] for point in run] for run in arm["runs"]] == [[5, 10, 20, 40]] * 2
        assert sum(run[-1]["elo"] for run in arm["runs"]) / 2 == pytest.approx(arm["elo"], abs=0.2)
        used = [newest(OUT / run[-1]["name"]).settings for run in arm["runs"]]
        assert [(own["lr"], own["seed"]) for own in used] == [(lr, 7), (lr, 8)]
    stored = json.loads((OUT / "comparison.json").read_text())
    assert stored == summary | {"format_version": 1, "game": "TicTacToe"}

    before, games = saved(), read_lines(OUT / "games.jsonl")
    assert cli.json(*command) == [summary]
    assert "lr=default" in cli(*command)
    assert saved() == before and read_lines(OUT / "games.jsonl") == games


def test_a_stopped_run_starts_again_and_other_flags_get_runs_of_their_own(cli, monkeypatch):
    def stop_the_second(run):
        if run.config.settings.lr == 0.02:
            run.signals.received = signal.SIGINT
        train(run)

    train, command = loop.train, [*QUICK, "--vary=lr=0.01,0.02", "--seeds=1"]
    with monkeypatch.context() as patch:
        patch.setattr(loop, "train", stop_the_second)
        cli(*command, "--num_epoch=1", status=130)
    finished = {path: time for path, time in saved().items() if "0.01" in str(path)}
    for epochs in 1, 2:
        (summary,) = cli.json(*command, f"--num_epoch={epochs}")
        assert [arm["runs"][0][-1]["step"] for arm in summary["arms"]] == [5 * epochs] * 2
    assert "one seed" in cli.err
    assert finished and finished.items() <= saved().items()
    assert len(list(OUT.glob("*/seed1/superseded/1/train.log"))) == 1


def test_arms_may_be_identical_or_combine_flags_whose_values_stay_text(cli):
    vary = ["--vary", "optimizer-options=betas=(0.8,0.9),betas=(0.8,0.9)", "--vary=search=<b>,puct"]
    assert "--search must be" in cli.refusal(*QUICK, *vary, "--max_time=0.2")
    vary[-1] = "--vary=search=gumbel,puct"
    (summary,) = cli.json(*QUICK, *vary, "--max_time=0.2", "--seeds=1", "--out=<b>")
    names = [f"optimizer_options=betas=(0.8,0.9) search={kind}" for kind in ("gumbel", "puct")]
    assert [arm["name"] for arm in summary["arms"]] == names * 2
    assert len(list(Path("<b>").glob("*/seed1"))) == 4
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append(tag)
    parser.feed(Path("<b>/report.html").read_text())
    assert tags.count("svg") == 2 and tags.count("polyline") == 8 and "b" not in tags


def test_a_game_for_one_is_compared_by_its_returns(cli):
    flags = ["--game=Mastermind", "--vary=lr=0.01,0.02", "--seeds=1", "--num_epoch=1"]
    (summary,) = cli.json(*QUICK, *flags)
    assert summary["arms"][1]["elo_low"] < summary["arms"][1]["elo_high"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--vary=lr=0.1,0.2", "give --max_time or --num_epoch"),
        ("--vary=max_time=0,1", "above zero"),
        ("--num_epoch=1", "--vary"),
        ("--num_epoch=1 --vary=lr", "KEY=VALUE"),
        ("--num_epoch=1 --vary=lr=0.1", "two values or more"),
        ("--num_epoch=1 --vary=lr=0.1,", "--lr must be a number"),
        ("--num_epoch=1 --vary=batchsiz=8,16", "did you mean batchsize"),
        ("--num_epoch=1 --vary=game=Hex3,Hex4", "the same for all arms"),
        ("--num_epoch=1 --vary lr=0.1 lr=0.2", "twice"),
        ("--num_epoch=1 --vary=optimizer=adam,adan", "--optimizer must be"),
        ("--num_epoch=1 --vary=lr=0.1,0.2 --seeds=100", "200 runs"),
        ("--num_epoch=1 --vary=lr=0.1,0.2 --checkpoint_dir=x", "--out"),
    ],
)
def test_a_mistake_in_any_arm_is_refused_before_any_training(cli, flags, words):
    assert words in cli.refusal(*QUICK, *flags.split())
