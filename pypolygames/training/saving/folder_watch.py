"""Notices that a run's folder has been deleted or replaced, and gives the run another."""

import os

from pypolygames.checkpoint.folder import RunFolder
from pypolygames.errors import UserError


class FolderWatch:
    """A lock does not keep a folder from being deleted, and another run may then take its name."""

    def __init__(self, folder: RunFolder) -> None:
        self._folder, self._path = folder, folder.path
        # While it is open, no other folder can get its number.
        self._handle = os.open(folder.path, os.O_RDONLY)
        self._status = os.fstat(self._handle)

    def follow(self) -> bool:
        """Before each save. True once the run's files go elsewhere; all ranks choose one place."""
        if self._folder.path == self._path and not self._is_there():
            path = self._path.absolute()
            rescue = path.with_name(f"{path.name}.rescued-{self._status.st_ino}")
            rescue.mkdir(parents=True, exist_ok=True)
            self._folder.move_to(rescue)
        return self._folder.path != self._path

    def raise_if_moved(self) -> None:
        if self.follow():
            raise UserError(
                f"{self._path} was deleted or moved during the run, which has stopped, and saved "
                f"in {self._folder.path}"
            )

    def close(self) -> None:
        os.close(self._handle)

    def _is_there(self) -> bool:
        try:
            return os.path.samestat(self._status, self._path.stat())
        except (FileNotFoundError, NotADirectoryError):
            return False
