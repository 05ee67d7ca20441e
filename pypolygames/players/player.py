"""The one description of a player and of its budget, and the one way in which players are named.

random              any legal move
mcts:N              pure MCTS, with N simulations of one playout
PATH                a checkpoint, or a run's folder
pretrained:GAME     one that the package ships
URL#sha256=DIGEST   one to download
gtp:COMMAND         an outside engine
uci:COMMAND         likewise; words such as option.Hash=64 set its options
py:FILE:NAME        a callable from a state to the name of a move

Any name may end in a budget: `@800` for simulations, `@0.5s` for seconds a move, or `@level3`.
"""

import dataclasses
import functools
import os
import re
import secrets
import shlex
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pypolygames import _core
from pypolygames.checkpoint.sources import locate
from pypolygames.errors import UserError
from pypolygames.params.common import InferenceSettings
from pypolygames.params.match import PLAYER_FORMS, MatchSettings
from pypolygames.params.play import LEVELS
from pypolygames.players.budget import Budget
from pypolygames.players.engine import ENGINES, why_not
from pypolygames.players.function import OwnPlayer, load_own_player
from pypolygames.rules.dependencies import dependencies, files_digest, files_named

if TYPE_CHECKING:  # they bring torch, which only networks need
    from pypolygames.checkpoint.format import Checkpoint
    from pypolygames.inference.backend import EvaluatorBackend

MCTS_SIMULATIONS = 2000
_UCI_OPTION = re.compile(r"option\.([^=\r\n]+)=([^\r\n]*)")


@dataclasses.dataclass(frozen=True)
class PlayerSpec:
    """A network, an engine, a callable, or pure MCTS, which with no simulations moves at random."""

    name: str  # as it was typed
    budget: Budget = Budget()  # noqa: RUF009
    # Of a network.
    checkpoint: "Checkpoint | None" = None
    search: str = "puct"
    inference: InferenceSettings = InferenceSettings()  # noqa: RUF009
    run: str = ""  # the folder that it came from, to group checkpoints in a plot
    backend: "EvaluatorBackend | None" = None  # once it is loaded
    # Of an outside engine.
    protocol: str = ""
    command: tuple[str, ...] = ()
    options: tuple[tuple[str, str], ...] = ()  # UCI's, each with its value
    # Of a player of the user's own.
    function: OwnPlayer | None = None
    # Of a network or pure MCTS, until `for_game` turns it into the budget.
    level: int | None = None

    @functools.cached_property
    def identity(self) -> str:
        """Equal for players that play alike, whatever they are called."""
        if self.function:  # nothing shows whether it has changed, so no stored game is its
            return f"own {secrets.token_hex()}"
        if self.protocol:
            words = [*self.command, *map("=".join, self.options)]
            files = files_named(words)
            digest = files_digest({*files, *dependencies(*files)})
            return f"{self.protocol} {shlex.join(words)} {digest} {self.budget}"
        if self.checkpoint is None:
            return f"mcts {self.budget}"
        precision = self.inference.precision or "fast"
        return f"network {self.network_digest} {self.budget} {self.search} {precision}"

    @functools.cached_property
    def network_digest(self) -> str:
        assert self.checkpoint is not None
        return self.checkpoint.network_digest()

    def plays_as(self, other: "PlayerSpec") -> bool:
        return self.function is other.function if self.function else self.identity == other.identity

    def for_game(self, game: _core.Game) -> Self:
        """Raises UserError if it cannot play the game."""
        if self.protocol and (reason := why_not(self.protocol, game)):
            raise UserError(f"{self.name} cannot play {game.name}: {reason}")
        checkpoint = self.checkpoint and self.checkpoint.for_game(game, self.name)
        player = dataclasses.replace(self, checkpoint=checkpoint, level=None)
        if self.level is None:
            return player
        from pypolygames.evaluation.levels import budget_at

        return dataclasses.replace(player, search="puct", budget=budget_at(self.level, self, game))

    def with_budget(self, budget: Budget) -> Self:
        return dataclasses.replace(self, budget=budget)

    def load(self) -> Self:
        """The same player, with any network on its device until `close`."""
        if self.checkpoint is None:
            return self
        from pypolygames.inference.backend import load_backend

        return dataclasses.replace(self, backend=load_backend(self.checkpoint, self.inference))

    def close(self) -> None:
        if self.backend:
            self.backend.close()

    def games_per_thread(self, threads: int) -> int:
        """How many it takes to fill its batches."""
        return self.backend.games_per_thread(threads) if self.backend else 1

    def search_agent(self, game: _core.Game) -> _core.SearchAgent:
        """Of pure MCTS, or of a network that is loaded."""
        budget = dataclasses.astuple(self.budget)
        if self.backend is None:
            return _core.SearchAgent(_core.RolloutModel(game), _core.Algorithm.uct, *budget)
        # The cache applies symmetries to positions, which the raw network must not see.
        model = self.backend.model if self.budget.simulations else self.backend.uncached
        return _core.SearchAgent(model, _core.Algorithm[self.search], *budget)


GivenPlayers = Mapping[str, PlayerSpec]  # those that a program has handed over as objects


def load_player(
    name: str,
    simulations: int,
    settings: MatchSettings,
    *,
    mcts_simulations: int = MCTS_SIMULATIONS,
    given: GivenPlayers | None = None,
) -> PlayerSpec:
    """The budgets given are for a name that has none. Raises UserError if it names no player."""
    if given and name in given:
        return dataclasses.replace(
            given[name], budget=Budget(simulations), search=settings.search_eval, inference=settings
        )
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
        return PlayerSpec(name, Budget(0))
    if kind == "py":
        return PlayerSpec(name, function=load_own_player(rest))
    if kind == "mcts":
        budget = budget or (Budget.parse(rest) if rest else Budget(mcts_simulations))
        return PlayerSpec(name, budget, level=level)
    budget = budget or Budget(simulations)
    if kind in ENGINES:
        words = _parse_command(name, rest)
        found = {word: kind == "uci" and _UCI_OPTION.fullmatch(word) for word in words}
        command = tuple(word for word in words if not found[word])
        options = tuple((option[1], option[2]) for option in found.values() if option)
        return PlayerSpec(name, budget, protocol=kind, command=command, options=options)

    path = locate(body)
    if not body or not _exists(path):
        raise UserError(f"there is no player {body[:200]!r}; give {PLAYER_FORMS}")
    run = str(path if path.is_dir() else path.parent)
    network = network_player(path, settings)
    return dataclasses.replace(
        network, name=name, budget=budget, level=level, search=settings.search_eval, run=run
    )


def network_player(source: str | Path, settings: InferenceSettings) -> PlayerSpec:
    """From a checkpoint, or a run's folder."""
    from pypolygames.checkpoint.folder import load_checkpoint

    checkpoint = dataclasses.replace(load_checkpoint(source), optimizer={})
    return PlayerSpec(str(source), checkpoint=checkpoint, inference=settings)


def known_game(players: Iterable[PlayerSpec]) -> _core.Game | None:
    """That of the first checkpoint among them."""
    return next((p.checkpoint.spec.game for p in players if p.checkpoint), None)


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


def _parse_command(name: str, text: str) -> tuple[str, ...]:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise UserError(f"cannot read the command in {name}: {error}") from None
    if not words:
        raise UserError(f"{name} needs a command after the colon")
    # Debian installs engines in a folder that is not on everyone's path.
    program = shutil.which(words[0]) or shutil.which(words[0], path="/usr/games")
    if program is None:
        raise UserError(f"cannot find the program {words[0]!r}, for {name}")
    return program, *words[1:]
