"""The manual's examples run, in their order, as they are written but for how long they take."""

import functools
import importlib
import re
import shlex
import shutil
from pathlib import Path

import pytest
import torch

import pypolygames
from pypolygames.evaluation import levels
from pypolygames.setting import settings_of
from tests.helpers import ROOT, converse, stirred

PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if "```" in page.read_text()
]
BRIEF = {"num_epoch": 1, "epoch_len": 2, "batchsize": 8, "replay_warmup": 8, "eval_share": 0}
BRIEF |= {"num_rollouts": 2, "num_rollouts_eval": 2, "num_game_eval": 2, "seeds": 1}
BRIEF |= {"num_rollouts_opponent": 2, "devices": "cpu"}
BRIEF_RESPONSE = ["--max_time=1", "--num_game_eval=4", "--devices=cpu"]
# They go on until they are stopped, and test_serve.py and test_workers.py run them.
SERVERS = re.compile(r"pypolygames serve|--listen|--connect")


@pytest.fixture
def readers_files(tmp_path_factory):
    """What the pages take their reader to have."""
    shutil.copytree(ROOT / "examples", "examples")
    for run, game in {
        "hex7": "Hex7",
        "connect4": "Connect4",
        "go9": "Go9",
        "chess": "Chess",
    }.items():
        Path("runs", run).mkdir(parents=True)
        stirred(game, f"runs/{run}/checkpoint_0.pt.gz", blocks=1, channels=8)
    Path("old").mkdir()
    for name in "old/checkpoint_900.pt.gz", "new":
        stirred("Hex5pie", name, model_name="ResConvConvLogitPoolModel", blocks=1, channels=8)
    for name in "a.sgf", "b.sgf":
        Path(name).write_text("(;GM[1]SZ[9]KM[7.5]RE[B+R];B[ee];W[cc];B[gg])")
    Path("positions.txt").write_text("4 4 5\n")
    for game, name in ("Hex7", "hex7.jsonl"), ("Othello8", "games.jsonl"):
        pypolygames.evaluate("random", "random", game=game, num_game_eval=2, out=game)
        shutil.copy(f"{game}/games.jsonl", name)


def brief_flags(command):
    known = settings_of(importlib.import_module(f"pypolygames.cli.{command}").Settings)
    flags = BRIEF | ({"max_time": 1} if command == "playtest" else {})
    return [f"--{name}={value}" for name, value in flags.items() if name in known]


@pytest.mark.filterwarnings("ignore:.*worker processes")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, cli, monkeypatch, readers_files):
    monkeypatch.setattr(levels, "_MOST_SECONDS", 0.1)
    monkeypatch.setattr("pypolygames.export.player._MOST_SECONDS", 0.1)
    monkeypatch.setattr("pypolygames.training.exploitability.MOST_NODES", 100)
    for name, flags in ("train", "train"), ("evaluate", "eval"), ("tournament", "tournament"):
        brief = dict(flag[2:].split("=") for flag in brief_flags(flags))
        monkeypatch.setattr(
            pypolygames, name, functools.partial(getattr(pypolygames, name), **brief)
        )
    names = {"pypolygames": pypolygames, "torch": torch}
    if "pypolygames report runs" in (text := page.read_text()):
        cli("train", "--checkpoint_dir=runs/connect4", *brief_flags("train"))
    if "load_replay" in text or "pypolygames report runs" in text:
        cli("train", "--checkpoint_dir=runs/hex7", *brief_flags("train"))
    for before, language, block in re.findall(r"(?s)(.*?)```(\w*)\n(.*?)```", text):
        if language == "python" and (file := re.search(r"Put this in `(.+?)`", before)):
            Path(file[1]).write_text(block)
        elif language == "python":
            exec(block, names)
        elif language == "toml":
            Path("settings.toml").write_text(block)
            cli("train", "--config=settings.toml", "--checkpoint_dir=own", *brief_flags("train"))
        for line in block.splitlines() if language == "sh" else ():
            found = re.fullmatch(r'(?:echo "(.*)" \| )?pypolygames (.*)', line)
            if found and not SERVERS.search(line):
                command, *flags = shlex.split(found[2], comments=True)
                flags += BRIEF_RESPONSE if "--exploitability" in flags else brief_flags(command)
                converse(cli, monkeypatch, found[1] or "", command, *flags)
