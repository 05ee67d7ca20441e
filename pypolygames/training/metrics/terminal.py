"""What a person sees of a run: a live table on a terminal, and plain lines elsewhere."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from pypolygames.training.metrics.counters import Metrics

log = logging.getLogger(__name__)

_REFRESH_SECONDS = 0.5
_LINE_SECONDS = 5.0
# A line is also shown when a later epoch goes on this long.
_SILENCE_SECONDS = 30.0
_WORKERS_SHOWN = 18  # on a terminal, the slowest; lines have them all

_FIELDS: dict[str, tuple[str, Callable[[float], str]]] = {
    "warmup_positions": ("warm-up positions", "{:,.0f}".format),
    "epoch": ("epoch", "{:.0f}".format),
    "step": ("step", "{:,.0f}".format),
    "loss": ("loss", "{:.3f}".format),
    "policy_loss": ("policy", "{:.3f}".format),
    "value_loss": ("value", "{:.3f}".format),
    "entropy": ("entropy", "{:.2f}".format),
    "positions_per_s": ("positions/s", "{:,.0f}".format),
    "simulations_per_s": ("simulations/s", "{:,.0f}".format),
    "num_rollouts": ("a move", "{:.0f}".format),
    "sample_ratio": ("sample/add", "{:.2f}".format),
    "elo": ("Elo", "{:+.0f}".format),
    "workers": ("workers", "{:.0f}".format),
    "stale_games": ("stale games", "{:,.0f}".format),
    "seconds_left": ("left", lambda seconds: clock(seconds)),
}


class TerminalDisplay:
    def __init__(self, read: Callable[[], Metrics], workers: Callable[[], Metrics]) -> None:
        """They give the figures of the epoch so far, and each worker's positions a second."""
        self._read = read
        self._workers = workers
        console = Console(stderr=True)
        interactive = console.is_terminal and log.isEnabledFor(logging.INFO)
        self._live = Live(console=console, auto_refresh=False) if interactive else None
        self._shown = time.monotonic()
        self._first_line = True
        self._unshown = ""  # the latest epoch's line, if the screen has not had it
        if self._live:
            self._live.start()

    def refresh(self) -> None:
        """Cheap enough to call at every step."""
        silence = _LINE_SECONDS if self._first_line else _SILENCE_SECONDS
        if time.monotonic() - self._shown < (_REFRESH_SECONDS if self._live else silence):
            return
        self._shown = time.monotonic()
        if self._live:
            self._live.update(_table(self._read(), self._workers()), refresh=True)
        else:
            log.info("%s", _line(self._read(), self._workers()))

    def end_epoch(self, metrics: Metrics, *, last: bool) -> None:
        """The log file gets every epoch, and the screen those that are a few seconds apart."""
        due = last or self._first_line or time.monotonic() - self._shown >= _LINE_SECONDS
        shown = due and not self._live
        line = _line(metrics, self._workers())
        log.log(logging.INFO if shown else logging.DEBUG, "%s", line)
        self._unshown = "" if shown else line
        if self._live:
            self._live.update(_table(metrics, self._workers()), refresh=True)
        if shown or self._live:
            self._shown, self._first_line = time.monotonic(), False

    def close(self) -> None:
        """Leaves the last figures on the screen, above whatever is printed next."""
        if self._live:
            self._live.stop()
        elif self._unshown:
            log.info("%s", self._unshown)
        self._unshown = ""


def clock(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def _cells(metrics: Metrics) -> Iterator[tuple[str, str]]:
    for name, (label, show) in _FIELDS.items():
        if name in metrics and not (name == "simulations_per_s" and "exploration" in metrics):
            yield label, show(metrics[name])


def _worker_cells(workers: Mapping[str, float]) -> list[tuple[str, str]]:
    return [(name, f"{workers[name]:,.0f}/s") for name in sorted(workers, key=workers.__getitem__)]


def _line(metrics: Metrics, workers: Metrics) -> str:
    groups = _cells(metrics), _worker_cells(workers)
    return "\n  ".join("  ".join(map(" ".join, cells)) for cells in groups if cells)


def _table(metrics: Metrics, workers: Metrics) -> Table:
    """Three pairs to a row, so that it fits a narrow terminal."""
    table = Table.grid(padding=(0, 2))
    for _ in range(3):
        table.add_column(style="dim", min_width=13)
        table.add_column(style="bold", justify="right", min_width=9)
    for cells in _cells(metrics), _worker_cells(workers)[:_WORKERS_SHOWN]:
        texts = [Text(text) for cell in cells for text in cell]
        for first in range(0, len(texts), 6):
            table.add_row(*texts[first : first + 6])
    return table
