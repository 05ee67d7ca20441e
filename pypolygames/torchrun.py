"""`python -m pypolygames.torchrun` is torchrun, with two changes.

- It gives the ranks all the time they need to save. torchrun kills them 30 s after it is told to
  stop, and torch 2.11 has no way to change that.
- On one machine they meet through files. torchrun's stores have no authentication, and listen on
  every interface, whatever address they are given.
"""

import argparse
import contextlib
import os
import signal
import sys
import tempfile
import uuid
from types import FrameType

import psutil
from torch.distributed import run

from pypolygames.training.control.ranks import STORE_FILE


def _stop_ranks(number: int, frame: FrameType | None) -> None:
    ranks = psutil.Process().children()
    for rank in ranks:
        with contextlib.suppress(psutil.NoSuchProcess):
            rank.send_signal(number)
    all_saved = all(rank.wait() in (0, None) for rank in ranks)
    sys.exit(0 if ranks and all_saved else 128 + number)


def _meet_in(folder: str, options: argparse.Namespace) -> None:
    options.standalone, options.local_addr = False, "127.0.0.1"
    options.rdzv_backend, options.rdzv_endpoint = "c10d", f"{folder}/rendezvous"
    options.rdzv_conf = "store_type=file"
    if options.rdzv_id == "none":  # a run tells its jobs apart by this
        options.rdzv_id = str(uuid.uuid4())
    os.environ |= {"TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1", STORE_FILE: f"{folder}/store"}


if __name__ == "__main__":
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _stop_ranks)
    options = run.parse_args(["--signals-to-handle=SIGQUIT", *sys.argv[1:]])
    with tempfile.TemporaryDirectory() as folder:
        if run.parse_min_max_nnodes(options.nnodes)[1] == 1:
            _meet_in(folder, options)
        run.run(options)
