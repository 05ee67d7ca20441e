"""The .player file."""

import functools
import hashlib
import http.server
import io
import os
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import pytest
import torch

import pypolygames
from pypolygames.checkpoint import container
from pypolygames.evaluation import levels
from pypolygames.games import loading
from pypolygames.models.arrays import LazyTensors
from pypolygames.params.common import InferenceSettings
from pypolygames.players import NetworkPlayer
from tests.helpers import ROOT, TINY, analyses, command_line, largest_gap, random_lines, read_lines

STORED = ROOT / "tests/data/player"
RULES = """
from pathlib import Path

import heap_size

{source}
# See diary.txt.
Path(__file__).with_name("table.csv").read_text()
Path("it ran").touch()
UNUSED = ".env", "../outside.txt"
"""


@pytest.fixture(autouse=True)
def briefly(monkeypatch):
    monkeypatch.setattr(levels, "_MOST_SECONDS", 0.2)
    monkeypatch.setattr("pypolygames.export.player._BASELINES", (10,))
    monkeypatch.setattr(loading, "_own_rules", {})


@pytest.fixture
def own_player(cli):
    """Of rules that import a neighbour and read a file, none of which is there afterwards."""
    source = (ROOT / "tests/user_games/nim.py").read_text()
    files = {"nim.py": RULES.format(source=source), "heap_size.py": "", "table.csv": "1\xe9"}
    files |= dict.fromkeys(["diary.txt", ".env", "../outside.txt"], "private")
    (folder := Path("author")).mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
    game = "--game=author/nim.py"
    cli("train", game, *TINY, "--num_epoch=1", "--eval_share=0", "--checkpoint_dir=run")
    assert "nim.py, heap_size.py, table.csv" in cli(
        "export", game, "--checkpoint=run", "--out=nim.player"
    )
    folder.rename("gone")
    Path("it ran").unlink()
    return "nim.player"


def elsewhere(*arguments):
    return subprocess.run(command_line(*arguments), capture_output=True, text=True)


def test_it_is_taken_wherever_a_checkpoint_is(cli, connect4):
    cli("export", "--checkpoint", connect4, "--out=a.player")
    lines = random_lines("Connect4")
    assert largest_gap(analyses(cli, "a.player", lines), analyses(cli, connect4, lines)) == 0
    assert Path("a.player").stat().st_size < (connect4 / "checkpoint_2.pt.gz").stat().st_size
    cli("tournament", "a.player@level2", "random", "--num_game_eval=2")
    assert "Calibrating" not in cli.err
    cli("train", "--init_checkpoint=a.player", *TINY, "--num_epoch=1", "--eval_share=0")
    card = pypolygames.load_agent("a.player").card
    assert "by MCTS" in card["training"] and "against mcts:10" in card["strength"]
    assert str(connect4).encode() not in zipfile.ZipFile("a.player").read("player.pt")
    cli("export", "--checkpoint=a.player", "--out=b.player")
    assert cli.json("report", "b.player")[0]["training"] == card["training"]


def test_its_code_runs_only_on_the_users_word(own_player):
    for command in ["analyze", "--checkpoint"], ["tournament", "random"]:
        done = elsewhere(*command, own_player)
        assert done.returncode == 2 and "--trust_code" in done.stderr
    assert "nim.py, heap_size.py, table.csv" in elsewhere("report", own_player).stdout
    assert not Path("it ran").exists()
    assert b"private" not in zipfile.ZipFile(own_player).read("player.pt")
    done = elsewhere(
        "tournament", f"{own_player}@level1", "random", "--trust_code", "--num_game_eval=2"
    )
    assert done.returncode == 0 and "warning" not in done.stderr and Path("it ran").exists()


def test_one_line_loads_it_from_a_url(own_player, tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    digest = hashlib.sha256(Path(own_player).read_bytes()).hexdigest()
    (fresh := tmp_path / "fresh").mkdir()
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}/{own_player}#sha256={digest}"
        line = (
            f"import pypolygames; print(pypolygames.load_agent({url!r}, trust_code=True).game.name)"
        )
        environment = os.environ | {"XDG_CACHE_HOME": str(fresh), "no_proxy": "*"}
        try:
            said = subprocess.check_output([sys.executable, "-c", line], cwd=fresh, env=environment)
        finally:
            server.shutdown()
    assert said.strip() == b"Nim"


def test_a_network_of_ones_own_travels_too(cli):
    model = f"--model_name={ROOT}/examples/squeeze_net.py:Net"
    cli("train", "--game=TicTacToe", model, *TINY, "--num_epoch=0", "--checkpoint_dir=run")
    cli("export", "--checkpoint=run", model, "--out=own.player")
    assert elsewhere("analyze", "--checkpoint=own.player", "--trust_code").returncode == 0


def test_one_that_was_stored_plays_as_it_did(cli):
    path, stored = STORED / "nim.player", read_lines(STORED / "answers.jsonl")
    assert largest_gap(analyses(cli, path, [[]], "--trust_code"), stored) < 1e-4
    assert len(levels.known_levels(NetworkPlayer.read(path, InferenceSettings()))) == 10


def rewritten(**changes):
    content = dict(LazyTensors(container.load(STORED / "nim.player"))) | changes
    torch.save(content, "changed.player")
    return "changed.player"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format_version": 2}, "format 2, from a newer release"),
        ({"levels": []}, "(levels)"),
        ({"levels": [{"simulations": -1, "temperature": 0}] * 10}, "(levels)"),
        ({"card": "text"}, "(card)"),
        ({"weights": {}}, "not a whole network's"),
        *(({"code": {name: ""}}, "(code)") for name in ("game/../../a", "/a", "game", "", 1)),
    ],
)
def test_a_bad_one_is_refused_with_the_cause(cli, changes, cause):
    assert cause in cli.refusal("analyze", "--checkpoint", rewritten(**changes), "--trust_code")


def test_a_damaged_or_oversized_one_is_refused_unread(cli):
    data = (STORED / "nim.player").read_bytes()
    for damaged in data[:-30], data[:500] + bytes(20) + data[520:], b"":
        Path("bad.player").write_bytes(damaged)
        assert "cut or damaged" in cli.refusal("analyze", "--checkpoint=bad.player")
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("player.pt", b"no checkpoint")
        archive.infolist()[0].file_size = 3 << 30
    Path("bad.player").write_bytes(buffer.getvalue())
    assert "unpacks to over" in cli.refusal("analyze", "--checkpoint=bad.player")
