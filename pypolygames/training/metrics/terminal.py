"""What a person sees of a run: a live table on a terminal, and plain lines elsewhere."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from pypolygames.output import clock
from pypolygames.training.metrics.counters import Metrics
from pypolygames.user_input import without_escapes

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
    "seconds_left": ("left", clock),
}
_ABOVE_THE_TABLE = ("warmup_positions", "seconds_left", "elo")
_HEIGHTS, _ASCII_HEIGHTS, _CURVE_WIDTH = "▁▂▃▄▅▆▇█", "_.-~'^", 30


class Outlook(NamedTuple):
    stage: str
    share_done: float | None  # of the limit, if there is one
    warmup: int  # the positions that learning waits for


class TerminalDisplay:
    def __init__(
        self,
        read: Callable[[], Metrics],
        workers: Callable[[], Metrics],
        outlook: Callable[[], Outlook],
        ratings: Callable[[], Sequence[float]],
    ) -> None:
        """The first two give the figures of the epoch so far, and each worker's positions a second.

        `ratings` gives those of earlier starts, which only a terminal shows.
        """
        self._read, self._workers, self._outlook = read, workers, outlook
        console = Console(stderr=True)
        interactive = console.is_terminal and log.isEnabledFor(logging.INFO)
        self._live = Live(console=console, auto_refresh=False) if interactive else None
        self._ratings = list(ratings()) if interactive else []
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
            self._draw(self._live, self._read())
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
            self._draw(self._live, metrics)
        if shown or self._live:
            self._shown, self._first_line = time.monotonic(), False

    def close(self) -> None:
        """Leaves the last figures on the screen, above whatever is printed next."""
        if self._live:
            self._live.stop()
        elif self._unshown:
            log.info("%s", self._unshown)
        self._unshown = ""

    def _draw(self, live: Live, metrics: Metrics) -> None:
        outlook, bars = self._outlook(), Table.grid(padding=(0, 2))
        bars.add_column(style="dim", min_width=13)
        bars.add_column(max_width=_CURVE_WIDTH)
        bars.add_column(style="bold")
        left = f"{clock(metrics['seconds_left'])} left" if "seconds_left" in metrics else ""
        if outlook.share_done is None:
            bars.add_row("training", ProgressBar(None), "until Ctrl-C")
        else:
            bars.add_row(
                "training", ProgressBar(1, outlook.share_done), f"{outlook.share_done:.0%}  {left}"
            )
        if (held := metrics.get("warmup_positions")) is not None:
            count = f"{held:,.0f} of {outlook.warmup:,} positions"
            bars.add_row("warm-up", ProgressBar(outlook.warmup, held), count)
        if "elo" in metrics:
            self._ratings += [metrics["elo"]] * (self._ratings[-1:] != [metrics["elo"]])
            heights = _ASCII_HEIGHTS if live.console.options.ascii_only else _HEIGHTS
            bars.add_row("rating", _curve(self._ratings, heights), f"{metrics['elo']:+.0f} Elo")
        stage = Text.assemble(("stage".ljust(15), "dim"), without_escapes(outlook.stage))
        others = {name: own for name, own in metrics.items() if name not in _ABOVE_THE_TABLE}
        live.update(Group(stage, bars, _table(others, self._workers())), refresh=True)


def _curve(ratings: Sequence[float], heights: str) -> Text:
    """From the baseline's 0, or lower, to the highest."""
    count = min(len(ratings), _CURVE_WIDTH)
    shown = [ratings[(i + 1) * len(ratings) // count - 1] for i in range(count)]
    low, high = min(0, *shown), max(1, *shown)
    return Text(
        "".join(heights[round((len(heights) - 1) * (own - low) / (high - low))] for own in shown)
    )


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
