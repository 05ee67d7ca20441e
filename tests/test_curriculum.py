import json
import re
from pathlib import Path

import pytest

from pypolygames import _core
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.games.loading import easier_games
from pypolygames.models.spec import ModelSpec
from pypolygames.training.parts import open_run
from pypolygames.training.recipe import stages
from pypolygames.training.run import go_through_stages
from tests.helpers import (
    ROOT,
    TINY,
    free_port,
    newest,
    prepare,
    process,
    read_lines,
    stirred,
    torchrun,
)

TRAIN = ["train", "--game=Hex9", "--checkpoint_dir=run", *TINY, "--eval_share=0"]


def widths():
    return [epoch["board_width"] for epoch in read_lines("run/metrics.jsonl")]


def replayed_game(name="replay.bin"):
    return json.loads(Path("run", name).read_bytes().partition(b"\n")[0])["game"]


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
        ("Connect4_12_9", ["Connect4_8_5", "Connect4_10_7"]),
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
    assert widths() == [5, 5, 7, 7, 9, 9, 9, 9] and replayed_game() == "Hex9"
    assert "stages     Hex5, 1 blocks" in cli.err and "Next stage: Hex9" in cli.err
    stored = newest("run/checkpoint_1.pt.gz").stages
    assert [stage["game"] for stage in stored] == ["Hex5", "Hex7", "Hex9"]
    assert newest("run/checkpoint_1.pt.gz").spec.game.name == "Hex9"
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
            go_through_stages(run)
        return restored

    monkeypatch.setattr(stages, "STEPS_FOR_EACH_CELL", 0.3)
    values = dict(flag[2:].split("=") for flag in [*TRAIN[1:], "--deterministic=true"])
    assert train_until(3) == 0 and replayed_game() == "Hex7"
    assert train_until(6) > 0 and replayed_game() == "Hex9"
    assert widths() == [5, 5, 7, 7, 7, 9]


@pytest.mark.parametrize(
    ("flag", "reason"),
    [
        ("--curriculum=false", ""),
        ("--opponent_model_path=dense.pt", "the same weights do not fit them"),
        ("--init_checkpoint=other.pt", "the run starts from what was learnt elsewhere"),
        ("--model_name=NanoFCLogitModel", "this network is built for one board"),
    ],
)
def test_a_run_that_keeps_to_its_own_board_says_why(cli, flag, reason):
    stirred("Hex9", "other.pt", blocks=1, channels=8)
    stirred("Hex9", "dense.pt", model_name="NanoFCLogitModel")
    cli(*TRAIN, "--num_epoch=2", "--per_thread_batchsize=1", flag)
    assert (
        widths() == [9, 9] and ("no easier games" in cli.err) == bool(reason) and reason in cli.err
    )


@pytest.mark.parametrize(
    "flags",
    [
        "--tournament_mode",
        "--opponent_model_path=other.pt",
        "--evaluator=channel --learner=torch --per_thread_batchsize=1 --tournament_mode",
    ],
)
def test_the_stages_are_the_same_with_opponents_and_on_any_evaluator(cli, flags):
    stirred("Hex9", "other.pt", blocks=1, channels=8)
    cli(*TRAIN, "--num_epoch=8", *flags.split())
    sizes = [epoch["league_size"] for epoch in read_lines("run/metrics.jsonl")]
    assert widths() == [5, 5, 7, 7, 9, 9, 9, 9] and "warning" not in cli.err
    assert sizes == ([1] * 8 if "other" in flags else list(range(1, 9)))


@pytest.mark.deep
def test_ranks_and_a_worker_go_through_the_stages_together():
    address, boards = f"tcp://127.0.0.1:{free_port()}", ["Hex5", "Hex7", "Hex9"]
    command = ["train", f"--connect={address}", "--devices=cpu", "--num_threads=1"]
    flags = [f"--listen={address}", "--num_threads=1", "--saving_period=1000", "--sample_ratio=0.1"]
    with (
        process(*TRAIN, *flags, launcher=torchrun(2), module="tests.led_by_worker") as run,
        process(*command) as worker,
    ):
        assert run.wait(200) == 0, run.output()
        assert re.findall(r"plays (\w+) for", worker.output()) == boards
    assert sorted(set(widths())) == [5, 7, 9]
    assert [replayed_game(f"replay_{rank}_of_2.bin") for rank in (0, 1)] == ["Hex9"] * 2


def test_own_rules_name_their_easier_games(cli):
    rules = (ROOT / "tests/user_games/corners.py").read_text()
    Path("corners.py").write_text(rules)
    cli(*TRAIN, "--game=corners.py", "--num_epoch=8", "--num_threads=1")
    assert widths() == [3, 3, 4, 4, 5, 5, 5, 5]
    Path("wrong.py").write_text(rules.replace('{"size"', '{"side"'))
    assert "easier game of Corners" in cli.refusal("train", "--game=wrong.py")
    Path("endless.py").write_text(rules.replace("self.size - 1} if", "self.size} if"))
    assert "easier games in a row" in cli.refusal("train", "--game=endless.py")


def test_a_run_that_saves_no_games_resumes_in_its_stage(cli, monkeypatch):
    monkeypatch.setattr(stages, "STEPS_FOR_EACH_CELL", 0.3)
    flags = ["--max_total_time=1000", "--do_not_save_replay_buffer", "--num_epoch=3"]
    cli(*TRAIN, *flags)
    cli(*TRAIN, *flags)
    assert widths() == [5, 5, 7, 7, 7, 9]


def test_a_compiled_learner_has_the_same_stages():
    config, *_ = prepare({"game": "Go9", "devices": ["cpu"], "compile": True})
    assert [stage.spec.game.name for stage in config.recipe.stages[:3]] == ["Go5", "Go7", "Go9"]
