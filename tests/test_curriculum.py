import dataclasses
import json
from pathlib import Path

import pytest
import torch

from pypolygames import _core
from pypolygames.checkpoint.folder import load_checkpoint
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.models.spec import ModelSpec
from pypolygames.training import loop
from pypolygames.training.recipe.traits import easier_games
from pypolygames.training.run import open_run
from pypolygames.training.selfplay import curriculum
from pypolygames.training.selfplay.prefill import ReplayPrefill
from tests.helpers import TINY, prepare, read_lines, stirred, wait_until

TRAIN = ["train", "--game=Hex9", "--checkpoint_dir=run", *TINY, "--eval_share=0"]


def widths():
    return [epoch["board_width"] for epoch in read_lines("run/metrics.jsonl")]


def replayed_game():
    return json.loads(Path("run/replay.bin").read_bytes().partition(b"\n")[0])["game"]


@pytest.mark.parametrize(
    ("name", "boards"),
    [
        ("Hex11pie", ["Hex6pie", "Hex8pie"]),
        ("Havannah8", ["Havannah3", "Havannah4", "Havannah6"]),
        ("Go19", ["Go5", "Go7", "Go9", "Go12", "Go15"]),
        ("Othello10", ["Othello6", "Othello8"]),
        ("NoGo9", ["NoGo5", "NoGo7"]),
        ("Breakthrough", ["Breakthrough_6_6"]),
        ("Connect4", []),
        ("WeakSchur_9_30", []),
        ("Hex6", []),
        ("Connect6", []),
    ],
)
def test_one_network_fits_a_game_and_its_smaller_boards(name, boards):
    game = _core.load_game(name, {"komi": "5.5"} if name == "Go19" else {})
    assert [board.name for board in easier_games(game)] == boards
    weights = Checkpoint.untrained(ModelSpec.default(game, 1, 8), 0).weights
    for board in easier_games(game):
        assert board.options == game.options and ModelSpec.default(board, 1, 8).fits(weights)


@pytest.mark.parametrize(
    ("options", "limits"),
    [
        ({}, [31, 62, 125, 250, 500]),
        ({"adjudicate": "progress", "plies": "120"}, [30, 60]),
        ({"adjudicate": "progress", "plies": "40"}, []),
    ],
)
def test_a_game_that_random_play_never_ends_is_first_cut_short_and_adjudicated(options, limits):
    games = easier_games(_core.load_game("ChineseCheckers", options))
    assert [game.max_plies for game in games] == limits
    assert all(game.options["adjudicate"] == "progress" for game in games)


def test_a_run_learns_from_the_results_of_shorter_games_and_ends_in_its_own(cli):
    cli(*TRAIN, "--game=ChineseCheckers", "--game_options=plies=60", "--num_epoch=12")
    epochs = [epoch for epoch in read_lines("run/metrics.jsonl") if "draw_rate" in epoch]
    assert epochs[0]["game_length"] == 30 and min(epoch["draw_rate"] for epoch in epochs) < 0.5
    assert epochs[-1]["game_length"] == 60 and epochs[-1]["draw_rate"] == 1
    assert replayed_game() == "ChineseCheckers adjudicate=draw plies=60"


def test_a_run_with_a_limit_spends_its_second_half_on_its_own_board(cli):
    cli(*TRAIN, "--num_epoch=8")
    assert widths() == [5, 7, 7, 9, 9, 9, 9, 9] and replayed_game() == "Hex9"
    assert "from Hex5" in cli.err and "moves on to Hex9" in cli.err
    assert load_checkpoint("run/checkpoint_1.pt.gz").spec.game.name == "Hex9"
    epochs = read_lines("run/metrics.jsonl")
    assert [epoch["num_sample"] for epoch in epochs] == [80 * n for n in range(1, 9)]
    for name in "num_add", "simulations":
        assert (totals := [epoch[name] for epoch in epochs]) == sorted(totals)
    cli(*TRAIN, "--num_epoch=2")
    assert widths()[8:] == [9, 9] and "warning" not in cli.err


def test_a_run_with_no_limit_goes_by_steps_and_resumes_on_its_board(monkeypatch):
    def train_until(epoch):
        def stop(metrics):
            if metrics["epoch"] == epoch:
                raise InterruptedError

        with pytest.raises(InterruptedError), open_run(*prepare(values), stop) as run:
            restored = run.self_play.assembler.buffer_size()
            loop.train(run)
        return restored

    monkeypatch.setattr(curriculum, "STEPS_FOR_EACH_CELL", 0.3)
    values = dict(flag[2:].split("=") for flag in [*TRAIN[1:], "--deterministic=true"])
    assert train_until(3) == 0 and replayed_game() == "Hex7"
    assert train_until(6) > 0 and replayed_game() == "Hex9"
    assert widths() == [5, 7, 7, 7, 9, 9]


@pytest.mark.parametrize(
    "flag",
    [
        "--curriculum=false",
        "--tournament_mode",
        "--opponent_model_path=other.pt",
        "--init_checkpoint=other.pt",
        "--model_name=NanoFCLogitModel",
    ],
)
def test_some_runs_keep_to_their_own_board(cli, flag):
    stirred("Hex9", "other.pt", blocks=1, channels=8)
    cli(*TRAIN, "--num_epoch=6", "--per_thread_batchsize=1", flag)
    assert widths() == [9] * 6


@pytest.mark.parametrize("flags", [{"compile": True}, {"listen": "tcp://127.0.0.1:1"}])
def test_so_do_runs_that_compile_or_take_workers(flags):
    parts = prepare({"game": "Hex9", "devices": ["cpu"]} | flags)
    assert curriculum.Curriculum(*parts).spec.game.name == "Hex9"


@pytest.mark.parametrize(
    "flags", [{}, {"tournament_mode": True}, {"model_name": "NanoFCLogitModel"}]
)
def test_the_first_games_are_of_the_first_board_and_are_kept(flags):
    values = {"game": "Hex9", "devices": ["cpu"], "num_threads": 2} | flags
    prefill = ReplayPrefill(values)
    wait_until(prefill._assembler.is_holding)
    with open_run(*prepare(values | {"num_epoch": 0}), prefill=prefill) as run:
        assert run.self_play.totals()["num_add"] > 4000


def test_a_run_on_a_gpu_begins_on_the_same_board():
    config, resources, state = prepare({"game": "Go9", "devices": ["cpu"]})
    on_gpu = dataclasses.replace(resources, inference_devices=[torch.device("cuda")])
    assert curriculum.Curriculum(config, on_gpu, state).spec.game.name == "Go5"
