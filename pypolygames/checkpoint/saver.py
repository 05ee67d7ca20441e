"""Writes a run's files off the training thread."""

import functools
import itertools
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from torch import nn

from pypolygames import _core
from pypolygames.checkpoint.files import atomic_write
from pypolygames.checkpoint.folder import RunFolder
from pypolygames.checkpoint.format import Checkpoint, write_checkpoint
from pypolygames.checkpoint.replay import write_replay
from pypolygames.models import torchscript
from pypolygames.models.spec import ModelSpec
from pypolygames.params.train import RunSettings

Replay = tuple[ModelSpec, _core.ReplaySnapshot]  # the games, after what they were played on


class Saver:
    """One save is under way at a time. A failed one is raised by the next `save`, or by `close`."""

    def __init__(self, folder: RunFolder, settings: RunSettings, rank: int, ranks: int) -> None:
        """Each rank saves its own replay data, and rank 0 all else."""
        self._rank, self._ranks = rank, ranks
        self._folder, self._settings = folder, settings
        self._scripted = functools.lru_cache(maxsize=1)(_scripted)
        self._thread = ThreadPoolExecutor(1, "saver")
        self._pending: Future[None] | None = None

    def save(
        self,
        checkpoint: Checkpoint,
        replay: Replay,
        surplus: Sequence[int],
        with_model: bool,
    ) -> None:
        """The checkpoint must share no tensor with the learner. It then deletes `surplus`."""
        try:
            self.wait()
        finally:  # the last one's fault may have passed, and this may be the run's last chance
            self._pending = self._thread.submit(
                self._write, checkpoint, replay, surplus, with_model
            )

    def wait(self) -> None:
        pending, self._pending = self._pending, None
        if pending is not None:
            pending.result()

    def _write(
        self,
        checkpoint: Checkpoint,
        replay: Replay,
        surplus: Sequence[int],
        with_model: bool,
    ) -> None:
        folder = self._folder
        if self._rank == 0:
            if (epoch := checkpoint.counters.epoch) in checkpoint.written:
                compressed = not self._settings.save_uncompressed
                write_checkpoint(folder.checkpoint(epoch, compressed=compressed), checkpoint)
            if with_model:
                model = self._scripted(checkpoint.spec)
                model.load_state_dict(checkpoint.weights)
                with atomic_write(folder.model) as file:
                    file.write(torchscript.to_bytes(model))
            for epoch in surplus:
                folder.checkpoint(epoch).unlink(missing_ok=True)
        if self._settings.do_not_save_replay_buffer:
            return
        write_replay(folder.replay(self._rank, self._ranks), *replay)
        # The files of another number of ranks go once all of these have taken their games over.
        others = folder.replays()
        if len(others.pop(self._ranks)) == self._ranks:
            for path in itertools.chain(*others.values()):
                path.unlink(missing_ok=True)

    def close(self) -> None:
        self._thread.shutdown()
        self.wait()


def _scripted(spec: ModelSpec) -> nn.Module:
    return torchscript.script(spec.build().eval().requires_grad_(False))
