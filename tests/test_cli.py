import gzip
import io
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from pypolygames import load_game
from pypolygames.checkpoint.locking import claim_folder
from pypolygames.cli import COMMANDS


@pytest.mark.parametrize(
    "arguments", [["--help"], ["train", "--help"], ["games"], ["perft", "--game=Hex3", "--depth=2"]]
)
def test_light_commands_do_not_import_torch(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "pypolygames", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "pypolygames.cli" in done.stderr and " torch" not in done.stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(cli, capsys, command):
    with pytest.raises(SystemExit, match="0"):
        cli(command, "--help")
    assert "--json" in capsys.readouterr().out


def test_games_and_perft(cli):
    (games,) = cli.json("games")
    assert all(load_game(entry["name"]).players == entry["players"] for entry in games)
    assert cli("perft", "--game-name", "tictactoe", "--depth", "3") == "504\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train", "name a game"),
        ("train --game=Conect4", "Connect4"),
        ("train --game=Hex99", "99"),
        ("train --game=Go9 --game_options kommi=3", "komi"),
        ("train --game=Hex5 --lr=-1", "--lr must be from 0 to 10"),
        ("train --game=Hex5 --lr=nan", "--lr must be a number"),
        ("train --game=Hex5 --batchsize=1.5", "a whole number"),
        ("train --game=Hex5 --devices=cuda:99", "no device cuda:99"),
        ("train --game=Hex5 --replay_warmup=9 --replay_capacity=8", "cannot be more"),
        ("train --game=Hex5 --init_epoch=3", "no checkpoint of epoch 3"),
        ("train --game=Hex5 --init_checkpoint=missing", "cannot read missing"),
        ("train --game=Hex5 --opponent_model_path=missing", "cannot read missing"),
        ("train --game=Hex5 --keep_checkpoints=some", "or all"),
        ("train --game=Hex5 --patience=2 --eval_share=0", "counts ratings"),
        ("train --game=WeakSchur_3_23 --tournament_mode", "one player"),
        ("train --game=Hex5 --epochs=3", "unrecognized"),
        ("train --game=Hex5 --listen=tcp://0.0.0.0:5555", "needs --credentials"),
        ("train --game=Hex5 --listen=5555", "write tcp://HOST:PORT"),
        ("train --game=Hex5 --listen=tcp://localhost:99999", "from 1 to 65535"),
        ("train --game=Hex5 --listen=tcp://localhost:5555 --credentials=none", "cannot read"),
        ("train --game=Hex5 --listen=tcp://localhost:5555 --deterministic", "leave out --listen"),
        ("train --connect=tcp://localhost:1 --listen=tcp://localhost:2", "either --listen or"),
        ("traineval --game=Hex5 --opponent=nobody", "there is no player"),
        ("traineval --game=Hex5 --openings=missing", "cannot read missing"),
        ("eval --game=Hex5", "either --checkpoint or --checkpoint_dir"),
        ("eval --checkpoint_dir=missing", "no whole checkpoint"),
        ("eval --checkpoint=random", "name a game"),
        ("eval --game=Hex5 --checkpoint=mcts:many", "not a budget"),
        ("eval --game=Hex5 --checkpoint=random --sprt 20 0", "the lower first"),
        ("eval --game=Hex5 --checkpoint=random --real_time", "give --checkpoint_dir"),
        ("eval --game=Hex5 --checkpoint=random --opening_plies=30", "do not last"),
        ("eval --game=Hex5 --checkpoint=gtp:no-such-engine", "cannot find the program"),
        ("eval --game=Hex5 --checkpoint=uci:true", "UCI is for Amazons"),
        ("eval --game=WeakSchur_3_23 --checkpoint=random --opponent=random", "one player"),
        ("tournament --game=Hex5 random", "2 to 500 players"),
        ("tournament --game=Hex5 random random", "named twice"),
        ("tournament --game=Hex5 random mcts:5 --anchor=mcts", "not one of the players"),
        ("perft --game=Chess --depth=1 --position=nonsense", "FEN"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(cli, arguments, cause):
    assert cause in cli.refusal(*arguments.split())


def test_a_folder_is_kept_for_its_own_run(cli, connect4):
    shutil.copytree(connect4, "run")
    train = ["train", "--checkpoint_dir=run", "--num_epoch=1"]
    assert "holds a run of Connect4, not Hex5" in cli.refusal(*train, "--game=Hex5")
    assert "has --blocks 1, not 2" in cli.refusal(*train, "--blocks=2")
    with claim_folder(Path("run")):
        assert "another run is using" in cli.refusal(*train)


class Trap:
    def __reduce__(self):
        return Path("sprung").touch, ()


def test_files_that_are_not_checkpoints_are_refused_and_never_run(cli, connect4):
    whole = (connect4 / "checkpoint_2.pt.gz").read_bytes()
    content = torch.load(io.BytesIO(gzip.decompress(whole)), weights_only=True)

    def changed(**fields):
        torch.save(content | fields, buffer := io.BytesIO())
        return gzip.compress(buffer.getvalue())

    for data, cause in [
        (b"", "not a checkpoint"),
        (whole[:-9], "cut or damaged"),
        (gzip.compress(pickle.dumps(Trap(), protocol=2)), "other than weights"),
        (changed(weights={}), "not a whole network"),
        (changed(format_version=2), "newer release"),
    ]:
        Path("file").write_bytes(data)
        assert cause in cli.refusal("analyze", "--checkpoint=file")


def test_analyze_gives_a_line_for_each_position(cli, connect4):
    Path("positions").write_text("start\n\n4 1 4 1 4 1  # a win\r\n414141\n1 1 1 1 1 1\n")
    command = ["analyze", "--checkpoint", connect4, "--positions=positions"]
    start, win, same, full = cli.json(*command, "--num_rollouts=50")
    assert sum(start["policy"].values()) == pytest.approx(1) and start["move"] in start["policy"]
    assert win == same and (win["move"], win["value"]) == ("4", 1)
    assert list(full["policy"]) == list("234567")
    assert cli.json(*command, "--num_rollouts=0")[1]["value"] < 1  # no shortcut
    assert "best 4" in cli(*command)

    for text, cause in ("4\n4 9", "line 2"), ("4141414", "the game is over"), ("", "no position"):
        Path("positions").write_text(text)
        assert cause in cli.refusal(*command)


@pytest.mark.parametrize(
    "data",
    [
        "4 4 5\r\n3 2\r\n".encode("utf-8-sig"),
        "4 4 5\r\n3 2".encode("utf-16"),
        "4 4 5  # é\r3 2\r".encode("cp1252"),
        b'"4","4","5"\n3;2;\n',
        "4\u00a04\t5\u200b \n\ufeff3 2\n\n".encode(),
    ],
    ids=["marked", "utf-16", "ansi", "spreadsheet", "pasted"],
)
def test_positions_mean_the_same_however_they_were_saved(cli, connect4, data):
    Path("clean").write_text("4 4 5\n3 2\n")
    Path("saved").write_bytes(data)
    command = ["analyze", "--checkpoint", connect4, "--num_rollouts=0", "--positions"]
    assert cli.json(*command, "saved") == cli.json(*command, "clean")


def test_bench_reports_each_rate(cli):
    (rates,) = cli.json("bench", "--game=Hex3", "--blocks=1", "--channels=8", "--seconds=0.05")
    for name in "native_evals", "torchscript_evals", "selfplay_sims", "train_samples":
        assert rates[f"{name}_per_cpu_s"] > 0
    assert rates["torch_train_samples_per_cpu_s"] > 0
