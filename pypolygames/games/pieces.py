"""Which of a game's planes are its pieces, and how those behave, as random games show."""

import collections
import dataclasses
import functools
import math
import random

import numpy as np
from numpy.typing import NDArray

from pypolygames import _core

MOST_LEVELS = 32  # of a plane of numbers, on each side of zero
_MOST_NUMBERS, _MOST_POSITIONS, _GLANCED_POSITIONS, _MOST_PLIES = 5_000_000, 2500, 200, 150
_LEAST_WITH_A_PIECE = 0.9  # of a plane's changes, if it is to describe the pieces
_LEAST_FROM_AN_ORIGIN = 0.25  # of a policy plane's moves


@dataclasses.dataclass(frozen=True)
class Pieces:
    scales: NDArray[np.float32]  # for each plane: what makes its numbers whole
    sizes: NDArray[np.float32]  # and the root mean square of its total, or of its one number
    planes: list[int]  # those that say what stands on a cell
    anchors: list[int]  # those of them that always have one piece, such as a king
    kinds: int  # of what may, with each side's counted apart, and nothing as one
    cells: frozenset[int]  # on which that changes
    codes: int  # the kinds of cell, by all planes together
    # The share of positions with fewer pieces than the first, less that of those with more.
    attrition: float
    turnover: float  # the cells whose piece becomes another, from a player's turn to their next
    go_back: bool  # whether a turn ever undoes the same player's last
    # For the policy planes of moves that come from some way: a step from a move's cell that way.
    origins: dict[int, tuple[int, int]]


@functools.lru_cache(maxsize=4)
def pieces_of(game: _core.Game, encoder: _core.Encoder, *, at_a_glance: bool = False) -> Pieces:
    """A glance is enough to see that a board fills up, and takes a tenth of the time."""
    affordable = _MOST_NUMBERS // (encoder.width * encoder.height * encoder.channels)
    count = min(affordable + 1, _GLANCED_POSITIONS if at_a_glance else _MOST_POSITIONS)
    planes, has_move, turns, played = _random_play(game, encoder, count)
    scales = np.array([_scale_of(own) for own in planes.swapaxes(0, 1)], np.float32)
    board = encoder.bit_planes + encoder.field_planes
    levels = np.rint(planes[:, :board] * scales[:board, None]).astype(np.int8)
    before, after = levels[turns[:, 0]], levels[turns[:, 1]]
    changes = before != after
    chosen = _piece_planes(levels != 0, changes, has_move)
    moved = changes[:, chosen].any(1)
    stays_taken = before[:, chosen].any(1) & after[:, chosen].any(1)
    counts = levels[:, chosen].any(1).sum(1)
    keys = np.random.default_rng(0).integers(2**40, size=board)
    totals = np.concatenate([planes[:, :board].sum(2), planes[:, board:, 0]], 1)
    return Pieces(
        scales,
        np.sqrt(np.square(totals).mean(0)),
        chosen,
        anchors=[p for p in chosen if p < encoder.bit_planes and (totals[:, p] == 1).all()],
        kinds=len(np.unique(np.einsum("npc,p->nc", levels[:, chosen], keys[chosen]))),
        cells=frozenset(np.flatnonzero(moved.any(0)).tolist()),
        codes=len(np.unique(np.einsum("npc,p->nc", levels, keys))),
        attrition=_mean(np.sign(counts[0] - counts)),
        turnover=_mean((moved & stays_taken).sum(1)),
        go_back=_go_back(levels[:, chosen], turns),
        origins=_origins(
            encoder, [played[turn] for turn in turns[:, 0]], moved & before[:, chosen].any(1)
        ),
    )


