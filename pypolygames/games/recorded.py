"""Every game in a file, as people collect them: some are broken, and are reported one by one."""

import contextlib
import dataclasses
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.games import record
from pypolygames.games.positions import play_moves, words_of
from pypolygames.user_input import harmless, name_of_source, read_text


@dataclasses.dataclass(frozen=True)
class RecordedGame:
    state: _core.State  # after its last move
    returns: Sequence[float]
    opening_plies: int = 0  # which its players did not choose


@dataclasses.dataclass(frozen=True)
class SkippedGame:
    reason: str  # the same for all of one kind; it completes "games that ..."
    example: str


class _UnusableError(Exception):
    """With a reason, and what else there is to say."""


def read_games(game: _core.Game, source: str) -> Iterator[RecordedGame | SkippedGame]:
    """From game records, or from lists of moves with one game on each line."""
    for place, read in _entries(game, read_text(source)):
        try:
            yield read()
        except _UnusableError as error:
            reason, *details = error.args
            where = f"{name_of_source(source)}, {place}"
            yield SkippedGame(reason, harmless(": ".join([where, *details]), 400))


def _entries(game: _core.Game, text: str) -> list[tuple[str, Callable[[], RecordedGame]]]:
    lines = list(enumerate(text.split("\n"), 1))
    if not re.search(r"(?m)^[\s\ufeff]*\{", text):
        moves = ((number, words_of(line)) for number, line in lines)
        return [(f"line {n}", partial(_from_moves, game, words)) for n, words in moves if words]
    with contextlib.suppress(UserError):  # a damaged line costs only its own game
        contents = enumerate(record.split(text, ""), 1)
        return [(f"game {n}", partial(_from_record, game, own)) for n, own in contents]
    return [(f"line {n}", partial(_from_line, game, line)) for n, line in lines if line.strip()]


def _from_moves(game: _core.Game, moves: list[str]) -> RecordedGame:
    try:
        state = play_moves(game, moves)
    except UserError as error:
        raise _UnusableError("have an illegal move", str(error)) from None
    if state.player != _core.NOBODY:
        raise _UnusableError("are not finished, and have no result")
    return RecordedGame(state, state.returns)


def _from_line(game: _core.Game, line: str) -> RecordedGame:
    try:
        content = record.split(line, "")[0]
    except UserError:
        raise _UnusableError("are damaged") from None
    return _from_record(game, content)


def _from_record(game: _core.Game, content: Mapping[str, Any]) -> RecordedGame:
    try:
        if content["format_version"] > record.FORMAT_VERSION:
            raise _UnusableError("are from a newer release")
        if (name := content["game"]["name"]) != game.name:
            raise _UnusableError("are of another game", str(name))
        if (options := content["game"]["options"]) != game.options:
            pairs = " ".join(f"{key}={value}" for key, value in options.items())
            raise _UnusableError("were played with other options", pairs)
        if content.get("forfeit_seat") is not None:
            raise _UnusableError("were forfeited")
        state, opening = record.replay(game, content["moves"]), int(content.get("opening_plies", 0))
        returns = state.returns if state.player == _core.NOBODY else content["returns"]
        if returns is None:
            raise _UnusableError("are not finished, and have no result")
        if len(returns) != game.players or not all(-1 <= value <= 1 for value in returns):
            raise _UnusableError("are damaged")
        return RecordedGame(state, returns, min(max(opening, 0), game.max_plies))
    except UserError as error:
        raise _UnusableError("have an illegal move", str(error)) from None
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError):
        raise _UnusableError("are damaged") from None
