"""A run's folder, and the names of the files in it."""

import contextlib
import itertools
import logging
import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pypolygames.checkpoint.container import DamagedCheckpointError
from pypolygames.checkpoint.files import atomic_write, versioned
from pypolygames.checkpoint.format import Checkpoint, read_checkpoint
from pypolygames.checkpoint.sources import locate
from pypolygames.errors import UserError
from pypolygames.params.common import GameSettings
from pypolygames.user_input import user_path

log = logging.getLogger(__name__)

METRICS_FORMAT_VERSION = MATCHES_FORMAT_VERSION = 1
OUTRANKS = "outranks"  # in the best network's strength: the digest of a later one's weights
_SUFFIXES = (".pt.gz", ".pt", ".zip")


class RunFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.move_to(user_path(path))

    def move_to(self, path: Path) -> None:
        """From now on, it names files there."""
        self.path = path
        self.model = self.path / "model.pt"
        self.best = self.path / "best.pt.gz"
        self.config = self.path / "config.toml"
        self.log = self.path / "train.log"
        self.metrics = self.path / "metrics.jsonl"
        self.matches = self.path / "matches.jsonl"
        self.report = self.path / "report.html"
        self.job = self.path / "job.json"
        self.tensorboard = self.path / "stat.tb"

    def checkpoint(self, epoch: int, *, compressed: bool = True) -> Path:
        """The file that is there, or else the one to write."""
        paths = [self.path / f"checkpoint_{epoch}{suffix}" for suffix in _SUFFIXES]
        return next(filter(Path.exists, paths), paths[0 if compressed else 1])

    def replay(self, rank: int, ranks: int) -> Path:
        return self.path / ("replay.bin" if ranks == 1 else f"replay_{rank}_of_{ranks}.bin")

    def replays(self) -> dict[int, list[Path]]:
        """The replay files that are here, by the number of ranks that shared the buffer."""
        found: dict[int, list[Path]] = {}
        for path in sorted(self.path.glob("replay*.bin")):
            if match := re.fullmatch(r"replay(?:_[0-9]+_of_([0-9]+))?\.bin", path.name):
                found.setdefault(int(match[1] or 1), []).append(path)
        return found

    def replay_files(self) -> list[Path]:
        """Those of the latest save, by rank."""
        # There are several sets only if a save was cut short, after a change in the ranks' number.
        sets = self.replays().items()
        latest = max(sets, key=lambda s: (len(s[1]) == s[0], s[1][0].stat().st_mtime), default=None)
        return sorted(latest[1], key=lambda path: (len(path.name), path.name)) if latest else []

    def epochs(self) -> list[int]:
        """Those that have a checkpoint, oldest first."""
        names = (path.name for path in self.path.glob("checkpoint_*"))
        matches = (re.fullmatch(r"checkpoint_(0|[1-9][0-9]*)(.*)", name) for name in names)
        return sorted({int(match[1]) for match in matches if match and match[2] in _SUFFIXES})

    def newest(self) -> Checkpoint | None:
        """The newest whole checkpoint. None if there are none at all; an error if none is whole."""
        damage: list[DamagedCheckpointError] = []
        for epoch in reversed(self.epochs()):
            try:
                checkpoint = read_checkpoint(self.checkpoint(epoch))
            except DamagedCheckpointError as error:
                damage.append(error)
                continue
            for problem in damage:
                log.warning("%s; using epoch %d", problem, epoch)
            return checkpoint
        if damage:
            raise damage[0]
        return None

    def player(self) -> Checkpoint | None:
        """The newest, unless the run has shown its best to be clearly stronger."""
        if (newest := self.newest()) is None or not self.best.exists():
            return newest
        with contextlib.suppress(UserError):
            best = read_checkpoint(self.best)
            if best.strength.get(OUTRANKS) == newest.weights_digest():
                log.info("Using %s, which clearly beat the run's newest network.", self.best)
                return best
        return newest

    def rows(self, path: Path) -> list[dict[str, Any]]:
        """The whole lines of `metrics` or `matches`. Raises UserError for a newer release's."""
        return [row for line in _lines(path) if (row := self._row(line, path))]

    def check_metrics(self) -> None:
        for path in self.metrics, self.matches:
            self.rows(path)

    def rewind(self, epoch: int) -> None:
        """Makes `epoch` the newest. All that is kept of later ones is set aside."""
        later = [self.checkpoint(e) for e in self.epochs() if e > epoch]
        kept = {}
        for path in self.metrics, self.matches:
            lines = _lines(path)
            own = [t for t in lines if (row := self._row(t, path)) and row["epoch"] <= epoch]
            if own != lines:
                kept[path] = own
        if not (later or kept):
            return
        aside = self.set_aside(later)
        for path, lines in kept.items():
            shutil.copy(path, aside)
            with atomic_write(path) as file:
                file.writelines(lines)
        log.info("What came after epoch %d is set aside in %s", epoch, aside)

    def set_aside(self, paths: Iterable[Path]) -> Path:
        """Moves files into a new folder, which it returns."""
        names = (self.path / "superseded" / str(number) for number in itertools.count(1))
        aside = next(name for name in names if not name.exists())
        aside.mkdir(parents=True)
        for path in paths:
            path.rename(aside / path.name)
        return aside

    def _row(self, line: bytes, path: Path) -> dict[str, Any] | None:
        """None if a kill cut the line short."""
        newest = METRICS_FORMAT_VERSION if path == self.metrics else MATCHES_FORMAT_VERSION
        row = versioned(line, path, newest) or {}
        return row if isinstance(row.get("epoch"), int | float) and line.endswith(b"\n") else None


def _lines(path: Path) -> list[bytes]:
    return path.read_bytes().splitlines(True) if path.exists() else []


def load_checkpoint(path: str | os.PathLike[str]) -> Checkpoint:
    """From whatever `locate` finds: a checkpoint, or the player of a run's folder."""
    folder = RunFolder(locate(path))
    if not folder.path.is_dir():
        return read_checkpoint(folder.path)
    if checkpoint := folder.player():
        return checkpoint
    raise UserError(f"there is no checkpoint in {folder.path}")


def load_for_game(name: str, settings: GameSettings) -> Checkpoint:
    """For the game that the settings name, which by default is its own."""
    checkpoint = load_checkpoint(name)
    return checkpoint.for_game(settings.load_game(checkpoint.spec.game), name)