def _random_play(
    game: _core.Game, encoder: _core.Encoder, count: int
) -> tuple[NDArray[np.float32], NDArray[np.bool_], NDArray[np.int64], list[list[int]]]:
    """Positions [N, planes, cells], and the cells of their legal moves; pairs of one player's
    turns; and the logits of each move played.
    """
    cells, terms = encoder.width * encoder.height, max(encoder.move_terms, 1)
    rng, turns, played = random.Random(0), [], []
    planes: list[NDArray[np.float32]] = []
    has_move = np.zeros((count, cells), bool)
    for _ in range(count):
        if len(planes) == count:
            break
        state, last = _core.State(game), dict[int, int]()
        for _ in range(_MOST_PLIES):
            if state.player == _core.NOBODY or len(planes) == count:
                break
            place = rng.randrange(len(moves := state.legal_moves()))
            if state.player != _core.CHANCE:
                turns += [(last[state.player], len(planes))] if state.player in last else []
                last[state.player] = len(planes)
                logits = np.array(state.logits(encoder))
                has_move[len(planes), logits[logits < encoder.policy_planes * cells] % cells] = True
                played.append(logits[terms * place :][:terms].tolist())
                planes.append(state.planes(encoder).reshape(cells, -1).T)
            state.play(moves[place])
    pairs = np.array(turns, np.int64).reshape(-1, 2)
    return np.stack(planes), has_move[: len(planes)], pairs, played


def _scale_of(numbers: NDArray[np.float32]) -> float:
    largest = np.abs(numbers).max()
    if not ((numbers != 0) & (numbers != 1)).any():
        return 1
    gaps = np.diff(np.unique(np.append(numbers, 0).round(5)))
    return float(min(1 / gaps.min(initial=1), MOST_LEVELS / max(largest, 1e-3)))


def _piece_planes(
    is_set: NDArray[np.bool_], changes: NDArray[np.bool_], has_move: NDArray[np.bool_]
) -> list[int]:
    """The first that never overlap, and any that only tell more of those, as a crown does.

    One that is usually set, but only where there are legal moves, marks those.
    """
    chosen, taken = [], np.zeros(is_set.shape[::2], bool)
    planes = [
        plane
        for plane, own in enumerate(is_set.swapaxes(0, 1))
        if own.any(1).mean() < 0.5 or (changes[:, plane].any() and (own & ~has_move).any())
    ]
    for plane in planes:
        if not (is_set[:, plane] & taken).any():
            chosen.append(plane)
            taken |= is_set[:, plane]
            if (is_set != taken[:, None])[..., taken.any(0)].all((0, 2)).any() and len(chosen) > 1:
                break  # another plane has just the cells that are left, so those are empty
    moved = changes[:, chosen].any(1)
    return chosen + [
        plane
        for plane in planes
        if plane not in chosen
        and not (is_set[:, plane] & ~taken).any()
        and _mean(np.extract(changes[:, plane], moved)) >= _LEAST_WITH_A_PIECE
    ]


def _go_back(levels: NDArray[np.int8], turns: NDArray[np.int64]) -> bool:
    """Whether a plane changes, and by the turn after that is as it was."""
    _, earlier, later = np.intersect1d(turns[:, 1], turns[:, 0], return_indices=True)
    first, second, third = levels[turns[earlier, 0]], *levels[turns[later].T]
    return bool(((first != second).any(2) & (first == third).all(2)).any())


def _origins(
    encoder: _core.Encoder, played: list[list[int]], left: NDArray[np.bool_]
) -> dict[int, tuple[int, int]]:
    width, cells = encoder.width, encoder.width * encoder.height
    offsets: dict[int, collections.Counter[tuple[int, int]]] = {}
    for logits, changed in zip(played, left, strict=True):
        others = np.flatnonzero(changed).tolist()
        for plane, cell in (divmod(logit, cells) for logit in logits):
            counts = offsets.setdefault(plane, collections.Counter())
            counts.update(
                (c // width - cell // width, c % width - cell % width) for c in others if c != cell
            )
            counts[0, 0] += 1  # so this one counts the moves
    origins: dict[int, tuple[int, int]] = {}
    for plane, counts in offsets.items():
        least = _LEAST_FROM_AN_ORIGIN * counts.pop((0, 0))
        for (down, right), count in counts.most_common(1):
            if count > least and plane < encoder.policy_planes:
                origins[plane] = down // math.gcd(down, right), right // math.gcd(down, right)
    return origins


def _mean(values: NDArray[np.generic]) -> float:
    return float(values.mean()) if values.size else 0.0
