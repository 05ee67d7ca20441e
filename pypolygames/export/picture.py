"""Draws a network as SVG, from the way that a batch flows through it."""

import dataclasses
import functools
import html
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.fx.node import map_aggregate
from torch.overrides import TorchFunctionMode

from pypolygames.models.spec import ModelSpec

_ROW, _BOX, _WIDTH, _LANE, _TOP = 34, 26, 700, 14, 56  # in pixels
_FILLS = {"Conv": "#dbe9f6", "Linear": "#dff0df", "Batch": "#f3f3f3", "input": "#fde9c8"}


@dataclasses.dataclass(frozen=True)
class Node:
    name: str
    kind: str
    shape: list[int]  # of its output, for one position
    parameters: int
    sources: list[int]  # the nodes that it reads


def trace(spec: ModelSpec) -> list[Node]:
    """A node for the input, each layer with weights, each meeting of paths, and each output."""
    module, tracer = spec.build().train(), _Tracer()  # only training runs the auxiliary heads
    for name, layer in module.named_modules():
        if list(layer.parameters(recurse=False)) and not list(layer.children()):
            layer.register_forward_hook(functools.partial(tracer.note_layer, name))
    planes = torch.zeros(2, spec.encoder.channels, spec.encoder.height, spec.encoder.width)
    tracer.add("planes", "input", planes, [])
    with torch.no_grad(), tracer:
        outputs = module(planes)
    for name, tensor in outputs.items():
        tracer.add(name, "output", tensor, tracer.sources_of([tensor]))
    return tracer.nodes


class _Tracer(TorchFunctionMode):
    def __init__(self) -> None:
        super().__init__()
        self.nodes: list[Node] = []
        self._makers: dict[int, tuple[int, Tensor]] = {}  # holding a tensor keeps its id its own

    def add(
        self, name: str, kind: str, made: Tensor, sources: list[int], parameters: int = 0
    ) -> None:
        self._makers[id(made)] = len(self.nodes), made
        self.nodes.append(Node(name, kind, list(made.shape[1:]), parameters, sources))

    def sources_of(self, arguments: Sequence[Any]) -> list[int]:
        found = (self._makers.get(id(tensor)) for tensor in _tensors(arguments))
        return sorted({maker[0] for maker in found if maker})

    def note_layer(self, name: str, layer: nn.Module, inputs: Sequence[Any], output: Any) -> None:
        kind = type(layer).__name__
        if isinstance(layer, nn.Conv2d):
            kind += " {}x{}".format(*layer.kernel_size)
        count = sum(weight.numel() for weight in layer.parameters())
        self.add(name, kind, _tensors(output)[0], self.sources_of(inputs), count)

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        sources = self.sources_of([args, kwargs])
        result = function(*args, **kwargs or {})
        for tensor in _tensors(result) if sources else ():
            if len(sources) > 1:
                self.add("", function.__name__.strip("_"), tensor, sources)
            else:
                self._makers[id(tensor)] = sources[0], tensor
        return result


def _tensors(nested: Any) -> list[Tensor]:
    leaves: list[Any] = []
    map_aggregate(nested, leaves.append)
    return [leaf for leaf in leaves if isinstance(leaf, Tensor)]


def draw(title: str, nodes: Sequence[Node]) -> str:
    """A row for each node. A path that skips rows runs down a free lane on the right."""
    parts, lanes = [], list[int]()  # for each lane, the row from which it is free
    skips = sorted((source, row) for row, node in enumerate(nodes) for source in node.sources)
    for source, row in skips:
        start, end = (_TOP + _ROW * r + _BOX / 2 for r in (source, row))
        if row == source + 1:
            path = f"M{_WIDTH / 2} {start + _BOX / 2}V{end - _BOX / 2}"
        else:
            lane = next((i for i, free in enumerate(lanes) if free <= source), len(lanes))
            lanes[lane : lane + 1] = [row]
            path = f"M{_WIDTH} {start + 4}h{_LANE * (lane + 1.5)}V{end - 4}H{_WIDTH}"
        parts.append(f'<path d="{path}" fill="none" stroke="#555" marker-end="url(#arrow)"/>')
    for row, node in enumerate(nodes):
        kind = "input" if node.kind == "output" else node.kind
        fill = next((colour for start, colour in _FILLS.items() if kind.startswith(start)), "#fff")
        parts.append(
            f'<g transform="translate(0 {_TOP + _ROW * row})">'
            f'<rect x="10" width="{_WIDTH - 10}" height="{_BOX}" rx="5" fill="{fill}" '
            'stroke="#888"/>'
            f'<text x="20" y="18">{html.escape(node.name)}</text>'
            f'<text x="340" y="18">{html.escape(node.kind)}</text>'
            f'<text x="470" y="18">{" x ".join(map(str, node.shape))}</text>'
            f'<text x="{_WIDTH - 10}" y="18" text-anchor="end">'
            f"{f'{node.parameters:,}' if node.parameters else ''}</text></g>"
        )
    width, height = _WIDTH + _LANE * (len(lanes) + 2), _TOP + _ROW * len(nodes)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="13">'
        '<marker id="arrow" markerWidth="6" markerHeight="6" refX="6" refY="3" orient="auto">'
        '<path d="M0 0L6 3L0 6z" fill="#555"/></marker>'
        '<rect width="100%" height="100%" fill="#fff"/>'
        f'<text x="10" y="32" font-size="17">{html.escape(title)}</text>{"".join(parts)}</svg>\n'
    )
