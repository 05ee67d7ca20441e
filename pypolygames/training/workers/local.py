"""Workers that a learner starts on its own machine, each on a private socket.

Each is `python -m` of this module, and ends when its socket closes.
"""

import contextlib
import json
import logging
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from multiprocessing.connection import Connection
from typing import Any

from pypolygames.errors import UserError
from pypolygames.own_code import load_own_code
from pypolygames.rules.positions import rules_watchdog
from pypolygames.training.workers.client import Client
from pypolygames.training.workers.protocol import Answer
from pypolygames.training.workers.worker import Worker, WorkerCommandSettings

_FAILED = "Failed"  # in place of a call's name, before the reason
# Not SIGTERM, which Slurm sends to each process of a job, and which is for the learner.
_STOP, _KEEP_UNFINISHED = signal.SIGUSR1, signal.SIGUSR2
_REPORT_SECONDS = 3.0
_SUSPECT_SECONDS = 1.5  # of one call to the rules, when the run stops


class LocalWorker:
    """The learner's end."""

    def __init__(self, flags: Mapping[str, Any], answer: Answer) -> None:
        self.failure: str | None = None
        self._stopping = False
        values = {name: flags[name] for name in ("game", "game_options", "precision", "model_name")}
        values["interpret"] = True  # or the learner would have threads
        near, far = socket.socketpair()
        with far:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(far.fileno()), json.dumps(values)],
                stdin=subprocess.DEVNULL,
                stdout=sys.__stderr__,  # whatever the rules print is not the command's output
                pass_fds=[far.fileno()],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                start_new_session=True,  # Ctrl-C is for the learner
            )
        self._thread = threading.Thread(
            target=self._serve, args=[Connection(near.detach()), answer]
        )
        self._thread.start()

    def stop(self, *, keep_unfinished: bool) -> None:
        """It ends at once, unless it has games to deliver, or a stuck call to report."""
        self._stopping = True
        self._process.send_signal(_KEEP_UNFINISHED if keep_unfinished else _STOP)

    def close(self) -> None:
        self._thread.join(_REPORT_SECONDS)
        self._process.kill()
        self._thread.join()

    def _serve(self, connection: Connection, answer: Answer) -> None:
        failure = ""
        try:
            with connection:
                while (name := connection.recv_bytes().decode()) != _FAILED:
                    for reply in answer(name, connection.recv_bytes()):
                        connection.send_bytes(reply)
                    if name == "Fetch":
                        connection.send_bytes(b"")  # the end of the stream
                failure = connection.recv_bytes().decode()
        except ValueError as error:
            failure = f"a self-play process was refused: {error}"
        except (EOFError, OSError):
            pass
        finally:
            status = self._process.wait()
            if failure or not self._stopping:
                self.failure = failure or f"a self-play process ended, with status {status}"


class PipeClient(Client):
    """The worker's end."""

    delivery_seconds = 0.1  # calls are cheap, and the throttle is the tighter for it

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def call(self, name: str, message: bytes) -> bytes:
        self.send(name, message)
        return self._receive()

    def stream(self, name: str, message: bytes) -> Iterator[bytes]:
        self.send(name, message)
        return iter(self._receive, b"")

    def send(self, name: str, message: bytes) -> None:
        with _exiting_without_learner():
            self._connection.send_bytes(name.encode())
            self._connection.send_bytes(message)

    def _receive(self) -> bytes:
        with _exiting_without_learner():
            return self._connection.recv_bytes()

    def routed(self, host: str, port: int) -> Client:
        return self

    def close(self) -> None:
        """It lasts as long as the process."""


@contextlib.contextmanager
def _exiting_without_learner() -> Iterator[None]:
    """At once: it has nothing to save, and an actor may be stuck in the rules."""
    try:
        yield
    except (EOFError, ConnectionError):
        os._exit(0)


def main() -> None:
    def stop(number: int, _: object) -> None:
        if rules_watchdog().end_calls_older_than(_SUSPECT_SECONDS):
            return
        if number == _STOP:
            os._exit(0)
        finishing.set()

    finishing = threading.Event()
    logging.getLogger("pypolygames").setLevel(logging.ERROR)  # the learner has said it all
    for number, handler in (
        (_STOP, stop),
        (_KEEP_UNFINISHED, stop),
        (signal.SIGTERM, signal.SIG_IGN),
    ):
        signal.signal(number, handler)
    client = PipeClient(Connection(int(sys.argv[1])))
    settings = WorkerCommandSettings(**json.loads(sys.argv[2]), devices=("cpu",), num_threads=1)
    try:
        load_own_code(vars(settings))
        Worker(settings, lambda: client).run(finishing.is_set)
    except UserError as error:
        client.send(_FAILED, str(error).encode(errors="replace"))


if __name__ == "__main__":
    main()
