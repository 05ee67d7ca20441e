"""What is stored is used again only while all that went into it is the same."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from pypolygames.evaluation import levels
from tests.helpers import ROOT, TINY, command_line, read_lines, stirred, user_game
from tests.test_compare import OUT, QUICK


def edit(path, old, new):
    Path(path).write_text(Path(path).read_text().replace(old, new))


def games_after(run, *players):
    run("tournament", "random", *players, "--num_game_eval=2", "--out=kept")
    return len(read_lines("kept/games.jsonl"))


def test_a_network_whose_code_has_changed_plays_again(cli):
    Path("net.py").write_text((ROOT / "examples/squeeze_net.py").read_text())
    flags = ["--game=Hex4", "--model_name=net.py:Net"]
    cli("train", *flags, *TINY, "--num_epoch=0", "--checkpoint_dir=run")
    assert games_after(cli, "run@2", *flags) == games_after(cli, "run@2", *flags) == 2
    edit("net.py", "sigmoid", "tanh")
    assert games_after(cli, "run@2", *flags) == 4


@pytest.mark.parametrize("changed", ["helper.py", "deeper/__init__.py", "cards.csv"])
def test_so_does_a_game_whose_modules_or_data_have(changed):
    def run(*arguments):
        subprocess.run(command_line(*arguments), check=True, capture_output=True)

    Path("deeper").mkdir()
    for name in "deeper/__init__.py", "cards.csv":
        Path(name).write_text("")
    Path("helper.py").write_text("def later():\n    import deeper\nFILE = 'cards.csv'\n")
    edit(user_game("nim"), "import pypolygames", "import pypolygames, helper")
    assert games_after(run, "mcts:2", "--game=nim.py") == 2
    assert games_after(run, "mcts:2", "--game=nim.py") == 2
    Path(changed).write_text(Path(changed).read_text() + "# a change\n")
    assert games_after(run, "mcts:2", "--game=nim.py") == 4


@pytest.mark.parametrize("changed", ["wrapper", "engine.py", "weights.bin"])
def test_so_does_an_engine_whose_program_or_files_have(cli, changed):
    Path("engine.py").write_text((ROOT / "tests/mock_engine.py").read_text())
    edit("engine.py", '"told"', '"/dev/null"')
    Path("wrapper").write_text(f"#!/bin/sh\nexec {sys.executable} engine.py none\n")
    Path("wrapper").chmod(0o700)
    Path("weights.bin").write_text("")
    players = ["gtp:./wrapper --model=weights.bin", "--game=Hex3", "--opening_plies=0"]
    assert games_after(cli, *players) == games_after(cli, *players) == 2
    Path(changed).write_text(Path(changed).read_text() + "# a change\n")
    assert games_after(cli, *players) == 4


def test_a_comparison_trains_again_from_another_start_or_package(cli, monkeypatch):
    def runs():
        flags = ["--vary=lr=0.01,0.02", "--seeds=1", "--num_epoch=1", "--init_checkpoint=s.pt.gz"]
        cli(*(flag for flag in QUICK if "channels" not in flag), *flags)
        return len(list(OUT.glob("*/seed1")))

    stirred("TicTacToe", "s.pt.gz", blocks=1, channels=8)
    assert runs() == runs() == 2
    stirred("TicTacToe", "s.pt.gz", blocks=1, channels=16)
    assert runs() == 4
    Path("package").mkdir()
    Path("package/loop.py").write_text("# another release")
    monkeypatch.setattr("pypolygames._core.__file__", "package/_core.so")
    assert runs() == 6


def test_levels_are_stored_only_once_they_are_measured(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(levels, "_GAMES", (4, 10))
    stirred("TicTacToe", "net.pt.gz", blocks=1, channels=8)
    command = ["eval", "--checkpoint=net.pt.gz@level4", "--opponent=random", "--num_game_eval=2"]
    with monkeypatch.context() as hurried:
        hurried.setattr(levels, "_MOST_SECONDS", 0)
        cli(*command)
    (stored,) = tmp_path.rglob("levels-*")
    assert "by guess" in cli.err and "levels" not in json.loads(stored.read_text())
    cli(*command)
    (stored,) = tmp_path.rglob("levels-*")
    assert "Calibrating" in cli.err and len(json.loads(stored.read_text())["levels"]) == 10
