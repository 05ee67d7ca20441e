"""The checkpoints and command lines of the original Polygames."""

import gzip
import io
import json
import os
import shutil
import sys
import types
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch

from pypolygames import _core
from pypolygames.checkpoint import container
from pypolygames.legacy import flags, layout
from pypolygames.legacy.checkpoint import rename
from pypolygames.models.names import settled
from tests.helpers import TINY, analyses, largest_gap, newest, random_states, read_lines
from tests.reference import reference_path

SAMPLES = """
    breakthrough_ResConvConvLogitPoolModelV2 connect4_GenericModel connect4_NanoFCLogitModel
    connect4_ResConvFCLogitModel connect4_UConvFCLogitModel_pooling
    havannah5pie_ResConvConvLogitPoolModel hex11pie_ResConvConvLogitModel_allfeatures
    hex11pie_ResConvConvLogitPoolModelV2 hex5_UConvConvLogitModel othello6_DeepConvConvLogitModel
    othello8_ResConvConvLogitPoolModelV2
""".split()  # noqa: SIM905
QUICK = [flag for flag in TINY if not flag.startswith(("--blocks", "--channels"))]


def sample(name):
    path = reference_path(f"polygames-checkpoints/{name}.pt.gz")
    return path, json.loads(path.with_name(f"{name}.json").read_text())["positions"]


@pytest.fixture
def write_original(monkeypatch):
    """Saves a small Nano network for Hex3 as Polygames would, under its names."""
    module = types.ModuleType("pypolygames.params")
    for name in "GameParams", "ModelParams":
        setattr(module, name, type(name, (), {"__module__": module.__name__}))

    def write(path, game="Hex3", extra=None, **options):
        game_params, model_params = module.GameParams(), module.ModelParams()
        vars(game_params).update(game_name=game, turn_features=True)
        vars(model_params).update(
            model_name="NanoConvLogitModel", nnsize=2, nnks=None, at=Path("x")
        )
        shapes = {
            "net.0.weight": (6, 3, 3, 3),
            "net.0.bias": (6,),
            "v.weight": (1, 54),
            "v.bias": (1,),
        }
        shapes |= {"pi_logit.weight": (1, 6, 3, 3), "pi_logit.bias": (1,), "net.training": ()}
        generator = torch.Generator().manual_seed(0)
        weights = {
            key: torch.randn(shape, generator=generator) / 9 for key, shape in shapes.items()
        }
        content = {"epoch": 7, "model_state_dict": weights, "extra": extra}
        with monkeypatch.context() as patch:
            patch.setitem(sys.modules, module.__name__, module)
            torch.save(
                content | {"game_params": game_params, "model_params": model_params},
                path,
                **options,
            )

    return write


@pytest.mark.parametrize("name", SAMPLES)
def test_each_sample_gives_what_the_original_gave(cli, name):
    path, recorded = sample(name)
    assert largest_gap(analyses(cli, path, [p["moves"] for p in recorded]), recorded) < 1e-4
    spec = newest(path).spec
    for position in recorded:
        state = _core.State(spec.game)
        for move, place in zip(position["moves"], position["original_moves"], strict=True):
            assert list(layout.place_of(spec.game, state, move)) == place
            state.play(move)
        planes = state.planes(spec.encoder).transpose(2, 0, 1)
        assert np.abs(planes - position["original_input"]).max() < 1e-4


def test_one_trains_on_and_enters_a_tournament(cli):
    path, _ = sample("hex11pie_ResConvConvLogitPoolModelV2")
    cli(
        "train",
        "--init_checkpoint",
        path,
        "--game=Hex5pie",
        *QUICK,
        "--num_epoch=2",
        "--eval_share=0",
    )
    before, after = newest(path).weights, newest("runs/hex5pie").weights
    assert before.keys() == after.keys()
    assert 0 < (before["policy.out.weight"] - after["policy.out.weight"]).abs().max() < 0.1
    (result,) = cli.json(
        "tournament", "runs/hex5pie", path, "--num_game_eval=4", "--num_rollouts_eval=4"
    )
    assert [rating["games"] for rating in result["ratings"]] == [4, 4]


def test_its_folder_resumes_with_its_flags_and_its_files_stay(cli):
    path, _ = sample("connect4_NanoFCLogitModel")
    Path("old").mkdir()
    shutil.copy(path, "old/checkpoint_2.pt.gz")
    for epochs in 0, 1:
        cli(
            "train",
            "--checkpoint_dir=old",
            f"--num_epoch={epochs}",
            "--devices=cpu",
            "--eval_share=0",
        )
    assert Path("old/checkpoint_2.pt.gz").read_bytes() == path.read_bytes()
    (line,) = read_lines("old/metrics.jsonl")
    assert (line["epoch"], line["step"], line["num_rollouts"]) == (3, 20, 8)


def test_convert_takes_the_originals_names(cli):
    path, _ = sample("hex5_UConvConvLogitModel")
    (report,) = cli.json(
        "convert",
        "--init_checkpoint",
        path,
        "--game_name=Hex7",
        "--out=new.pt.gz",
        "--skip",
        "v.weight",
    )
    assert [(c["name"], c["kept"]) for c in report["changes"]] == [("value.out.weight", 0)]


