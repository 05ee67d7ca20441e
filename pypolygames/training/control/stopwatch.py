"""Where the learner's time goes."""

import contextlib
import time
from collections.abc import Iterator

PHASES = ("waiting", "sampling", "forward", "backward", "optimizer", "sync", "agreeing")


class Stopwatch:
    """Total seconds by phase. With a GPU they are the host's, as timing must not wait for it."""

    def __init__(self) -> None:
        self.totals = dict.fromkeys(PHASES, 0.0)

    @contextlib.contextmanager
    def __call__(self, phase: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self.totals[phase] += time.perf_counter() - start

    def metrics(self) -> dict[str, float]:
        return {f"time_{phase}": seconds for phase, seconds in self.totals.items()}
