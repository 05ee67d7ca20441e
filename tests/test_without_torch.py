"""The default network and tables are read and played with no torch."""

import io
import os
import pickle
import shutil
import subprocess
import sys
import urllib.request
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch

from pypolygames.checkpoint import container, unpickling
from pypolygames.checkpoint.container import DamagedCheckpointError
from pypolygames.games import loading
from pypolygames.models.arrays import LazyTensors, arrays_of
from pypolygames.models.choice import choose_spec
from tests.helpers import ROOT, command_line, stirred, user_game

CONNECT4 = "--checkpoint=pretrained:Connect4"
ALONE = "--num_actor=1"  # with more threads, the move depends on how they are scheduled


@pytest.fixture
def blocked(monkeypatch):
    """In child processes, to import torch is an error."""
    Path("blocked").mkdir()
    Path("blocked/torch.py").write_text("raise SystemExit('torch was imported')")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(Path("blocked").absolute()), str(ROOT)]))


def output_of(command, typed=""):
    done = subprocess.run(command, input=typed, capture_output=True, text=True, timeout=100)
    assert done.returncode == 0 and "torch was" not in done.stderr, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("arguments", "typed", "expected"),
    [
        (["analyze", CONNECT4], "", "4"),
        (["human", CONNECT4, "--num_rollouts=20"], "4\nquit\n", "4"),
        (["gtp", "--game=Hex9", "--num_rollouts=20", ALONE], "boardsize 7\ngenmove b\n", "= d4"),
        (
            ["gtp", "--checkpoint=pretrained:Hex9", "--game=Hex5pie", ALONE],
            "play b c3\ngenmove w\n",
            "swap",
        ),
        (["uci"], "uci\nposition startpos\ngo nodes 20\n", "bestmove"),
        (["eval", CONNECT4, "--num_game_eval=2", "--opponent=random", "--out=o"], "", "Elo"),
        (["tournament", "pretrained:Go9@level1", "random", "--num_game_eval=2"], "", "random"),
    ],
    ids=lambda own: own[0] if isinstance(own, list) else "",
)
def test_a_command_plays(blocked, arguments, typed, expected):
    assert expected in output_of(command_line(*arguments), typed)


def test_a_program_plays_a_run_of_its_own_game_and_needs_torch_for_the_model_alone(cli, blocked):
    flags = ["--num_epoch=1", "--epoch_len=2", "--replay_warmup=16", "--eval_share=0"]
    cli("train", "--game", user_game("nim"), "--checkpoint_dir=run", *flags)
    script = """if True:
        import pypolygames
        agent = pypolygames.load_agent("run", game="nim.py")
        agent.analyze(state := agent.game.new_state()), agent.planes(state)
        print(pypolygames.evaluate(agent, "random", num_game_eval=2)["games"])
        try:
            agent.model
        except SystemExit:
            print("only now")
    """
    assert output_of([sys.executable, "-c", script]).split("\n") == ["2", "only now", ""]


def test_the_server_plays(blocked):
    command = command_line("serve", "--port=0", "--json")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        try:
            url = child.stdout.readline().split('"')[3]
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert b"pypolygames" in opener.open(url, timeout=60).read()
        finally:
            child.kill()


@pytest.mark.parametrize(
    ("command", "greeting", "answer"), [("gtp", "name", "= pypolygames"), ("uci", "uci", "id name")]
)
def test_an_engine_greets_before_it_calibrates(monkeypatch, tmp_path, command, greeting, answer):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))  # with no levels in it
    stirred("Chess" if command == "uci" else "Hex7", "net.pt.gz", blocks=1, channels=8)
    line = command_line(command, "--checkpoint=net.pt.gz", "--level=3")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(line, text=True, **pipes) as child:
        try:
            print(f"{greeting}\nclear_board", file=child.stdin, flush=True)
            assert child.stdout.readline().startswith(answer)
            assert any("Calibrating" in own for own in child.stdout)
        finally:
            child.kill()


@pytest.mark.parametrize(
    "name", ["Connect4", "Hex5pie", "Minishogi", "Mastermind", "Einstein", "openspiel:kuhn_poker"]
)
@pytest.mark.parametrize(
    "flags", [{}, {"blocks": 5, "history": 1, "predict_n_states": 2, "predict_end_state": True}]
)
def test_the_shapes_are_those_of_the_module(name, flags):
    spec = choose_spec(game := loading.load(name), game.encoders[0], flags)
    assert spec.shapes() == {n: own.shape for n, own in spec.skeleton().state_dict().items()}


def test_every_stored_checkpoint_of_ours_reads_as_torch_reads_it():
    paths = [
        *(ROOT / "tests/data").rglob("*.pt.gz"),
        *(ROOT / "pypolygames/pretrained").glob("*.gz"),
    ]
    assert len(paths) > 15
    for path in paths:
        ours = container.load(path)
        with path.open("rb") as file:
            theirs = container._load_with_torch(container._unpack(file, path))
        if "format" in ours:
            assert all(isinstance(own, np.ndarray) for own in ours["weights"].values())
            for part in "weights", "optimizer":
                assert same(dict(LazyTensors(ours[part])), theirs[part]), path


def same(a, b):
    if isinstance(b, torch.Tensor):
        return (a.dtype, a.stride()) == (b.dtype, b.stride()) and torch.equal(a, b)
    if isinstance(b, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in b)
    return len(a) == len(b) and all(map(same, a, b)) if isinstance(b, list | tuple) else a == b


def test_what_numpy_cannot_hold_is_left_to_torch():
    torch.save({"a": torch.ones(2, dtype=torch.bfloat16), "b": torch.float16}, "odd.pt")
    content = container.load(Path("odd.pt"))
    assert content["a"].dtype == torch.bfloat16 and content["b"] == torch.float16
    assert arrays_of({"a": content["a"]})["a"].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("offset", "shape", "strides"),
    [(1, (4,), (1,)), (0, (4,), (2,)), (0, (4,), (-1,)), (-1, (), ())],
)
def test_a_tensor_cannot_reach_outside_its_storage(offset, shape, strides):
    with pytest.raises((ValueError, TypeError)):
        unpickling._view(np.zeros(4, np.float32), offset, shape, strides)


class Intruder:
    def __reduce__(self):
        return shutil.copy, (__file__, "ran")


def test_a_pickle_runs_nothing_and_takes_no_memory_on_its_word():
    for data in pickle.dumps(Intruder(), 2), b"\x80\x02}r\xff\xff\xff\x7f(.":
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            archive.writestr("a/data.pkl", data)
            archive.writestr("a/version", "3")
        Path("bad.pt").write_bytes(buffer.getvalue())
        with pytest.raises(DamagedCheckpointError):
            container.load(Path("bad.pt"))
    assert not Path("ran").exists()
