"""Writes a run's files off the training thread."""

import itertools
import threading
from collections.abc import Callable, Sequence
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


class _Writer:
    """Does one task at a time. A failed one is raised by the next `submit`, or by `wait`."""

    def __init__(self, name: str) -> None:
        self.thread = ThreadPoolExecutor(1, name)
        self._pending: Future[None] | None = None

    def submit(self, task: Callable[[], None]) -> None:
        try:
            self.wait()
        finally:  # the last one's fault may have passed, and this may be the run's last chance
            self._pending = self.thread.submit(task)

    def wait(self) -> None:
        pending, self._pending = self._pending, None
        if pending is not None:
            pending.result()


class Saver:
    """A checkpoint never waits for replay data, which is larger: a kill may follow a stop soon."""

    def __init__(self, folder: RunFolder, settings: RunSettings, rank: int, ranks: int) -> None:
        """Each rank saves its own replay data, and rank 0 all else."""
        self._rank, self._ranks = rank, ranks
        self._folder, self._settings = folder, settings
        self._scripted: dict[ModelSpec, nn.Module] = {}  # the latest
        self._networks, self._replays = _Writer("checkpoint saver"), _Writer("replay saver")

    def save(
        self,
        checkpoint: Checkpoint,
        replay: Replay | None,
        surplus: Sequence[int],
        with_model: bool,
    ) -> None:
        """The checkpoint must share no tensor with the learner. It then deletes `surplus`."""
        written = threading.Event()

        def write_network() -> None:
            try:
                if self._rank == 0:
                    self._write_network(checkpoint, surplus, with_model)
            finally:
                written.set()

        def write_games() -> None:
            written.wait()  # so that it leaves the checkpoint room on the disk
            if replay and not self._settings.do_not_save_replay_buffer:
                self._write_replay(replay)

        try:
            self._networks.submit(write_network)
        finally:
            self._replays.submit(write_games)

    def wait(self) -> None:
        try:
            self._networks.wait()
        finally:
            self._replays.wait()

    def close(self) -> None:
        self._networks.thread.shutdown()
        self._replays.thread.shutdown()
        self.wait()

    def _write_network(
        self, checkpoint: Checkpoint, surplus: Sequence[int], with_model: bool
    ) -> None:
        folder = self._folder
        if (epoch := checkpoint.counters.epoch) in checkpoint.written:
            compressed = not self._settings.save_uncompressed
            write_checkpoint(folder.checkpoint(epoch, compressed=compressed), checkpoint)
        if with_model:
            if (model := self._scripted.get(spec := checkpoint.spec)) is None:
                model = torchscript.script(
                    spec.build(checkpoint.weights).eval().requires_grad_(False)
                )
                self._scripted = {spec: model}
            model.load_state_dict(checkpoint.weights)
            with atomic_write(folder.model) as file:
                file.write(torchscript.to_bytes(model))
        for epoch in surplus:
            folder.checkpoint(epoch).unlink(missing_ok=True)

    def _write_replay(self, replay: Replay) -> None:
        write_replay(self._folder.replay(self._rank, self._ranks), *replay)
        # The files of another number of ranks go once all of these have taken their games over.
        others = self._folder.replays()
        if len(others.pop(self._ranks, ())) == self._ranks:
            for path in itertools.chain(*others.values()):
                path.unlink(missing_ok=True)
