"""Finds a game by what the user calls it, and again by what a checkpoint says of it.

Only the user can make a file's code run. What is stored can name a user's own game, but it is found
only among those that the user has loaded in this process.
"""

import dataclasses
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from pypolygames import _core
from pypolygames.errors import CodeNotLoadedError, UserError
from pypolygames.logs import warn_once
from pypolygames.rules.base import Rules
from pypolygames.rules.hosted import FULL_GAME
from pypolygames.user_input import harmless, printable, user_path

if TYPE_CHECKING:  # they bring NumPy, which built-in games can do without
    from pypolygames.rules.adapter import RulesAdapter
    from pypolygames.rules.own_game import OwnRules

MOST_EASIER_GAMES = 12
_SUFFIXES = (".py", ".cc", ".cpp", ".cxx")
_LOADED = "own:"  # before the name of a user's game that has been loaded
_own_rules: dict[str, "OwnRules"] = {}  # by the game's name


def load(
    name: str | type[Rules],
    options: Mapping[str, str] | None = None,
    *,
    interpret: bool | None = None,
) -> _core.Game:
    """By default, rules that have been loaded are interpreted if they were."""
    if isinstance(name, str) and name.removeprefix(_LOADED) in _own_rules.keys() - {name}:
        own = _own_rules[name.removeprefix(_LOADED)]
    elif isinstance(name, str) and not is_file_name(name):
        return _load_public(name, options or {})
    else:
        from pypolygames.rules.own_game import from_class, from_file

        own = from_file(user_path(name)) if isinstance(name, str) else from_class(name)
    if interpret is not None:
        own = dataclasses.replace(own, is_interpreted=interpret)
    game = own.make(options or {})
    _own_rules[game.name] = own
    return game


def is_file_name(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES)


def is_built_in(game: _core.Game) -> bool:
    return not (game.digest or game.in_python)


def is_written_in_python(game: _core.Game) -> bool:
    """Whether it is a user's own `Rules`, compiled or not."""
    return bool(game.digest) and isinstance(_own_rules[game.name].rules, type)


def easier_games(game: _core.Game) -> list[_core.Game]:
    """Those that it declares, and they in turn, easiest first."""
    games, adapter, full = [game], adapter_of(game), {}
    if adapter and (adapter.plane_rules or adapter.move_terms):
        full = {FULL_GAME: game.options.get(FULL_GAME, urlencode(game.options))}
    while any(variant := games[0].easier):
        if len(games) > MOST_EASIER_GAMES:
            raise UserError(f"{game.name} has more than {MOST_EASIER_GAMES} easier games in a row")
        try:
            games.insert(
                0, load(variant[0] or name_here(game), games[0].options | variant[1] | full)
            )
        except UserError as error:
            raise UserError(f"cannot use the easier game of {game.name}: {error}") from None
    return games[:-1]


def name_here(game: _core.Game) -> str:
    """What `load` finds it by, in this process."""
    return _LOADED * bool(game.digest) + game.name


def name_elsewhere(game: _core.Game) -> str | None:
    """What `load` finds it by in another process of this machine, if anything."""
    if not game.digest:
        return game.name
    path = _own_rules[game.name].path
    return str(path) if path else None


def name_or_class(game: _core.Game) -> str | type[Rules]:
    """As `name_elsewhere`, or else its class."""
    if name := name_elsewhere(game):
        return name
    rules = _own_rules[game.name].rules
    assert isinstance(rules, type)
    return rules


def adapter_of(game: _core.Game) -> "RulesAdapter | None":
    """If the game is a user's own in Python."""
    return _own_rules[game.name].adapter(game.options) if is_written_in_python(game) else None


def first_position(game: _core.Game) -> Rules:
    """A new one, of a user's own game in Python."""
    return _own_rules[game.name].first_position(game.options)


def rules_digest(game: _core.Game) -> str:
    """As its digest, but the same however rules in Python draw their positions."""
    if not is_written_in_python(game):
        return game.digest
    return f"{_own_rules[game.name].rules_digest} {game.digest.partition(' ')[2]}"


def to_stored(game: _core.Game) -> dict[str, Any]:
    stored = {"name": game.name, "version": game.version, "options": game.options}
    return stored | ({"file": game.file, "digest": game.digest} if game.digest else {})


def identity(game: _core.Game) -> dict[str, Any]:
    """Equal for games that are known to have the same rules."""
    used = _own_rules[game.name].dependencies if game.digest else ""
    # Stored results may be from searches that saw what is hidden.
    hides = {"hides_information": True} if game.hides_information else {}
    return to_stored(game) | ({"dependencies": used} if used else {}) | hides


def from_stored(stored: Mapping[str, Any]) -> _core.Game:
    name = stored["name"]
    if "digest" not in stored:
        game = _load_public(name, stored["options"])
    elif name in _own_rules:
        game = _own_rules[name].make(stored["options"])
        if change := change_since(stored, game):
            warn_once(change)
    else:
        file = harmless(stored["file"], 100) or "FILE"
        raise CodeNotLoadedError(
            f"it plays {name[:100]!r}, a game with its own code: give --game {file}"
        )
    if game.version != stored["version"]:
        raise UserError(f"it plays version {stored['version']} of {game.name}, not {game.version}")
    return game


def change_since(stored: Mapping[str, Any], game: _core.Game) -> str | None:
    """How a user's own game differs from what was stored of it, if it does."""
    then, rules = str(stored.get("digest", "")), game.file or game.name
    if then == game.digest:
        return None
    if then.partition(" ")[0] != game.digest.partition(" ")[0]:
        return f"{rules} has changed since the network was trained on it"
    return (
        f"{rules} is unchanged, but its planes or moves are not those that the network was trained "
        "on: has a module that it imports changed, or does it take an order from a set?"
    )


def _load_public(name: str, options: Mapping[str, str]) -> _core.Game:
    name = printable(name)
    if not name.lower().startswith("openspiel:"):
        return _core.load_game(name, options)
    if options:
        raise UserError('OpenSpiel\'s options go in the name, as in "openspiel:y(board_size=9)"')
    from pypolygames.games import open_spiel

    return open_spiel.load(name)
