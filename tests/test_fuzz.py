"""Mangles valid input for each parser in Python; tests/cpp/fuzz_test.cc has those in C++.

Each must use what it is given or refuse it with a message. FUZZ_SCALE multiplies the rounds.
"""

import contextlib
import gzip
import io
import json
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from pypolygames import _core
from pypolygames.checkpoint import replay
from pypolygames.checkpoint.folder import load_checkpoint
from pypolygames.checkpoint.format import read_checkpoint
from pypolygames.errors import UserError
from pypolygames.inference.backend import load_backend
from pypolygames.models.arrays import weights_blob
from pypolygames.notation.files import GameFile
from pypolygames.params.common import InferenceSettings
from pypolygames.params.config import with_config
from pypolygames.params.train import TrainSettings
from pypolygames.training.workers import protocol
from pypolygames.training.workers.remote import GrpcClient
from tests.helpers import ROOT, converse, stirred
from tests.test_game_files import GO, PGN
from tests.test_listener import HELLO, first_delivery, games_of, learner

SCALE = int(os.environ.get("FUZZ_SCALE", 1))
ODD_WORDS = (
    b'0 -1 1e999 nan 99999999999999999999 null true [] {} "" "x" [[1]] \xff \x00 \xc2\xb2'.split()
)
ODD_VALUES = [None, -1, 2**70, float("nan"), "x", [], [None], {}, {"x": 1}, torch.zeros(2)]


def mutants(valid, rounds):
    """Each has a few of a valid text's words, or bytes, replaced."""
    rng = random.Random(1)
    for _ in range(rounds * SCALE):
        text = rng.choice(valid)
        for _ in range(rng.randint(1, 2)):
            words = list(re.finditer(rb'"[^"]*"|[\w.-]+', text[:2000]))
            if words and rng.random() < 0.7:
                start, end = rng.choice(words).span()
                piece = rng.choice([b"", rng.choice(words)[0], *rng.choices(ODD_WORDS, k=3)])
            else:
                end = (start := rng.randint(0, len(text))) + rng.randrange(3)
                piece = rng.randbytes(rng.randrange(3))
            text = text[:start] + piece + text[end:]
        yield text


def fuzz_file(valid, rounds, read, refusals=(UserError,)):
    """Some must be accepted and some refused, or the mutants tell little."""
    accepted = 0
    for data in [*valid, *mutants(valid, rounds)]:
        Path("input").write_bytes(data)
        try:
            read("input")
            accepted += 1
        except refusals:
            assert data not in valid
        except Exception as error:
            raise AssertionError(data[:1000]) from error
    assert len(valid) < accepted < rounds * SCALE


def test_no_argument_crashes_the_extension():
    Path("weights").write_bytes(weights_blob(stirred("Hex4", blocks=1, channels=8).weights))
    command = [sys.executable, ROOT / "tests" / "hostile_calls.py", "weights"]
    *crashes, total = subprocess.check_output(command, text=True).splitlines()
    assert not crashes and int(total.split()[0]) > 500


def test_configs():
    valid = b'format_version = 1\ngame = "Go9"\ngame_options = { komi = 6.5 }\n[learning]\n'
    valid += b'lr = 0.01\namp = true\ndevices = ["cpu"]\nweight_averaging = true\nseed = 3\n'
    fuzz_file([valid], 1000, lambda path: with_config(TrainSettings, {"config": path}))


def test_positions():
    game = _core.load_game("Connect4")
    fuzz_file(
        [b"start\n4 4 5, 3 # a comment\n4453\n"],
        1000,
        lambda p: list(GameFile.read(p).positions(game)),
    )


def test_sgf_and_pgn():
    valid = [
        GO.format("UTF-8").encode(),
        PGN.encode(),
        b"(;GM[11]SZ[4];B[c1];W[swap-pieces];B[b2])",
    ]
    fuzz_file(valid, 1000, lambda path: [GameFile.read(path).game(None, 1)])


def test_saved_games(cli):
    cli(
        "eval",
        "--game=Go5",
        "--checkpoint=random",
        "--opponent=random",
        "--num_game_eval=2",
        "--out=o",
    )
    valid = [Path("o/games.jsonl").read_bytes().splitlines()[0]]
    fuzz_file(valid, 1000, lambda path: GameFile.read(path).game(None))


def test_replay_files(connect4):
    checkpoint = load_checkpoint(connect4)
    model = load_backend(checkpoint, InferenceSettings(devices=("cpu",), precision="float32")).model

    def restore(name):
        assembler = _core.ChannelAssembler(model, _core.AssemblerParams())
        assert 0 <= replay.count_positions(Path(name), checkpoint.spec) < 2**63
        for chunk in replay.read_chunks(Path(name)):
            assembler.restore(chunk)

    valid = [(connect4 / "replay.bin").read_bytes()]
    fuzz_file(valid, 600, restore, (UserError, replay.DamagedReplayError))


