"""A run's replay buffer, as a torch Dataset."""

import functools
import operator
import os
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from pypolygames import _core
from pypolygames.checkpoint import replay
from pypolygames.checkpoint.folder import RunFolder, load_checkpoint
from pypolygames.checkpoint.format import describe_spec, read_spec
from pypolygames.errors import UserError
from pypolygames.games import Game
from pypolygames.games.loading import easier_games
from pypolygames.models.spec import ModelSpec
from pypolygames.params.common import GameSettings, describe_game
from pypolygames.params.train import USUAL_VALUE_LAMBDA

_INDEX = np.dtype([("file", "u2"), ("offset", "u8"), ("bytes", "u4"), ("positions", "u4")])


class ReplayDataset(Dataset[dict[str, Tensor]]):
    """Made by `load_replay`. It holds an index of the games, and reads one for each position."""

    def __init__(self, folder: RunFolder, asked: GameSettings) -> None:
        checkpoint, self._paths = load_checkpoint(folder.path), folder.replay_files()
        if not self._paths:
            raise UserError(f"{folder.path} is not the folder of a run that has saved replay data")
        self._value_lambda = checkpoint.settings.get("value_lambda", USUAL_VALUE_LAMBDA)
        self._most_moves = 0
        self._versions = [_version(path.stat()) for path in self._paths]
        try:
            spec = _spec_of(self._paths[0], checkpoint.spec)
            self._game, self._spec = Game(spec.game), describe_spec(spec)
            self._games = np.concatenate([self._index(i) for i in range(len(self._paths))])
        except (replay.DamagedReplayError, ValueError) as error:
            raise UserError(f"cannot use the replay data of {folder.path}: {error}") from None
        held, wanted = describe_game(spec.game), asked.load_game(checkpoint.spec.game)
        if held != describe_game(wanted) and spec.game is checkpoint.spec.game:
            raise UserError(f"{folder.path} is a run of {held}, not of {describe_game(wanted)}")
        if held != describe_game(wanted):
            options = f", {spec.game.options}" * bool(spec.game.options)
            raise UserError(
                f"the replay data of {folder.path} is of {held}, as the run stopped during its "
                f"curriculum. To take it, give game=load_game({spec.game.name!r}{options})"
            )
        self._ends = np.cumsum(self._games["positions"], dtype=np.int64)

    @property
    def game(self) -> Game:
        """That of the positions."""
        return self._game

    def __len__(self) -> int:
        return int(self._ends[-1]) if len(self._ends) else 0

    def __getitem__(self, index: int) -> dict[str, Tensor]:
        """Oldest first, and with no symmetry applied."""
        index = range(len(self))[operator.index(index)]
        number = int(np.searchsorted(self._ends, index, side="right"))
        file, offset, length, positions = self._games[number].tolist()
        record = os.pread(self._files[file].fileno(), length, offset)  # forks share a file's cursor
        step = index - int(self._ends[number]) + positions
        arrays = self._codec.decode(record, step, self._value_lambda, self._most_moves)
        item = {name: torch.from_numpy(array[0]) for name, array in arrays.items()}
        return item | {"planes": item["planes"].permute(2, 0, 1).contiguous()}

    def __getstate__(self) -> dict[str, Any]:
        return {name: own for name, own in vars(self).items() if name not in ("_files", "_codec")}

    def __del__(self) -> None:
        for file in vars(self).get("_files", ()):
            file.close()

    @functools.cached_property
    def _codec(self) -> _core.RecordCodec:
        spec = read_spec(self._spec)
        return _core.RecordCodec(spec.game, spec.encoder)

    @functools.cached_property
    def _files(self) -> list[BinaryIO]:
        """They stay open, so a run that goes on may save over them."""
        files: list[BinaryIO] = [path.open("rb") for path in self._paths]
        if [_version(os.fstat(file.fileno())) for file in files] != self._versions:
            raise UserError(f"{self._paths[0]} has been saved again since: load it again")
        return files

    def _index(self, number: int) -> Any:
        parts = [np.empty(0, _INDEX)]
        for offset, chunk in replay.located_chunks(self._files[number]):
            rows = []
            for length, positions, moves in self._codec.index(chunk):
                self._most_moves = max(self._most_moves, moves)
                rows.append((number, offset, length, positions))
                offset += length
            parts.append(np.array(rows, _INDEX))
        return np.concatenate(parts)


def _spec_of(path: Path, spec: ModelSpec) -> ModelSpec:
    if not replay.is_of(path, spec):
        for game in easier_games(spec.game):
            easier = spec.for_game(game)
            if replay.is_of(path, easier):
                return easier
        replay.count_positions(path, spec)  # for its refusal
    return spec


def _version(status: os.stat_result) -> tuple[int, int]:
    return status.st_ino, status.st_mtime_ns
