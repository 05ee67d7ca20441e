"""The one way in which players are named.

random              any legal move
mcts:N              pure MCTS, with N simulations of one playout
PATH                a checkpoint, a run's folder, or a .player
pretrained:GAME     one that the package ships
URL#sha256=DIGEST   one to download
gtp:COMMAND         an outside engine
uci:COMMAND         likewise; words such as option.Hash=64 set its options
py:FILE:NAME        a callable from a state to the name of a move

Any name may end in a budget: `@800` for simulations, `@0.5s` for seconds a move, or `@level3`.
"""

import dataclasses
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pypolygames.checkpoint.sources import locate
from pypolygames.errors import UserError
from pypolygames.params.match import PLAYER_FORMS, MatchSettings
from pypolygames.params.play import LEVELS
from pypolygames.players.budget import Budget
from pypolygames.players.function import FunctionPlayer
from pypolygames.players.outside import ENGINES, EnginePlayer
from pypolygames.players.player import Player
from pypolygames.players.searching import NetworkPlayer, SearchPlayer

MCTS_SIMULATIONS = 2000

GivenPlayers = Mapping[str, Player]  # those that a program has handed over as objects


def load_player(
    name: str,
    simulations: int,
    settings: MatchSettings,
    *,
    mcts_simulations: int = MCTS_SIMULATIONS,
    given: GivenPlayers | None = None,
) -> Player:
    """The budgets given are for a name that has none. Raises UserError if it names no player."""
    searching: dict[str, Any] = {"search": settings.search_eval, "inference": settings}
    if player := (given or {}).get(name):
        own = searching if isinstance(player, NetworkPlayer) else {}
        return dataclasses.replace(player, budget=Budget(simulations), **own)
    body, suffix = split_budget(name)
    level = _parse_level(suffix)
    budget = Budget.parse(suffix) if suffix and not level else None
    kind, _, rest = body.partition(":")
    kind = kind.lower()
    if level and (kind in ("py", *ENGINES) or body.lower() == "random"):
        raise UserError(f"{name[:200]}: only a network and mcts have levels")
    if budget and (kind == "py" or body.lower() == "random"):
        raise UserError(f"{name[:200]}: such a player takes no budget")
    if budget and kind == "gtp" and not budget.seconds:
        raise UserError(f"{name[:200]}: GTP takes a budget only in seconds, as in @0.5s")
    if body.lower() == "random":
        return SearchPlayer(name, Budget(0))
    if kind == "py":
        return FunctionPlayer.read(name, rest)
    if kind == "mcts":
        budget = budget or (Budget.parse(rest) if rest else Budget(mcts_simulations))
        return SearchPlayer(name, budget, level=level)
    budget = budget or Budget(simulations)
    if kind in ENGINES:
        return EnginePlayer.parse(name, budget, kind, rest, settings.engine_timeout)

    path = locate(body)
    if not body or not _exists(path):
        raise UserError(f"there is no player {body[:200]!r}; give {PLAYER_FORMS}")
    run = str(path if path.is_dir() else path.parent)
    network = NetworkPlayer.read(path, settings)
    searching |= {"search": "puct"} if level else {}  # as its levels were measured
    return dataclasses.replace(network, name=name, budget=budget, level=level, run=run, **searching)


def file_of(name: str) -> Path | None:
    """That of the checkpoint or the .player that a name stands for, if it does."""
    body = split_budget(name)[0]
    if body.partition(":")[0].lower() in ("py", "mcts", "random", *ENGINES):
        return None
    return path if os.path.isfile(path := locate(body)) else None  # noqa: PTH113


def split_budget(name: str) -> tuple[str, str]:
    """What lies before the `@` of its budget, and after."""
    match = re.fullmatch(r"(?is)(.+)@([0-9.]+s?|level[0-9]+)", name)
    return (name, "") if match is None or _exists(name) else (match[1], match[2])


def split_level(name: str) -> tuple[str, int | None]:
    """For the commands that have their budgets from flags."""
    body, suffix = split_budget(name)
    return (body, level) if (level := _parse_level(suffix)) else (name, None)


def _parse_level(suffix: str) -> int | None:
    if not suffix.lower().startswith("level"):
        return None
    if (number := suffix[len("level") :]) not in map(str, range(1, LEVELS + 1)):
        raise UserError(f"levels go from 1 to {LEVELS}, so there is no {suffix[:40]}")
    return int(number)


def _exists(path: str | Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 - Path.exists raises for a name that is too long
