"""The replay file: a line of JSON, then game records in chunks, each with its length and CRC."""

import json
import os
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from pypolygames import _core
from pypolygames.checkpoint.files import atomic_write, release_cache
from pypolygames.errors import UserError
from pypolygames.games.loading import rules_digest
from pypolygames.models.spec import ModelSpec
from pypolygames.params.common import describe_game

FORMAT = "pypolygames replay"
FORMAT_VERSION = 2  # the records of the first did not say how they ended
_GAMES_PER_CHUNK = 256
_CHUNK_HEADER = struct.Struct("<QI")
_LONGEST_HEADER = 4096


class DamagedReplayError(Exception):
    """Training can go on without the file."""


def write_replay(path: Path, spec: ModelSpec, snapshot: _core.ReplaySnapshot) -> None:
    header = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        **_identity(spec),
        **_digests(spec),
        "games": snapshot.games,
        "positions": snapshot.positions,
    }
    with atomic_write(path) as file:
        file.write(json.dumps(header).encode() + b"\n")
        for first in range(0, snapshot.games, _GAMES_PER_CHUNK):
            chunk = snapshot.serialize(first, _GAMES_PER_CHUNK)
            file.write(_CHUNK_HEADER.pack(len(chunk), zlib.crc32(chunk)))
            file.write(chunk)
            release_cache(file)
        file.write(_CHUNK_HEADER.pack(0, 0))


def read_header(path: Path) -> dict[str, Any]:
    """Raises UserError if the file is from a newer release."""
    with path.open("rb") as file:
        line = file.readline(_LONGEST_HEADER)
    try:
        header = dict(json.loads(line))
        version, positions = int(header["format_version"]), int(header["positions"])
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        raise DamagedReplayError("its header is damaged") from None
    if version > FORMAT_VERSION:
        raise UserError(f"cannot use {path}: it has format {version}, from a newer release")
    if not 0 <= positions < 2**63:
        raise DamagedReplayError("its header is damaged")
    return header | {"positions": positions}


def count_positions(path: Path, spec: ModelSpec) -> int:
    """By its header."""
    header = read_header(path)
    same_rules = any(header.get(key) == value for key, value in _digests(spec).items())
    if not (same_rules and _identity(spec).items() <= header.items()):
        raise DamagedReplayError("it is not of this game, as it now is")
    return int(header["positions"])


def is_of(path: Path, spec: ModelSpec) -> bool:
    try:
        return count_positions(path, spec) >= 0
    except (DamagedReplayError, OSError):
        return False


def read_chunks(path: Path) -> Iterator[bytes]:
    """Each is for `ChannelAssembler.restore`."""
    with path.open("rb") as file:
        yield from (chunk for _, chunk in located_chunks(file))


def located_chunks(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Each that is whole, after its offset, from a file that has just been opened.

    If any is not, it raises DamagedReplayError at the end.
    """
    size, is_whole = os.fstat(file.fileno()).st_size, True
    file.readline(_LONGEST_HEADER)
    while len(header := file.read(_CHUNK_HEADER.size)) == _CHUNK_HEADER.size:
        length, crc = _CHUNK_HEADER.unpack(header)
        if length == 0 and is_whole:
            return
        if not 0 < length <= size:
            break
        if zlib.crc32(chunk := file.read(length)) == crc:
            release_cache(file)
            yield file.tell() - length, chunk
        else:
            is_whole = False
    raise DamagedReplayError("it is cut short or damaged")


def _digests(spec: ModelSpec) -> dict[str, str]:
    """One is enough: older files lack the second, and a new drawing changes only the first."""
    return {"game_digest": spec.game.digest, "rules_digest": rules_digest(spec.game)}


def _identity(spec: ModelSpec) -> dict[str, Any]:
    return {
        "game": describe_game(spec.game),
        "game_version": spec.game.version,
        "encoder": spec.encoder.name,
        "encoder_version": spec.encoder.version,
        "planes": zlib.crc32(repr(spec.plane_names()).encode()),
    }
