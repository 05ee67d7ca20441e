"""Times Ctrl-C in each command, and in training with each kind of game.

python -m benchmarks.interrupts [CASE...]
"""

import contextlib
import dataclasses
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.common import print_header, print_row

EXAMPLES = Path(__file__).parent.parent / "examples"
KALAH = f"--game={EXAMPLES}/kalah.py"
SHIPPED = "--checkpoint=pretrained:Hex9"
ENDLESS = "--num_rollouts=10000000"
PATIENCE_SECONDS = 120


@dataclasses.dataclass(frozen=True)
class Case:
    arguments: str
    typed: str = ""
    ready: str = ""  # what it prints once it is under way
    seconds: float = 4  # of work after that, before Ctrl-C


def training(flags: str, seconds: float = 1) -> Case:
    return Case(f"train {flags}", ready="folder", seconds=seconds)


CASES = {
    "train, starting": Case("train --game=Connect4", seconds=0.8),
    "train": training("--game=Connect4", 3),
    "train, Go19": training("--game=Go19"),
    "train, long searches": training("--game=Hex11 --num_rollouts=1000000"),
    "train, channel": training("--game=Hex7 --evaluator=channel"),
    "train, compiling": training("--game=Connect4 --compile", 5),
    "train, Python rules": training(KALAH, 4),
    "train, C++ rules": training(f"--game={EXAMPLES}/domineering.cc"),
    "train, OpenSpiel": training("--game=openspiel:pentago", 4),
    "worker": Case("train --connect=tcp://127.0.0.1:UNHEARD", ready="keep trying", seconds=0.5),
    "traineval": Case("traineval --game=Hex7 --real_time", ready="folder", seconds=3),
    "eval": Case(f"eval {SHIPPED} --num_rollouts_eval=1000000"),
    "eval, Python rules": Case(f"eval {KALAH} --checkpoint=mcts:1000000"),
    "tournament": Case("tournament mcts:1000000 mcts:2000000 --game=Hex11"),
    "analyze": Case(f"analyze {SHIPPED} {ENDLESS}"),
    "human, waiting": Case(f"human {SHIPPED}"),
    "human, thinking": Case(f"human {SHIPPED} {ENDLESS}", typed="a1\n"),
    "gtp": Case(f"gtp {SHIPPED} {ENDLESS}", typed="genmove b\n"),
    "uci": Case("uci --pure_mcts", typed="go infinite\n", ready="info", seconds=0.5),
    "tp": Case(f"tp {SHIPPED} {ENDLESS}", typed="0 0 0\n"),
    "serve": Case("serve --port=0", ready="Serving", seconds=1),
    "export": Case(f"export {SHIPPED} --out=network.onnx", seconds=3),
    "perft": Case("perft --game=Chess --depth=12", seconds=1),
    "bench": Case("bench --game=Hex7 --seconds=600"),
    "check_game": Case("check_game Go19 --num_games=1000000", seconds=2),
}


@dataclasses.dataclass(frozen=True)
class Outcome:
    seconds: float
    status: int
    output: str
    survivors: int  # processes of its own that it left behind


def interrupt(case: Case, folder: Path) -> Outcome:
    """As a terminal does it: to the command's whole process group."""
    unheard = socket.socket()  # a port of our own, on which nothing listens
    unheard.bind(("127.0.0.1", 0))
    arguments = case.arguments.replace("UNHEARD", str(unheard.getsockname()[1]))
    command = [sys.executable, "-m", "pypolygames", *arguments.split()]
    log = folder / "output"
    with (
        unheard,
        log.open("w") as file,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=file, stderr=file, cwd=folder, process_group=0
        ) as child,
    ):
        try:
            os.write(child.stdin.fileno(), case.typed.encode())
            deadline = time.monotonic() + PATIENCE_SECONDS
            while case.ready not in log.read_text() and time.monotonic() < deadline:
                time.sleep(0.05)
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(case.seconds)
                raise RuntimeError(f"it ended by itself:\n{log.read_text()}")
            family = psutil.Process(child.pid).children(recursive=True)
            sent = time.monotonic()
            os.killpg(child.pid, signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(PATIENCE_SECONDS / 4)
            seconds = time.monotonic() - sent
            alive = psutil.wait_procs(family, timeout=5)[1]
            survivors = sum(process.status() != psutil.STATUS_ZOMBIE for process in alive)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
    return Outcome(seconds, child.returncode, log.read_text(), survivors)


def main() -> None:
    # A shell's background job ignores Ctrl-C, and its children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    print_header(["case", "seconds", "exit status", "faults"])
    for name in sys.argv[1:] or CASES:
        with tempfile.TemporaryDirectory() as scratch:
            outcome = interrupt(CASES[name], Path(scratch))
        faults = ["a traceback"] * ("Traceback" in outcome.output)
        faults += ["processes left"] * bool(outcome.survivors)
        print_row([name, f"{outcome.seconds:.1f}", outcome.status, ", ".join(faults)])


if __name__ == "__main__":
    main()