@pytest.mark.parametrize("unpack", [gzip.decompress, bytes], ids=["bare", "gzipped"])
def test_no_changed_byte_of_a_checkpoint_goes_unnoticed(connect4, unpack):
    whole, rng = load_checkpoint(connect4), random.Random(1)
    data = unpack((connect4 / "checkpoint_2.pt.gz").read_bytes())
    for _ in range(60 * SCALE):
        changed = bytearray(data)
        changed[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        Path("changed").write_bytes(changed)
        with contextlib.suppress(UserError):
            found = read_checkpoint(Path("changed"))
            torch.testing.assert_close(found.weights, whole.weights, rtol=0, atol=0)
            assert (found.counters, found.settings) == (whole.counters, whole.settings)


@pytest.mark.filterwarnings("ignore:Using a non-tuple sequence")
def test_a_checkpoint_with_a_field_of_the_wrong_kind_is_refused(connect4):
    data = gzip.decompress((connect4 / "checkpoint_2.pt.gz").read_bytes())
    content = torch.load(io.BytesIO(data), weights_only=True)
    for name, value in content.items():
        for odd in ODD_VALUES:
            if type(odd) is not type(value) and not (type(odd) is int and type(value) is float):
                torch.save(content | {name: odd}, "odd.pt")
                with pytest.raises(UserError, match=r"odd\.pt"):
                    read_checkpoint(Path("odd.pt"))


def lines_of(valid, rounds):
    """Valid lines among the mutants keep the engine in positions worth testing."""
    rng, valid = random.Random(2), valid.encode().split(b";")
    lines = (line for bad in mutants(valid, rounds) for line in (bad, rng.choice(valid)))
    return b"\n".join(lines) + b"\n"


@pytest.mark.parametrize("game", ["Go5", "Hex5pie", "Othello8"])
def test_gtp(cli, monkeypatch, game):
    valid = "1 play b c3;play w pass;play w d3;genmove b;genmove w;undo;komi 6.5;boardsize 7"
    valid += ";clear_board;showboard;final_score;fixed_handicap 2;place_free_handicap 3"
    valid += ";set_free_handicap a1 b2;time_settings 1 1 5;time_left b 1 0;known_command name"
    valid += ";final_status_list dead;reg_genmove b;play w swap-pieces;play b resign"
    flags = ["gtp", "--game", game, "--pure_mcts", "--num_rollouts=2", "--num_actor=1"]
    said = converse(cli, monkeypatch, lines_of(valid, 700) + b"77 protocol_version\n", *flags)
    assert said.endswith("=77 2\n\n")


def test_uci(cli, monkeypatch):
    valid = "uci;ucinewgame;position startpos moves e2e4 e7e5;go nodes 2;go depth 1;go movetime 1"
    valid += ";position fen k7/8/2K5/8/8/8/8/7R w - - 0 1 moves h1h8;go mate 1;ponderhit"
    valid += ";go wtime 5 btime 5 winc 0 binc 0 movestogo 3;go ponder searchmoves e2e4;debug on"
    valid += ";setoption name MultiPV value 2;setoption name Hash value 1"
    typed = lines_of(valid, 300).replace(b"\n", b"\nstop\n") + b"isready\n"
    said = converse(cli, monkeypatch, typed, "uci", "--pure_mcts", "--num_actor=1")
    assert said.endswith("readyok\n")


@pytest.mark.parametrize(
    ("command", "valid"), [("tp", "0 1 2;0;1, 4"), ("human", "c3;undo;hint;help;moves;b2")]
)
def test_lines_at_a_terminal(cli, monkeypatch, command, valid):
    flags = [command, "--game=Hex19", "--pure_mcts", "--num_rollouts=1", "--num_actor=1"]
    assert converse(cli, monkeypatch, lines_of(valid, 60), *flags)


def test_workers_messages():
    games, count, _ = games_of("Hex4")
    with learner() as run, contextlib.closing(GrpcClient(run.workers.endpoint)) as client:
        delivery = first_delivery(client, count)
        calls = {
            "Join": (client.call, protocol.encode(HELLO)),
            "Deliver": (client.call, protocol.encode(delivery, games)),
            "Fetch": (client.stream, protocol.encode(protocol.WeightsRequest(""))),
        }
        for name, (call, valid) in calls.items():
            for message in mutants([valid], 200):
                try:
                    list(call(name, message))
                except (UserError, protocol.DisconnectedError) as error:
                    assert "Exception" not in str(error), message[:300]
        run.workers.raise_failure()
        assert run.workers.totals()["refusals"] > 100 and json.dumps(vars(client.join(HELLO)))
