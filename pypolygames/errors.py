"""The one exception that means "the user's mistake", from C++ and Python alike."""

import contextlib
import errno
import importlib.metadata
import importlib.util
import shlex
from collections.abc import Iterator
from pathlib import Path

from pypolygames._core import UserError

__all__ = ["CodeNotLoadedError", "UserError", "explaining_storage", "require_extra"]

_STORAGE_FAULTS = {
    *(errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.ESTALE),
    *(errno.EROFS, errno.EACCES, errno.EPERM, errno.ENOENT, errno.EISDIR, errno.ENOTDIR),
    *(errno.ENAMETOOLONG, errno.ELOOP),
}


class CodeNotLoadedError(UserError):
    """What is stored names rules or a network of a user's own, and only the user can run those."""


def require_extra(extra: str, module: str) -> None:
    if importlib.util.find_spec(module) is None:
        lines = (line.partition(";") for line in importlib.metadata.requires("pypolygames") or ())
        packages = [package for package, _, marker in lines if f'"{extra}"' in marker]
        raise UserError(f"this needs the `{extra}` extra: pip install {shlex.join(packages)}")


@contextlib.contextmanager
def explaining_storage(run: Path | None = None) -> Iterator[None]:
    """A disk that is full, read-only or gone is the user's to mend, and needs no traceback.

    With a `run`, it explains only what went wrong in that folder.
    """
    try:
        yield
    except OSError as error:
        file = error.filename  # a failed write has none
        elsewhere = run and file and not Path(str(file)).absolute().is_relative_to(run.absolute())
        if error.errno not in _STORAGE_FAULTS or elsewhere:
            raise
        if run is None:
            raise UserError(f"cannot use {str(file or 'a file')[:200]}: {error.strerror}") from None
        raise UserError(
            f"cannot save in {run}: {error.strerror}. Earlier checkpoints are untouched"
        ) from None
