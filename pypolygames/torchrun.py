"""`python -m pypolygames.torchrun` is torchrun, but gives the ranks all the time they need to save.

torchrun kills them 30 s after it is told to stop, and torch 2.11 has no way to change that.
"""

import contextlib
import signal
import sys
from types import FrameType

import psutil
from torch.distributed import run


def _stop_ranks(number: int, frame: FrameType | None) -> None:
    ranks = psutil.Process().children()
    for rank in ranks:
        with contextlib.suppress(psutil.NoSuchProcess):
            rank.send_signal(number)
    all_saved = all(rank.wait() in (0, None) for rank in ranks)
    sys.exit(0 if ranks and all_saved else 128 + number)


if __name__ == "__main__":
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _stop_ranks)
    run.main(["--signals-to-handle=SIGQUIT", *sys.argv[1:]])
