"""The table network, which alpha-beta searches with. cpp/tables/ runs and trains the same one."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from pypolygames import _core
from pypolygames.games.pieces import pieces_of
from pypolygames.models.arrays import weights_blob
from pypolygames.models.shapes import MOVE_BITS, ROW_BITS, TABLE_LANES, table_inputs
from pypolygames.models.table_layout import HASH_BITS, design_layout

FIRST_GATE_SPREAD = 0.05
# How much sooner a plane's shared row learns than one cell's, over the plane's usual total.
# The gates' must be slow, or all but one of them close for good.
PLANE_GAINS = 1, 8
# Of the learning rate. A value is the sum of hundreds of rows, which all take their steps at once.
LR_SCALE = 0.12


class Layout(nn.Module):
    """What a position looks up: see table_layout.py. It is empty until its buffers are loaded."""

    def __init__(self, encoder: _core.Encoder) -> None:
        super().__init__()
        self.modulus = 1 << HASH_BITS

        def whole(*shape: int) -> Tensor:
            return nn.Buffer(torch.zeros(shape, dtype=torch.int32))

        self.scales = nn.Buffer(torch.ones(encoder.channels))
        self.code_keys, self.piece_keys = whole(encoder.channels), whole(encoder.channels)
        self.tuple_places, self.tuple_keys, self.tuple_salts = whole(1, 1), whole(1, 1), whole(1)
        self.move_rays, self.move_salts = whole(encoder.logits, 2), whole(encoder.logits, 4)
        cells = encoder.width * encoder.height
        self.anchors, self.anchor_keys = whole(0), whole(0, cells)
        self.surroundings, self.way_keys = whole(0, cells, 0), whole(0, cells, 0)

    def _load_from_state_dict(
        self, state_dict: dict[str, Tensor], prefix: str, *others: Any
    ) -> None:
        for name, own in self.named_buffers():
            if not own.numel():  # a layout may have none of these
                state_dict.setdefault(prefix + name, own)
            own.resize_(state_dict.get(prefix + name, own).shape)
        super()._load_from_state_dict(state_dict, prefix, *others)

    def forward(self, board: Tensor, numbers: Tensor) -> tuple[Tensor, Tensor]:
        """From levels [N, planes, cells] and [N, numbers], the hashes of tuples and of moves."""
        count = board.shape[1]
        codes = (board * self.code_keys[:count, None]).sum(1)
        pieces = (board * self.piece_keys[:count, None]).sum(1) % self.modulus
        hashes = torch.cat([codes, pieces, numbers * self.code_keys[count:]], 1) % self.modulus
        anchors = torch.arange(self.anchors.numel(), device=board.device)
        stands = board[:, self.anchors.long()].argmax(2)
        around = hashes.gather(1, self.surroundings[anchors, stands].flatten(1).long())
        sums = (hashes[:, self.tuple_places.long()] * self.tuple_keys).sum(2) + self.tuple_salts
        tuples = torch.cat([around + self.way_keys[anchors, stands].flatten(1), sums], 1)
        rays = self.move_rays.long()
        target, origins = codes[:, rays[:, 0]], rays[:, -1].expand(codes.shape[0], -1)
        for back in range(2, rays.shape[1]):  # to the first piece on each ray
            cells = rays[:, -back]
            origins = torch.where(pieces[:, cells] != 0, cells, origins)
        mover = pieces.gather(1, origins)
        moves = torch.stack([target + mover, target, codes.gather(1, origins), mover], 2)
        near = mover[:, :, None] + self.anchor_keys[anchors, stands][:, None]
        moves = torch.cat([moves, near], 2) + self.move_salts
        return tuples % self.modulus, moves % self.modulus


class MoveTables(nn.Module):
    def __init__(self, logits: int) -> None:
        super().__init__()
        self.rows = nn.Parameter(torch.zeros(1 << MOVE_BITS))
        self.biases = nn.Parameter(torch.zeros(logits))
        self.hashes_in_a_row = 1 << (HASH_BITS - MOVE_BITS)

    def forward(self, hashes: Tensor) -> Tensor:
        return self.rows[hashes // self.hashes_in_a_row].sum(2) + self.biases


class ValueTables(nn.Module):
    """Sums a row for each input and each tuple. Half of the sum's lanes then gate the others."""

    def __init__(self, encoder: _core.Encoder) -> None:
        super().__init__()
        self.board_planes = encoder.bit_planes + encoder.field_planes
        self.height, self.width = encoder.height, encoder.width
        self.hashes_in_a_row = 1 << (HASH_BITS - ROW_BITS)
        self.rows = nn.Parameter(torch.zeros(1 << ROW_BITS, TABLE_LANES))
        # A plane's row is shared by its cells, and so is learnt long before their own.
        self.planes = nn.Parameter(torch.zeros(encoder.channels, TABLE_LANES))
        self.placed = nn.Parameter(torch.zeros(table_inputs(encoder), TABLE_LANES))
        self.gains = nn.Buffer(torch.ones(encoder.channels, TABLE_LANES))  # of those shared rows
        nn.init.uniform_(self.placed[:, : TABLE_LANES // 2], -FIRST_GATE_SPREAD, FIRST_GATE_SPREAD)
        vars(self)["lr_scale"] = LR_SCALE

    def input_rows(self) -> Tensor:
        planes = self.planes * self.gains
        count, inputs = self.board_planes, self.board_planes * self.height * self.width
        board = self.placed[:inputs].unflatten(0, (count, self.height, self.width))
        if self.training:
            # Only the gradient is blurred. Results are few and noisy, and near cells are alike.
            blurred = _blurred(board)
            board = board.detach() + (blurred - blurred.detach())
        board = board + planes[:count, None, None]
        return torch.cat([board.flatten(0, 2), self.placed[inputs:] + planes[count:]])

    def forward(self, inputs: Tensor, hashes: Tensor) -> Tensor:
        sums = inputs @ self.input_rows() + self.rows[hashes // self.hashes_in_a_row].sum(1)
        gates, passed = sums.chunk(2, 1)
        return ((gates + 1).clamp(0, 2) * passed).sum(1, keepdim=True) / 4


def _blurred(board: Tensor, next_share: float = 0.33, mirrored_share: float = 0.7) -> Tensor:
    """Of [planes, rows, columns, lanes]: each cell takes a share of the next, and of its image."""
    rows, columns = board.shape[1], board.shape[2]
    places = torch.arange(max(rows, columns), device=board.device)
    shares = next_share ** (places[:, None] - places).abs()
    down, across = shares[:rows, :rows], shares[:columns, :columns]
    across = across + mirrored_share * across.flip(1)
    return (down @ (across @ board).flatten(2)).view_as(board) / (1 + mirrored_share)


class TableNet(nn.Module):
    """Maps planes as ResNet does. Its `value` is one number, whose tanh is the mover's return."""

    def __init__(self, game: _core.Game, encoder: _core.Encoder, settings: object) -> None:
        super().__init__()
        self.layout = Layout(encoder)
        self.value, self.moves = ValueTables(encoder), MoveTables(encoder.logits)

    def design(self, game: _core.Game, encoder: _core.Encoder) -> None:
        """For a new network, from what random games show."""
        self.layout.load_state_dict(design_layout(game, encoder))
        sizes = torch.from_numpy(pieces_of(game, encoder).sizes)
        by_lane = torch.tensor(PLANE_GAINS).repeat_interleave(TABLE_LANES // 2)
        self.value.gains.copy_(by_lane / sizes.clamp(min=1)[:, None])

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        count, scales = self.value.board_planes, self.layout.scales[:, None]
        levels = (planes.flatten(2) * scales).round().clamp(-64, 64)
        tuples, moves = self.layout(levels[:, :count].long(), levels[:, count:, 0].long())
        values = levels / scales
        inputs = torch.cat([values[:, :count].flatten(1), values[:, count:, 0]], 1)
        return {"policy": self.moves(moves), "value": self.value(inputs, tuples)}


class NativeTables(nn.Module):
    """Maps a packed batch to the network's losses, in C++. DDP can wrap it."""

    def __init__(self, module: TableNet, encoder: _core.Encoder, kernels: str = "") -> None:
        super().__init__()
        self.module = module
        self._step = _core.TableStep(encoder, weights_blob(module.state_dict()), kernels)

    def forward(self, batch: Mapping[str, Tensor]) -> dict[str, Tensor]:
        net = self.module
        apply: Any = _Losses.apply
        tables = net.value.rows, net.value.input_rows(), net.moves.rows, net.moves.biases
        policy, value = apply(self._step, batch, *tables)
        return {"policy_loss": policy, "value_loss": value}


class _Losses(torch.autograd.Function):
    """The gradients are found with the losses, while each sample's rows are in the cache."""

    @staticmethod
    def forward(
        ctx: Any, step: _core.TableStep, batch: Mapping[str, Tensor], *tables: Tensor
    ) -> Any:
        ctx.gradients = [torch.zeros_like(own) for own in tables]
        losses = step.run(
            **{name: own.numpy() for name, own in batch.items()},
            parameters=[own.detach().numpy() for own in tables],
            gradients=[own.numpy() for own in ctx.gradients],
        )
        return tuple(map(torch.tensor, losses))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, policy: Tensor, value: Tensor) -> tuple[Tensor | None, ...]:
        scaled = zip(vars(ctx).pop("gradients"), [value, value, policy, policy], strict=True)
        return None, None, *(own if scale == 1 else own.mul_(scale) for own, scale in scaled)


def rounded(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """To the integers that it plays with, which packs into far less."""
    units = {"value.rows": _core.LANE_UNIT, "moves.rows": _core.LOGIT_UNIT}
    whole = {name: (weights[name] * unit).round() / unit + 0.0 for name, unit in units.items()}
    return {**weights, **{n: t.half() if (t.half() == t).all() else t for n, t in whole.items()}}
