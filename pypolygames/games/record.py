"""A game's moves as JSON: what `human`, `serve` and tournaments save, and `analyze` reviews."""

import dataclasses
import json
import re
from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.games import loading
from pypolygames.user_input import harmless, printable

FORMAT = "pypolygames game"
FORMAT_VERSION = 1


@dataclasses.dataclass(frozen=True)
class Record:
    game: _core.Game
    players: list[str]  # by seat
    state: _core.State  # after the last move


def describe(
    game: _core.Game, players: Sequence[str], moves: Sequence[str], returns: Sequence[float] | None
) -> dict[str, Any]:
    """A game that is not finished has no returns."""
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "game": loading.to_stored(game),
        "players": list(players),
        "moves": list(moves),
        "returns": None if returns is None else list(returns),
    }


def to_line(record: Record) -> str:
    returns = record.state.returns if record.state.player == _core.NOBODY else None
    return json.dumps(describe(record.game, record.players, record.state.moves(), returns)) + "\n"


def from_text(
    text: str,
    source: str,
    number: int | None = None,
    find_game: Callable[[Mapping[str, Any]], _core.Game] = loading.from_stored,
) -> Record:
    """The last game in the text, or the one with this number. `source` is for messages."""
    found = split(text, source)
    if number is not None and number > len(found):
        raise UserError(f"{source} holds {len(found):,} games, so there is no game {number:,}")
    content = found[-1 if number is None else number - 1]
    try:
        if (version := content["format_version"]) > FORMAT_VERSION:
            raise UserError(f"it has format {version}, from a newer release")
        game = find_game(content["game"])
        players = [harmless(name, 200) for name in content["players"]]
        if len(players) != game.players:
            raise UserError(f"it must name {game.players} players")
        return Record(game, players, replay(game, content["moves"]))
    except UserError as error:
        raise UserError(f"cannot use {source}: {error}") from None
    except (LookupError, TypeError, AttributeError):
        raise UserError(f"{source} is damaged: a field of its game is bad or missing") from None


def split(text: str, source: str) -> list[dict[str, Any]]:
    """One record after another, on a line each or not."""
    found, decoder, start = [], json.JSONDecoder(), 0
    while visible := re.compile(r"[^\s\ufeff]").search(text, start):
        try:
            content, start = decoder.raw_decode(text, visible.start())
        except (ValueError, RecursionError):
            content = None
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            line = text.count("\n", 0, visible.start()) + 1
            raise UserError(f"line {line} of {source} is not a saved game")
        found.append(content)
    if not found:
        raise UserError(f"{source} holds no saved game")
    return found


def replay(game: _core.Game, moves: Sequence[str]) -> _core.State:
    state = _core.State(game)
    for number, move in enumerate(moves, 1):
        try:
            state.play(printable(move))
        except UserError as error:
            raise UserError(f"move {number}: {error}") from None
    return state


def last_ply_by(game: _core.Game, moves: Sequence[str], movers: Container[int]) -> int | None:
    """The index of the last move that any of them made."""
    state, latest = _core.State(game), None
    for ply, move in enumerate(moves):
        if state.player in movers:
            latest = ply
        state.play(move)
    return latest
