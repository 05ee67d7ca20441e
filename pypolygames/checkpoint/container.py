"""Opens a `torch.save` file, bare, gzipped or zipped, without running anything that it names."""

import contextlib
import gzip
import io
import re
import threading
import zipfile
import zlib
from pathlib import Path
from typing import IO

from pypolygames.checkpoint import unpickling
from pypolygames.errors import UserError

MOST_UNPACKED_BYTES = 2 << 30
_GZIP, _ZIP, _PICKLE = b"\x1f\x8b", b"PK", b"\x80\x02"
_allowlist_lock = threading.Lock()  # torch keeps one list for the whole process


class DamagedCheckpointError(UserError):
    """The file is not a whole checkpoint, so an earlier one may stand in for it."""


def load(path: Path) -> object:
    """Its tensors may come as arrays."""
    try:
        with path.open("rb") as file:
            unpacked = _unpack(file, path)
    except UserError:
        raise
    except (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, zlib.error, RuntimeError, ValueError):
        raise DamagedCheckpointError(f"{path} is not a checkpoint, or is cut or damaged") from None
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    try:
        if _peek(unpacked) == _ZIP:
            with contextlib.suppress(unpickling.NeedsTorchError):
                return unpickling.load(zipfile.ZipFile(unpacked))
        return _load_with_torch(unpacked)
    except ImportError:
        raise
    except Exception as error:  # foreign bytes give many kinds of exception
        named = re.search(r"GLOBAL ([\w.]{1,100})", str(error))
        raise DamagedCheckpointError(
            f"{path} is not a checkpoint: it holds something other than weights and settings"
            + (f" (it names {named[1]}, which was not run)" if named else "")
        ) from None


def _load_with_torch(file: IO[bytes]) -> object:
    import torch

    from pypolygames.legacy.checkpoint import STAND_INS

    file.seek(0)
    with _allowlist_lock, torch.serialization.safe_globals(STAND_INS):
        return torch.load(file, map_location="cpu", weights_only=True)


def _unpack(file: IO[bytes], path: Path) -> io.BytesIO:
    with contextlib.ExitStack() as stack:
        if (kind := _peek(file)) == _GZIP:
            file = stack.enter_context(gzip.open(file))  # type: ignore[arg-type]
        elif kind == _ZIP and len((archive := _open_zip(file, path)).namelist()) == 1:
            file = stack.enter_context(archive.open(archive.namelist()[0]))
        file.seek(0)
        if _peek(file) not in (_ZIP, _PICKLE):
            raise EOFError
        while file.read(1 << 20):  # measured first, so that a bomb takes no memory
            _check_size(file.tell(), path)
        file.seek(0)
        unpacked = io.BytesIO(file.read())
    if _peek(unpacked) == _ZIP:  # torch's own container may be compressed too
        if _open_zip(unpacked, path).testzip():  # torch does not look at the checksums
            raise zipfile.BadZipFile
        unpacked.seek(0)
    return unpacked


def _open_zip(file: IO[bytes], path: Path) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(file)
    _check_size(sum(member.file_size for member in archive.infolist()), path)
    return archive


def _peek(file: IO[bytes]) -> bytes:
    start = file.read(2)
    file.seek(0)
    return start


def _check_size(size: int, path: Path) -> None:
    if size > MOST_UNPACKED_BYTES:
        raise UserError(f"{path} unpacks to over {MOST_UNPACKED_BYTES:,} bytes")
