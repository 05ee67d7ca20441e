"""The .player file: a network with its levels, its card and any code of a user's own, zipped."""

import contextlib
import hashlib
import io
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from pypolygames.checkpoint.container import DamagedCheckpointError
from pypolygames.checkpoint.format import (
    PLAYER_FORMAT,
    PLAYER_FORMAT_VERSION,
    Checkpoint,
    read_content,
    serialized,
)
from pypolygames.errors import UserError
from pypolygames.games import loading
from pypolygames.machine import cache_folder
from pypolygames.models import own_model
from pypolygames.models.spec import ModelSpec
from pypolygames.rules.dependencies import neighbours_used
from pypolygames.rules.source import read_source

MOST_CODE_BYTES = 32 << 20


def own_files(spec: ModelSpec) -> dict[str, Path]:
    """The user's code, and the files beside it that it uses, by their names in a player."""
    files = {}
    for folder, path in _entry_points(spec).items():
        for own in [path, *neighbours_used(path)]:
            files[f"{folder}/{own.relative_to(path.parent).as_posix()}"] = own
    if (size := sum(own.stat().st_size for own in files.values())) > MOST_CODE_BYTES:
        raise UserError(f"its code and data take {size:,} bytes; the most is {MOST_CODE_BYTES:,}")
    return files


def player_bytes(
    checkpoint: Checkpoint,
    levels: Sequence[Mapping[str, float]],
    card: Mapping[str, str],
    files: Mapping[str, Path],
) -> bytes:
    # As text, which a pickle holds without naming a function.
    code = {n: read_source(own).decode("latin-1") for n, own in files.items()}
    content = serialized(
        checkpoint,
        format=PLAYER_FORMAT,
        format_version=PLAYER_FORMAT_VERSION,
        levels=list(levels),
        card=dict(card),
        code=code,
    )
    # A zip file states its size, so one that is too large is refused without being unpacked.
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("player.pt"), content, zipfile.ZIP_DEFLATED, 9)
    return buffer.getvalue()


def read_card(path: Path) -> dict[str, str]:
    """With the names of any files of code, none of which is run."""
    if (content := read_content(path)).get("format") != PLAYER_FORMAT:
        raise UserError(f"{path} is a checkpoint: name its run's folder, or a .player")
    try:
        card = {str(name): str(text) for name, text in content["card"].items()}
    except (LookupError, AttributeError):
        raise DamagedCheckpointError(f"{path} is damaged: bad or missing field (card)") from None
    return with_code(card, _code_in(content, path))


def with_code(card: dict[str, str], files: Iterable[str]) -> dict[str, str]:
    return card | {"code": ", ".join(name.partition("/")[2] for name in files) or "none"}


def card_lines(card: Mapping[str, str]) -> list[str]:
    return [f"{name:10} {text}" for name, text in card.items()]


def carried_code(path: Path) -> dict[str, str]:
    """Unpacks any into the cache, and gives the settings that would run it."""
    content = read_content(path)
    if not (code := _code_in(content, path)):
        return {}
    digest = hashlib.sha256(repr(sorted(code.items())).encode()).hexdigest()
    if not (folder := cache_folder() / "players" / digest[:32]).exists():
        _unpack(code, folder)
    game, model = (str(content.get(part, {}).get(key)) for part, key in _NAMED_BY)
    named = {"game": f"game/{game}", "model_name": f"network/{model}"}
    return {n: str(folder / own) for n, own in named.items() if own.partition(":")[0] in code}


_NAMED_BY = ("game", "file"), ("model", "model_name")


def _entry_points(spec: ModelSpec) -> dict[str, Path]:
    paths = {}
    if spec.game.digest:
        paths["game"] = loading.name_elsewhere(spec.game)
    if spec.family.is_own:
        paths["network"] = str(own_model.path_of(str(spec.model.model_name)) or "")
    if not all(paths.values()):
        raise UserError("a player can carry only code that is in a file")
    return {folder: Path(str(path)) for folder, path in paths.items()}


def _code_in(content: Mapping[str, Any], path: Path) -> dict[str, bytes]:
    try:
        code = {name: text.encode("latin-1") for name, text in content.get("code", {}).items()}
        for name in code:
            parts = PurePosixPath(name).parts
            if parts[0] not in ("game", "network") or not parts[1] or ".." in parts or "\0" in name:
                raise ValueError
    except (LookupError, AttributeError, TypeError, ValueError):
        raise DamagedCheckpointError(f"{path} is damaged: bad or missing field (code)") from None
    if sum(map(len, code.values())) > MOST_CODE_BYTES:
        raise UserError(f"{path} holds over {MOST_CODE_BYTES:,} bytes of code")
    return code


def _unpack(code: Mapping[str, bytes], folder: Path) -> None:
    """Whole or not at all, even beside another process that does the same."""
    folder.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.parent.mkdir(exist_ok=True)
    scratch = Path(tempfile.mkdtemp(dir=folder.parent))
    try:
        for name, data in code.items():
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).write_bytes(data)
        with contextlib.suppress(OSError):  # the other has been quicker
            scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
