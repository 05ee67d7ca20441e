"""Spreads games over the cores where threads cannot, as their rules run in Python."""

import os
import signal
import sys
import traceback
import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import ExitStack
from multiprocessing import connection
from typing import NoReturn, TypeVar

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.players.player import PlayerSpec

_POLL_SECONDS = 0.1

Item = TypeVar("Item")


def takes_processes(game: _core.Game, players: Sequence[PlayerSpec]) -> bool:
    """A fork has the rules, even a notebook's, and the networks; but no thread that served them."""
    served = any(p.protocol or (p.backend and p.backend.parallel_games) for p in players)
    may_keep_state = any(player.function for player in players)
    return game.in_python and sys.platform == "linux" and not (served or may_keep_state)


def in_processes(
    work: Callable[[int], Iterable[Item]], count: int, poll: Callable[[], None] = lambda: None
) -> Generator[Item, None, None]:
    """The items of `work(0)`, `work(1)` and so on, as they come. Closing it ends the processes."""
    with ExitStack() as stack:
        pipes = [_fork(work, index, stack) for index in range(count)]
        while pipes:
            poll()
            ready = connection.wait(pipes, _POLL_SECONDS)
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


def _fork(
    work: Callable[[int], Iterable[object]], index: int, stack: ExitStack
) -> connection.Connection:
    reader, writer = connection.Pipe(duplex=False)
    # The child touches nothing that another thread could have held.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if child == 0:
        reader.close()
        _serve(work, index, writer)
    writer.close()
    stack.enter_context(reader)
    stack.callback(os.waitpid, child, 0)
    stack.callback(os.kill, child, signal.SIGKILL)
    return reader


def _serve(
    work: Callable[[int], Iterable[object]], index: int, pipe: connection.Connection
) -> NoReturn:
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
        sys.stdout = sys.stderr = sys.__stderr__  # what the rules print is not the command's output
        for item in work(index):
            pipe.send(item)
        pipe.send(StopIteration())
    except UserError as error:
        pipe.send(error)
    except Exception:
        pipe.send(RuntimeError(traceback.format_exc()))
    finally:
        os._exit(0)
