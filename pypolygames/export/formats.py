"""Each kind of file: how it is written, and how it is read back."""

import dataclasses
import io
import logging
import warnings
import zipfile
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from pypolygames.errors import require_extra
from pypolygames.export.frozen import FrozenNetwork
from pypolygames.models import torchscript

DESCRIPTION = "pypolygames.json"  # its name inside the file
ONNX_OPSET = 18  # the oldest that the exporter writes, and so the one that most runtimes read

Run = Callable[[Tensor], Sequence[Tensor]]


@dataclasses.dataclass(frozen=True)
class ExportJob:
    frozen: FrozenNetwork
    example: Tensor
    free_board: bool
    description: str

    @property
    def free_axes(self) -> dict[int, str]:
        return {0: "batch"} | ({2: "height", 3: "width"} if self.free_board else {})


def _torchscript(job: ExportJob) -> tuple[bytes, Run]:
    saved = torchscript.to_bytes(torchscript.freeze(job.frozen), {DESCRIPTION: job.description})
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(saved)) as source, zipfile.ZipFile(file, "w") as archive:
        for name in source.namelist():
            if not name.endswith(".debug_pkl"):  # they hold source code, with its paths
                archive.writestr(zipfile.ZipInfo(name), source.read(name))
    return file.getvalue(), torchscript.from_bytes(file.getvalue())


def _torch_export(job: ExportJob) -> tuple[bytes, Run]:
    axes = {"planes": dict.fromkeys(job.free_axes, torch.export.Dim.DYNAMIC)}
    program = torch.export.export(job.frozen, (job.example,), dynamic_shapes=axes)
    for node in program.graph.nodes:
        node.meta.pop("stack_trace", None)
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
        dynamic_shapes={"planes": job.free_axes},
        opset_version=ONNX_OPSET,
        dynamo=True,
        verbose=False,
    )
    assert program is not None
    program.model.metadata_props[DESCRIPTION] = job.description
    model = program.model_proto
    graph = model.graph
    for part in (
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.value_info,
        *graph.initializer,
    ):
        del part.metadata_props[:]  # stack traces, with their paths
    del graph.value_info[:]  # the inner shapes, whose names are generated
    for output in graph.output:
        for axis, name in zip(output.type.tensor_type.shape.dim, ["batch", "logits"], strict=True):
            if axis.dim_param:
                axis.dim_param = name
    data = model.SerializeToString()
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
