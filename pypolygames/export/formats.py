"""Each kind of file: how it is written, and how it is read back."""

import dataclasses
import io
import logging
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from pypolygames.errors import require_extra
from pypolygames.export.frozen import FrozenNetwork
from pypolygames.models import torchscript

DESCRIPTION = "pypolygames.json"  # its name inside the file

Run = Callable[[Tensor], Sequence[Tensor]]


@dataclasses.dataclass(frozen=True)
class ExportJob:
    frozen: FrozenNetwork
    example: Tensor
    free_board: bool
    description: str

    @property
    def free_axes(self) -> dict[str, Any]:
        names = {0: "batch"} | ({2: "height", 3: "width"} if self.free_board else {})
        return {"planes": dict.fromkeys(names, torch.export.Dim.DYNAMIC)}


def _torchscript(job: ExportJob) -> tuple[bytes, Run]:
    data = torchscript.to_bytes(torchscript.freeze(job.frozen), {DESCRIPTION: job.description})
    return data, torchscript.from_bytes(data)


def _torch_export(job: ExportJob) -> tuple[bytes, Run]:
    program = torch.export.export(job.frozen, (job.example,), dynamic_shapes=job.free_axes)
    file = io.BytesIO()
    torch.export.save(program, file, extra_files={DESCRIPTION: job.description})
    return file.getvalue(), torch.export.load(io.BytesIO(file.getvalue())).module()


def _onnx(job: ExportJob) -> tuple[bytes, Run]:
    for module in "onnxscript", "onnxruntime":
        require_extra("onnx", module)
    import onnxruntime

    program = torch.onnx.export(
        job.frozen,
        (job.example,),
        output_names=["policy", "value"],
        dynamic_shapes=job.free_axes,
        dynamo=True,
        verbose=False,
    )
    assert program is not None
    program.model.metadata_props[DESCRIPTION] = job.description
    data = program.model_proto.SerializeToString()
    session = onnxruntime.InferenceSession(data, providers=["CPUExecutionProvider"])
    return data, lambda planes: list(
        map(torch.tensor, session.run(None, {"planes": planes.numpy()}))
    )


def serialize(kind: str, job: ExportJob) -> tuple[bytes, Run]:
    """The file's bytes, and the network as loaded from them."""
    writers = {"torchscript": _torchscript, "torch_export": _torch_export, "onnx": _onnx}
    # The exporters warn of their own insides. The result is checked instead.
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            return writers[kind](job)
    finally:
        logging.disable(before)
