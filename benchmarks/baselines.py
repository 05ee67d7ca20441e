"""Other systems' speed at the same work, each on one thread."""

import logging
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import onnxruntime
import pyspiel
import torch
from onnxruntime import quantization

from pypolygames.checkpoint.format import Checkpoint
from pypolygames.models.weights import folded
from pypolygames.training import speed

OPEN_SPIEL_NAMES = {
    "Connect4": "connect_four",
    "Hex11": "hex(board_size=11)",
    "Othello8": "othello",
    "Havannah8": "havannah(board_size=8)",
    "Breakthrough": "breakthrough",
    "Go9": "go(board_size=9,komi=7.5)",
    "Chess": "chess",
}


def open_spiel_mcts(game_name: str, simulations: int) -> speed.Work:
    """Its C++ MCTSBot from the opening position, with one playout a simulation."""
    game = pyspiel.load_game(OPEN_SPIEL_NAMES[game_name])
    playouts = pyspiel.RandomRolloutEvaluator(1, 0)
    bot = pyspiel.MCTSBot(game, playouts, 1.4, simulations, 1000, True, 0, False)
    return lambda: bot.mcts_search(game.new_initial_state()).explore_count


class _Calibration(quantization.CalibrationDataReader):
    def __init__(self, planes: torch.Tensor) -> None:
        self._batches = iter([{"planes": planes.numpy()}])

    def get_next(self) -> dict | None:
        return next(self._batches, None)


def onnx_evaluations(checkpoint: Checkpoint) -> Iterator[tuple[str, speed.Work]]:
    """ONNX Runtime at each batch size, in float32 and quantised, with a description of each."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3

    def work_for(session: onnxruntime.InferenceSession, size: int) -> speed.Work:
        feed = {"planes": speed.random_planes(checkpoint, size).numpy()}
        return lambda: len(session.run(None, feed)[0])

    with tempfile.TemporaryDirectory() as scratch:
        for form, path in _export(checkpoint, Path(scratch)).items():
            session = onnxruntime.InferenceSession(path, options)
            for size in speed.BATCH_SIZES:
                yield f"{form}, batch {size}", work_for(session, size)


def _export(checkpoint: Checkpoint, folder: Path) -> dict[str, Path]:
    module = folded(checkpoint.spec.build(checkpoint.weights))
    module = module.to(memory_format=torch.contiguous_format)
    for weight in module.parameters():  # the exporter merges equal ones, which cannot be quantised
        weight += 1e-6 * torch.randn_like(weight)
    planes = speed.random_planes(checkpoint, 64)
    paths = {"float32": folder / "float32.onnx"}
    logging.disable(logging.WARNING)
    with warnings.catch_warnings(action="ignore"):
        axes = {"planes": {0: "batch"}}
        names = {"input_names": ["planes"], "dynamic_axes": axes}
        torch.onnx.export(module, (planes,), paths["float32"], dynamo=False, **names)
        for form in quantization.QuantFormat:
            paths[f"int8 {form.name}"] = path = folder / f"{form.name}.onnx"
            quantization.quantize_static(
                paths["float32"],
                path,
                _Calibration(planes),
                quant_format=form,
                per_channel=True,
                activation_type=quantization.QuantType.QUInt8,
            )
    logging.disable(logging.NOTSET)
    return paths
