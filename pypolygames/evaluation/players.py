"""Players, and the one way in which they are named.

random              any legal move
mcts:N              pure MCTS, with N simulations of one playout
PATH                a checkpoint, or the newest in a run's folder
pretrained:GAME     one that the package ships
URL#sha256=DIGEST   one to download
gtp:COMMAND         an outside engine
uci:COMMAND

Any name may end in a budget: `@800` for simulations, or `@0.5s` for seconds a move.
"""

import contextlib
import dataclasses
import functools
import hashlib
import os
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pypolygames import _core
from pypolygames.checkpoint.sources import locate
from pypolygames.errors import UserError
from pypolygames.evaluation.engines import ENGINES, Engine
from pypolygames.params.common import MOST_SIMULATIONS, InferenceSettings
from pypolygames.params.match import PLAYER_FORMS, SECONDS_A_MOVE, MatchSettings

if TYPE_CHECKING:
    from pypolygames.checkpoint.format import Checkpoint

MCTS_SIMULATIONS = 2000


@dataclasses.dataclass(frozen=True)
class Budget:
    simulations: int
    seconds: float = 0.0  # 0 for no limit

    def __str__(self) -> str:
        return f"{self.seconds}s" if self.seconds else str(self.simulations)

    @classmethod
    def parse(cls, text: str) -> Self:
        with contextlib.suppress(ValueError):
            if text.endswith("s") and SECONDS_A_MOVE[0] <= float(text[:-1]) <= SECONDS_A_MOVE[1]:
                return cls(MOST_SIMULATIONS, float(text[:-1]))
            if 0 <= int(text) <= MOST_SIMULATIONS:
                return cls(int(text))
        raise UserError(
            f"{text[:40]!r} is not a budget: give simulations (0 to {MOST_SIMULATIONS:,}), "
            "or seconds a move, as in 0.5s"
        )


@dataclasses.dataclass(frozen=True)
class Seat:
    """A player that is ready to move, inside this process."""

    contestant: _core.Contestant
    parallel_games: int = 0  # as Backend's


@dataclasses.dataclass(frozen=True)
class Player:
    """Pure MCTS, which with no simulations moves at random. The other kinds extend it."""

    name: str  # as it was typed
    budget: Budget

    @functools.cached_property
    def identity(self) -> str:
        """Equal for players that play alike, whatever they are called."""
        return f"mcts {self.budget}"

    def for_game(self, game: _core.Game) -> Self:
        """Raises UserError if it cannot play the game."""
        return self

    @contextlib.contextmanager
    def sit(self, game: _core.Game) -> Iterator[Seat]:
        model = _core.RolloutModel(game)
        yield Seat(_core.Contestant(model, _core.Algorithm.uct, *dataclasses.astuple(self.budget)))


@dataclasses.dataclass(frozen=True)
class NetworkPlayer(Player):
    checkpoint: "Checkpoint"
    search: str
    inference: InferenceSettings
    run: str = ""  # the folder that it came from, to group checkpoints in a plot

    @functools.cached_property
    def identity(self) -> str:
        from pypolygames.models.weights import weights_blob

        digest = hashlib.sha256(weights_blob(self.checkpoint.weights)).hexdigest()
        return f"network {digest} {self.budget} {self.search} {self.inference.precision or 'fast'}"

    def for_game(self, game: _core.Game) -> Self:
        return dataclasses.replace(self, checkpoint=self.checkpoint.for_game(game, self.name))

    @contextlib.contextmanager
    def sit(self, game: _core.Game) -> Iterator[Seat]:
        from pypolygames.inference.backend import load_backend

        fast = self.inference.precision != "float32"
        with load_backend(self.checkpoint, self.inference, fast=fast) as backend:
            contestant = backend.contestant(self.search, *dataclasses.astuple(self.budget))
            yield Seat(contestant, backend.parallel_games)


@dataclasses.dataclass(frozen=True)
class SeatedPlayer(Player):
    """One that stays ready from match to match."""

    seat: Seat

    @contextlib.contextmanager
    def sit(self, game: _core.Game) -> Iterator[Seat]:
        yield self.seat


@dataclasses.dataclass(frozen=True)
class EnginePlayer(Player):
    protocol: str
    command: tuple[str, ...]

    @functools.cached_property
    def identity(self) -> str:
        return f"{self.protocol} {shlex.join(self.command)} {self.budget}"

    def for_game(self, game: _core.Game) -> Self:
        if reason := ENGINES[self.protocol].why_not(game):
            raise UserError(f"{self.name} cannot play {game.name}: {reason}")
        return self

    def start(self, game: _core.Game, timeout: float) -> Engine:
        budget = self.budget
        return ENGINES[self.protocol](
            self.command, game, budget.simulations, budget.seconds, timeout
        )


def load_player(
    name: str,
    simulations: int,
    settings: MatchSettings,
    *,
    mcts_simulations: int = MCTS_SIMULATIONS,
) -> Player:
    """The budgets given are for a name that has none. Raises UserError if it names no player."""
    body, budget = split_budget(name)
    kind, _, rest = body.partition(":")
    kind = kind.lower()
    if body.lower() == "random":
        return Player(name, Budget(0))
    if kind == "mcts":
        return Player(name, budget or (Budget.parse(rest) if rest else Budget(mcts_simulations)))
    budget = budget or Budget(simulations)
    if kind in ENGINES:
        return EnginePlayer(name, budget, kind, _parse_command(name, rest))

    path = locate(body)
    if not body or not _exists(path):
        raise UserError(f"there is no player {body[:200]!r}; give {PLAYER_FORMS}")
    from pypolygames.checkpoint.folder import load_checkpoint

    checkpoint = dataclasses.replace(load_checkpoint(path), optimizer={})
    run = str(path if path.is_dir() else path.parent)
    return NetworkPlayer(name, budget, checkpoint, settings.search_eval, settings, run)


def known_game(players: Iterable[Player]) -> _core.Game | None:
    """That of the first checkpoint among them."""
    return next((p.checkpoint.spec.game for p in players if isinstance(p, NetworkPlayer)), None)


def split_budget(name: str) -> tuple[str, Budget | None]:
    match = re.fullmatch(r"(.+)@([0-9.]+s?)", name, re.DOTALL)
    if match is None or _exists(name):
        return name, None
    return match[1], Budget.parse(match[2])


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
