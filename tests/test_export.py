import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch

from pypolygames import _core
from pypolygames.export import formats
from tests.helpers import ROOT, analyses, largest_gap, stirred

# Each defines `run` and `text` in a process that cannot import the modules named.
LOADERS = {
    "onnx": """
forbid("torch", "pypolygames", "onnx")
import onnxruntime
session = onnxruntime.InferenceSession("net.onnx")
text = session.get_modelmeta().custom_metadata_map["pypolygames.json"]
run = lambda planes: session.run(None, {"planes": planes})
""",
    "pt": """
forbid("pypolygames")
import torch
files = {"pypolygames.json": ""}
module = torch.jit.load("net.pt", _extra_files=files)
text = files["pypolygames.json"]
run = lambda planes: module(torch.tensor(planes))
""",
    "pt2": """
forbid("pypolygames")
import torch
files = {"pypolygames.json": ""}
module = torch.export.load("net.pt2", extra_files=files).module()
text = files["pypolygames.json"]
run = lambda planes: module(torch.tensor(planes))
""",
}
SCRIPT = """
import json, sys, numpy
forbid = lambda *names: sys.modules.update(dict.fromkeys(names))
{}
found = json.loads(text)
inputs = [[sample["planes"] for sample in found["samples"]], numpy.load("larger.npy")]
found["outputs"] = [[o.tolist() for o in run(numpy.array(i, "float32"))] for i in inputs]
print(json.dumps(found))
"""


def as_analysis(legal, policy, value):
    shares = torch.tensor(policy)[list(legal.values())].softmax(0).tolist()
    return {"value": value[0], "policy": dict(zip(legal, shares, strict=True))}


@pytest.mark.parametrize("suffix", LOADERS)
def test_an_export_runs_without_this_package_on_any_board_and_matches_analyze(cli, suffix):
    stirred("Hex5pie", "net.pt.gz", blocks=2, channels=8, predict_end_state=True)
    assert "any board size" in cli("export", "--checkpoint=net.pt.gz", f"--out=net.{suffix}")
    assert not cli.err
    data = Path(f"net.{suffix}").read_bytes()
    if suffix == "onnx":
        model = onnx.load_from_string(data)
        ends = [*model.graph.input, *model.graph.output]
        axes = [
            [d.dim_param or d.dim_value for d in end.type.tensor_type.shape.dim] for end in ends
        ]
        assert axes == [["batch", 9, "height", "width"], ["batch", "logits"], ["batch", 2]]
        assert [opset.version for opset in model.opset_import] == [18]
    else:
        archive = zipfile.ZipFile(io.BytesIO(data))
        data = b"".join(map(archive.read, archive.namelist()))
    assert str(ROOT).encode() not in data and b"site-packages" not in data
    larger = _core.State(_core.load_game("Hex9pie"))
    larger.play("c4")
    np.save("larger.npy", larger.planes().transpose(2, 0, 1)[None])
    command = [sys.executable, "-c", SCRIPT.format(LOADERS[suffix])]
    found = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)

    samples, (outputs, (policy, value)) = found["samples"], found["outputs"]
    wanted = analyses(cli, "net.pt.gz", [sample["moves"] for sample in samples])
    got = [as_analysis(s["legal"], *row) for s, *row in zip(samples, *outputs, strict=True)]
    assert largest_gap(got, wanted) < 1e-5
    assert (
        largest_gap([as_analysis(s["legal"], s["policy"], s["value"]) for s in samples], wanted)
        < 1e-5
    )
    legal = dict(zip(larger.legal_moves(), larger.logits(), strict=True))
    wanted = analyses(cli, "net.pt.gz", [["c4"]], "--game=Hex9pie")
    assert largest_gap([as_analysis(legal, policy[0], value[0])], wanted) < 1e-5
    assert "transposed" in found["encoding"] and len(found["planes"]["names"]) == 9


@pytest.mark.parametrize(
    ("game", "model", "free"),
    [
        ("Hex4", {"model_name": "ResConvConvLogitPoolModel", "blocks": 1, "pooling": True}, True),
        ("WeakSchur_3_20", {"model_name": "AmazonsModel", "fcsize": 8}, False),
    ],
)
def test_other_models_export_with_no_batch_norm_and_no_gradients(cli, game, model, free):
    stirred(game, "net.pt.gz", bn=True, **model)
    for suffix in LOADERS:
        (report,) = cli.json("export", "--checkpoint=net.pt.gz", f"--out=net.{suffix}")
        assert report["any_board_size"] == free
    program = torch.export.load("net.pt2")
    assert "conv2d" in str(program.graph) and "batch_norm" not in str(program.graph)
    assert not any(weight.requires_grad for weight in program.parameters())


def test_a_network_of_the_users_own_exports(cli):
    own = f"--model_name={ROOT}/examples/squeeze_net.py:Net"
    cli("train", "--game=Hex4", own, "--num_epoch=0", "--blocks=1")
    assert "any board size" in cli("export", "--checkpoint=runs/hex4", own, "--out=net.pt")


def test_a_file_that_gives_other_outputs_is_not_written(cli, monkeypatch):
    stirred("Hex4", "net.pt.gz", blocks=1, channels=8)
    assert "give --format" in cli.refusal("export", "--checkpoint=net.pt.gz", "--out=net")
    monkeypatch.setattr(formats, "_torchscript", lambda job: (b"", lambda x: job.frozen(1 - x)))
    assert "differs" in cli.refusal("export", "--checkpoint=net.pt.gz", "--out=net.pt")
    assert not Path("net.pt").exists()


def test_every_game_describes_its_planes():
    games = [_core.load_game(family.examples[0]) for family in _core.families()]
    assert not [game.name for game in games if len(game.encoders[0].about) < 80]
