"""Settings that several commands share."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.games import loading
from pypolygames.rules.hosted import FULL_GAME
from pypolygames.setting import setting
from pypolygames.user_input import printable

MOST_SIMULATIONS = 100_000_000
SEEDS = (0, 2**32 - 1)
BLOCKS = (0, 100)
CHANNELS = (1, 1024)


@dataclass(frozen=True, kw_only=True)
class GameSettings:
    """The game"""

    game: str | None = setting(
        None,
        "such as Hex7 (see `pypolygames games`), openspiel:NAME, or your own .py or .cc file",
        aliases=("game_name",),
    )
    game_options: tuple[str, ...] = setting((), "such as komi=6.5", metavar="KEY=VALUE")
    interpret: bool = setting(
        False, "run rules in Python as they are, and do not compile them: for debugging", kept=False
    )
    trust_code: bool = setting(
        False, "run the code in a .player file, which can then do all that you can", kept=False
    )

    def load_game(self, known: _core.Game | None = None) -> _core.Game:
        """The game named. `known` is a checkpoint's, which supplies whatever is left out."""
        name = self.game if self.game is not None else loading.name_here(known) if known else None
        if name is None:
            raise UserError("name a game with --game; `pypolygames games` lists them")
        load = functools.partial(loading.load, name, interpret=self.interpret)
        same = known and loading.name_here(load()) == loading.name_here(known)
        inherited = known.options if known and same else {}
        options = split_options("game_options", self.game_options)
        return load(inherited | {key.lower(): options[key] for key in options})


@dataclass(frozen=True, kw_only=True)
class OwnModelSettings:
    """The kind of network"""

    model_name: str | None = setting(
        None,
        "default, tables (which alpha-beta has), one of Polygames' models, or your own as "
        "FILE.py:Class. Only your own needs naming again when its checkpoint is used",
    )


@dataclass(frozen=True, kw_only=True)
class InferenceSettings(OwnModelSettings):
    """Running networks"""

    devices: tuple[str, ...] = setting(
        (),
        "cpu, cuda, cuda:N or mps. By default CUDA trains where there is one, and the default "
        "network plays on the CPU. In training the first learns, and any others serve self-play",
        aliases=("device",),
        metavar="DEVICE",
        kept=False,
    )
    evaluator: str | None = setting(
        None,
        "native runs the network in C++, and is the default on a CPU; channel runs TorchScript",
        choices=("native", "channel"),
    )
    precision: str | None = setting(
        None,
        "fast is int8 with native and half precision on a GPU, and is the default for games",
        choices=("fast", "float32"),
    )
    num_threads: int = setting(
        0, "cores to use; 0 for all that are allowed", within=(0, 4096), for_each_core=4, kept=False
    )


@dataclass(frozen=True, kw_only=True)
class SearchSettings:
    """The search"""

    num_rollouts: int = setting(
        400, "simulations a move; 0 for the raw network", within=(0, MOST_SIMULATIONS)
    )
    search: str = setting("puct", "the kind of tree search", choices=("gumbel", "puct"))


def describe_game(game: _core.Game) -> str:
    """The name and options, which together tell games apart."""
    options = [f"{key}={value}" for key, value in game.options.items() if key != FULL_GAME]
    return " ".join([game.name, *["(own rules)"] * bool(game.digest), *options])


def folder_name(game: _core.Game) -> str:
    return re.sub(r"[^\w=-]+", "_", game.name.lower()).strip("_")


def split_options(flag: str, options: Iterable[str]) -> dict[str, str]:
    found = {}
    for option in options:
        key, equals, value = printable(option).partition("=")
        if not equals:
            raise UserError(f"--{flag} takes KEY=VALUE, not {option[:60]!r}")
        found[key.strip()] = value.strip()
    return found


def split_values(text: str) -> list[str]:
    """At the commas that are not in brackets."""
    return [word.strip() for word in re.split(r",(?![^(]*\))", text)]
