"""A game's moves as JSON: what `human`, `serve` and tournaments save, and `analyze` reviews."""

import dataclasses
import json
import re
import secrets
from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.games import loading
from pypolygames.user_input import harmless, printable

FORMAT = "pypolygames game"
# A game is written in the first that can hold it: 2 adds a `start`, and 3 moves that are sealed.
FORMAT_VERSION = 3

FindGame = Callable[[Mapping[str, Any]], _core.Game]


@dataclasses.dataclass(frozen=True)
class Record:
    game: _core.Game
    players: list[str]  # by seat
    state: _core.State  # after the last move
    returns: Sequence[float] | None = None  # as the file has them: it may have been resigned
    opening_plies: int = 0  # which its players did not choose
    was_forfeited: bool = False
    left_out: int = 0  # the file's moves before the state's start
    margin: float | None = None  # the first seat's lead in points, if the file gives it


def describe(
    game: _core.Game,
    players: Sequence[str],
    moves: Sequence[str],
    returns: Sequence[float] | None,
    start: str = "",
) -> dict[str, Any]:
    """A game that is not finished has no returns."""
    return {
        "format": FORMAT,
        "format_version": 2 if start else 1,
        "game": loading.to_stored(game),
        "players": list(players),
        "moves": list(moves),
        "returns": None if returns is None else list(returns),
        **({"start": start} if start else {}),
    }


def to_line(record: Record) -> str:
    """A game in progress keeps its secrets."""
    state = record.state
    returns = state.returns if state.player == _core.NOBODY else None
    described = describe(record.game, record.players, state.moves(), returns, state.start)
    if record.game.hides_information and returns is None:
        described |= {"format_version": 3, "moves": state.sealed_moves(secrets.randbits(64))}
    return json.dumps(described) + "\n"


def from_line(line: str, find_game: FindGame = loading.from_stored) -> Record:
    return from_content(split(line)[-1], find_game)


def from_content(content: Mapping[str, Any], find_game: FindGame = loading.from_stored) -> Record:
    try:
        if (version := content["format_version"]) > FORMAT_VERSION:
            raise UserError(f"it has format {version}, from a newer release")
        game = find_game(content["game"])
        players, returns = (
            [harmless(name, 200) for name in content["players"]],
            content.get("returns"),
        )
        if len(players) != game.players:
            raise UserError(f"it must name {game.players} players")
        if returns is not None and [-1 <= value <= 1 for value in returns] != [True] * game.players:
            raise UserError(f"it must have {game.players} returns, from -1 to 1")
        state = replay(game, content["moves"], content.get("start", ""))
        opening = range(game.max_plies + 1).index(content.get("opening_plies", 0))
        return Record(
            game, players, state, returns, opening, content.get("forfeit_seat") is not None
        )
    except UserError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError):
        raise UserError("it is damaged: a field of its game is bad or missing") from None


def split(text: str) -> list[dict[str, Any]]:
    """One record after another, on a line each or not."""
    found, decoder, start = [], json.JSONDecoder(), 0
    while visible := re.compile(r"[^\s\ufeff]").search(text, start):
        try:
            content, start = decoder.raw_decode(text, visible.start())
        except (ValueError, RecursionError):
            content = None
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise UserError("it is not a saved game")
        found.append(content)
    if not found:
        raise UserError("it is not a saved game")
    return found


def replay(game: _core.Game, moves: Sequence[str], start: str = "") -> _core.State:
    """From the opening position, or from the one that `start` describes."""
    state = _core.State(game, printable(start))
    for number, move in enumerate(moves, 1):
        try:
            state.play(printable(move))
        except UserError as error:
            raise UserError(f"move {number}: {error}") from None
    return state


def before_last_move(
    game: _core.Game, last: _core.State, movers: Container[int]
) -> _core.State | None:
    """The position in which any of them last moved."""
    state, latest, moves = _core.State(game, last.start), None, last.moves()
    for ply, move in enumerate(moves):
        if state.player in movers:
            latest = ply
        state.play(move)
    return None if latest is None else replay(game, moves[:latest], last.start)
