"""Says when other programs take the cores that a run counts on."""

import contextlib
import logging
import os
import time
from typing import NamedTuple

import psutil

log = logging.getLogger(__name__)

_WINDOW_SECONDS = 8.0
_MOST_IDLE, _LEAST_OWN = 0.1, 0.6  # shares of the cores


class CpuTimes(NamedTuple):
    wall: float
    own: float  # with the run's self-play processes
    idle: float  # the mean over the cores that it may use


def cpu_times() -> CpuTimes:
    process, own = psutil.Process(), 0.0
    for member in process, *process.children():
        with contextlib.suppress(psutil.Error):
            own += sum(member.cpu_times()[:2])
    idle = [core.idle for core in psutil.cpu_times(percpu=True)]
    if hasattr(os, "sched_getaffinity"):
        idle = [idle[core] for core in os.sched_getaffinity(0) if core < len(idle)] or idle
    return CpuTimes(time.monotonic(), own, sum(idle) / len(idle))


class ContentionWatch:
    def __init__(self, cores: int) -> None:
        self._cores, self._before, self._has_told = cores, cpu_times(), False

    def poll(self) -> None:
        if self._has_told or time.monotonic() - self._before.wall < _WINDOW_SECONDS:
            return
        before, self._before = self._before, cpu_times()
        wall, own, idle = (b - a for a, b in zip(before, self._before, strict=True))
        if idle < _MOST_IDLE * wall and (share := own / (wall * self._cores)) < _LEAST_OWN:
            self._has_told = True
            log.info(
                "Other programs are using the processor: the run gets %.0f%% of its cores, and "
                "self-play, which gives way first, is slowed the most",
                100 * share,
            )