def test_every_container_loads_alike(cli, write_original):
    write_original("a.pt")
    write_original("b.pt", _use_new_zipfile_serialization=False)
    Path("c.pt.gz").write_bytes(gzip.compress(Path("b.pt").read_bytes()))
    for name in "ab":
        with zipfile.ZipFile(f"{name}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(f"{name}.pt", "checkpoint.pt")
    first, *others = (
        analyses(cli, n, [["b2"]]) for n in ("a.pt", "b.pt", "c.pt.gz", "a.zip", "b.zip")
    )
    assert all(other == first for other in others) and first[0]["value"] != 0


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


@pytest.mark.parametrize("new_container", [True, False])
def test_a_pickle_that_names_anything_else_is_refused_and_not_run(
    cli, write_original, new_container
):
    write_original("trap.pt", extra=Trap(), _use_new_zipfile_serialization=new_container)
    assert "mkdir, which was not run" in cli.refusal("analyze", "--checkpoint=trap.pt")
    assert not Path("sprung").exists()
    assert not any("pypolygames" in str(item) for item in torch.serialization.get_safe_globals())


@pytest.mark.parametrize("game", ["Minishogi", "Havannah5pieExt", "LudiiYavalath.lud"])
def test_another_game_is_refused_by_name(cli, write_original, game):
    write_original("other.pt", game)
    assert f"checkpoint for '{game}'" in cli.refusal("analyze", "--checkpoint=other.pt")


@pytest.mark.parametrize("kind", ["gzip", "zip", "compressed by torch"])
def test_a_file_that_unpacks_past_the_limit_is_refused(cli, monkeypatch, kind):
    monkeypatch.setattr(container, "MOST_UNPACKED_BYTES", 10_000)
    data, file = b"PK" + bytes(20_000), io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ["a"] if kind == "zip" else ["a/data.pkl", "a/version"]:
            archive.writestr(name, data)
    Path("bomb").write_bytes(gzip.compress(data) if kind == "gzip" else file.getvalue())
    assert "unpacks to over 10,000 bytes" in cli.refusal("analyze", "--checkpoint=bomb")


@pytest.mark.parametrize(
    ("model", "key", "ours"),
    [
        ("ResConvFCLogitModel", "resnets.1.0.0.0.0.weight", "trunk.blocks.1.layers.0.conv.weight"),
        ("ResConvFCLogitModel", "resnets.1.0.0.0.1.bias", "trunk.blocks.1.layers.0.norm.bias"),
        ("ResConvFCLogitModel", "resnets.1.0.1.bias", "trunk.blocks.1.layers.0.late_norm.bias"),
        (
            "ResConvConvLogitPoolModelV2",
            "resnets.0.2.0.1.bias",
            "trunk.blocks.0.layers.2.norm.bias",
        ),
        ("DeepConvFCLogitModel", "conv_nets.10.1.bias", "trunk.blocks.10.late_norm.bias"),
        ("GenericModel", "pi2.1.running_var", "policy.hidden.1.norm.running_var"),
        ("Connect4BenchModel", "fc_val.bias", "value.out.bias"),
    ],
)
def test_layouts_with_no_sample_have_their_names(model, key, ours):
    assert rename(key, settled({"model_name": model, "bn": True, "pooling": True})) == ours


def test_breakthrough_v2_is_transposed_and_othello_can_pass():
    game = _core.load_game("Breakthrough")
    state = random_states(game, 9)[-1]
    first, second = (state.planes(layout.adapter(game, n)) for n in layout.encoder_names(game))
    assert (first.transpose(1, 0, 2) == second).all() and (first != second).any()
    game = _core.load_game("Othello4")
    state = next(s for s in random_states(game, 200) if s.legal_moves() == ["pass"])
    assert state.logits(layout.adapter(game, layout.ENCODER)) == [16 + 2 * 4 + 2]


def test_a_command_line_of_the_original_runs(cli):
    line = """
        train --game_name Connect4 --model_name=UConvFCLogitModel --out_features=True --device cpu
        --nb_nets 1 --nnsize 1 --bn --save_dir old --num_epoch 1 --epoch_len 4 --batchsize 8
        --lr 1e-3 --eps 1.5e-4 --grad_clip 0.25 --num_game 2 --per_thread_batchsize 3
        --num_threads 0
        --num_rollouts 4 --replay_capacity 1000 --replay_warmup 40 --sync_period 2 --rewind 1
        --randomized_rollouts true --sampling_mcts false --act_batchsize 1 --bsfinder_max_bs 10
        --save_uncompressed --do_not_save_replay_buffer --tournament_mode off --player mcts
    """
    cli(*line.split())
    idle = [line.split()[1] for line in cli.err.splitlines() if line.endswith("no effect here")]
    assert idle == ["--sampling_mcts", "--act_batchsize", "--bsfinder_max_bs"]
    assert torch.load("old/checkpoint_1.pt", weights_only=True)["settings"]["num_game"] == 2
    assert not Path("old/replay.bin").exists()

    line = """
        eval --checkpoint_dir old --num_game_eval 2 --num_parallel_games_eval 1 --device_eval cpu
        --num_rollouts_opponent 2 --num_actor_eval 8 --eval_verbosity 1 --plot_server x
        --player forward
    """
    assert [match["epoch"] for match in cli.json(*line.split())] == [0, 1]
    assert cli.err.count(" got ") == 4
    assert "no device cuda:99" in cli.refusal(
        "eval", "--checkpoint=old", "--opponent=old", "--device_opponent=cuda:99"
    )
    (match,) = cli.json("eval", "--game_name=Hex3", "--pure_mcts", "--num_rollouts_eval=9")
    assert match["player"] == "mcts:9"


def test_the_guide_covers_every_flag():
    guide = (Path(__file__).parent.parent / "docs/from-polygames.md").read_text()
    assert not [flag for flag in flags.FLAGS if f"--{flag}`" not in guide]


def test_help_is_short_and_help_all_has_the_rest(cli, capsys):
    def listed(flag):
        with pytest.raises(SystemExit):
            cli("train", flag)
        return [line for line in capsys.readouterr().out.splitlines() if line.startswith("  --")]

    assert 12 <= len(listed("--help")) <= 15 and len(listed("--help-all")) > 60
