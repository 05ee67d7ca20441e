"""A run's checkpoints, each against one opponent, as they are saved or afterwards."""

import contextlib
import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from pypolygames.checkpoint.container import DamagedCheckpointError
from pypolygames.checkpoint.folder import RunFolder
from pypolygames.checkpoint.format import read_checkpoint
from pypolygames.errors import UserError
from pypolygames.evaluation.match import Poll
from pypolygames.params.match import EvalSettings
from pypolygames.players import Budget, NetworkPlayer

log = logging.getLogger(__name__)

_LOOK_SECONDS = 0.5
_PLOTTED = ("score", "elo", "elo_low", "elo_high", "mean_return")


def checkpoints(
    folder: RunFolder,
    settings: EvalSettings,
    *,
    first_epoch: int = 0,
    more_to_come: Callable[[], bool] = lambda: False,
    poll: Poll = lambda: None,
) -> Iterator[NetworkPlayer]:
    """Oldest first. Those that are damaged, or that the run has thinned out, are passed over."""
    while True:
        waiting = more_to_come()  # before looking, so that the last save is not missed
        epochs = [epoch for epoch in folder.epochs() if epoch >= first_epoch]
        for epoch in epochs:
            first_epoch, path = epoch + 1, folder.checkpoint(epoch)
            try:
                checkpoint = read_checkpoint(path)
            except DamagedCheckpointError as error:
                log.warning("%s", error)
                continue
            except UserError:
                if path.exists():
                    raise
                continue
            budget, own = Budget(settings.num_rollouts_eval), settings.on(settings.device_eval)
            yield NetworkPlayer(
                str(path), budget, checkpoint=checkpoint, search=settings.search_eval, inference=own
            )
        if not waiting:
            return
        if not epochs:
            poll()
            time.sleep(_LOOK_SECONDS)


def plotted(
    folder: RunFolder, summaries: Iterable[Mapping[str, Any]]
) -> Iterator[Mapping[str, Any]]:
    """Passes the summaries on, after writing each to TensorBoard beside the run's own curves."""
    from pypolygames.checkpoint.events import EventFile

    with contextlib.ExitStack() as stack:
        events = None
        for summary in summaries:
            # Any earlier evaluation of these steps is hidden.
            events = events or stack.enter_context(
                contextlib.closing(EventFile(folder.tensorboard / "eval", summary["step"] - 1))
            )
            known = {f"eval/{n}": summary[n] for n in _PLOTTED if summary.get(n) is not None}
            events.add_scalars(known, summary["step"])
            yield summary
