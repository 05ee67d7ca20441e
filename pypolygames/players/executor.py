"""Spreads work over the cores: in threads, or in forks where rules in Python would hold the GIL."""

import contextlib
import os
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from multiprocessing import connection
from typing import NoReturn, TypeVar

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.machine import usable_cores
from pypolygames.players.player import Player

POLL_SECONDS = 0.1

Task = TypeVar("Task")
Item = TypeVar("Item")


def useful_threads(game: _core.Game, threads: int) -> int:
    """In one process. Under rules in Python, more than one would only queue for the GIL."""
    return 1 if game.in_python else threads


class Executor:
    """A fork has the rules, even a notebook's, and the networks."""

    def __init__(
        self,
        game: _core.Game,
        players: Sequence[Player],
        cores: int = 0,
        *,
        may_fork: bool = True,
        poll: Callable[[], None] = lambda: None,
    ) -> None:
        """The players must be loaded. `poll` is called while forks are awaited, and may raise."""
        can_fork = sys.platform == "linux" and all(own.survives_a_fork for own in players)
        self._forks = game.in_python and may_fork and can_fork
        usual = usable_cores() if self._forks else useful_threads(game, usable_cores())
        self.cores = cores or usual
        self._game, self._callers_poll = game, poll
        self._abandoned = threading.Event()

    def poll(self) -> None:
        """For the work to call now and then."""
        if self._abandoned.is_set():
            raise CancelledError
        self._callers_poll()

    def map(self, work: Callable[[Task], Item], tasks: Sequence[Task]) -> Iterator[Item]:
        """In order."""
        if self._forks and len(tasks) > 1:
            shared = self.share(lambda own, _: ((i, work(tasks[i])) for i in own), len(tasks))
            yield from (item for _, item in sorted(shared, key=lambda pair: pair[0]))
            return
        with ThreadPoolExecutor(self.cores) as pool:
            try:
                yield from pool.map(work, tasks)
            except BaseException:
                self._abandoned.set()
                pool.shutdown(cancel_futures=True)
                raise

    def share(
        self, work: Callable[[range, int], Iterable[Item]], tasks: int
    ) -> Generator[Item, None, None]:
        """For work with threads of its own: it is given its tasks' numbers, and how many threads.

        Its items come in no order. Closing the generator ends the work.
        """
        cores = min(self.cores, tasks)
        if not self._forks:
            yield from work(range(tasks), cores)
            return
        with contextlib.ExitStack() as stack:
            shares = [range(first, tasks, cores) for first in range(cores)]
            pipes = [self._fork(work, share, stack) for share in shares]
            while pipes:
                self.poll()
                ready = connection.wait(pipes, POLL_SECONDS)
                for pipe in [own for own in pipes if own in ready]:
                    try:
                        item = pipe.recv()
                    except EOFError:
                        raise UserError("a process that ran the game's rules has died") from None
                    if isinstance(item, StopIteration):
                        pipes.remove(pipe)
                    elif isinstance(item, Exception):
                        raise item
                    else:
                        yield item

    def hurrying(self) -> contextlib.AbstractContextManager[None]:
        """Within it, a call into a user's rules that does not return is soon ended."""
        if not (self._game.in_python and self._game.digest):
            return contextlib.nullcontext()
        from pypolygames.rules.positions import rules_watchdog

        return rules_watchdog().hurrying()

    def _fork(
        self,
        work: Callable[[range, int], Iterable[object]],
        share: range,
        stack: contextlib.ExitStack,
    ) -> connection.Connection:
        reader, writer = connection.Pipe(duplex=False)
        # The child touches nothing that another thread could have held.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            child = os.fork()
        if child == 0:
            reader.close()
            self._callers_poll = lambda: None
            _serve(lambda: work(share, 1), writer)
        writer.close()
        stack.enter_context(reader)
        stack.callback(os.waitpid, child, 0)
        stack.callback(os.kill, child, signal.SIGKILL)
        return reader


def _serve(work: Callable[[], Iterable[object]], pipe: connection.Connection) -> NoReturn:
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
        sys.stdout = sys.stderr = sys.__stderr__  # what the rules print is not the command's output
        for item in work():
            pipe.send(item)
        pipe.send(StopIteration())
    except UserError as error:
        pipe.send(error)
    except Exception:
        pipe.send(RuntimeError(traceback.format_exc()))
    finally:
        os._exit(0)
