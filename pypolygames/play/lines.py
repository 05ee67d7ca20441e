"""Standard input, a line at a time, whatever bytes it holds."""

import sys
from collections.abc import Iterator

from pypolygames.output import results
from pypolygames.user_input import without_escapes

LONGEST_LINE = 1 << 20
TOO_LONG = "\ufffd"  # in place of such a line: a word that is no command and no move


def input_lines() -> Iterator[str]:
    while line := sys.stdin.buffer.readline(LONGEST_LINE):
        whole = True
        while len(line) == LONGEST_LINE and not line.endswith(b"\n"):
            whole, line = False, sys.stdin.buffer.readline(LONGEST_LINE)
        yield line.decode("utf-8-sig", errors="replace") if whole else TOO_LONG


def send(text: str) -> None:
    """One write, so that two threads' lines never mix."""
    results().write(without_escapes(text).encode("ascii", errors="replace").decode() + "\n")
    results().flush()
