"""The commands, as functions. Their keywords are the flags of the same names."""

import dataclasses
import itertools
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from pypolygames.errors import UserError
from pypolygames.games import Game, GameName, State, load_game, loading
from pypolygames.logs import log_to_stderr
from pypolygames.machine import leaving_torch_as_it_was
from pypolygames.own_code import NAMING_PLAYERS, load_own_code, model_name_of
from pypolygames.params.common import GameSettings
from pypolygames.params.config import with_config
from pypolygames.params.match import EvalCommandSettings, TournamentSettings
from pypolygames.params.playtest import PlaytestSettings
from pypolygames.params.train import TrainSettings
from pypolygames.setting import check_values, settings_of, values_for

if TYPE_CHECKING:
    from pypolygames.checkpoint.dataset import ReplayDataset
    from pypolygames.players.agent import Agent
    from pypolygames.players.naming import GivenPlayers

Player: TypeAlias = "str | os.PathLike[str] | Agent | Callable[[State], str]"


@leaving_torch_as_it_was(trains=True)
def train(
    game: Game | GameName | None = None,
    *,
    on_epoch: Callable[[dict[str, float]], object] | None = None,
    **settings: Any,
) -> Path:
    """Trains, or resumes a run, and returns its folder. Raises ValueError for a bad setting.

    `model` is a network of your own: a class, or FILE.py:Class.
    `on_epoch` is given each epoch's metrics. If it raises, the run saves and stops. So it does on
    Ctrl-C, which then reaches the caller as usual.
    """
    from pypolygames.training import run

    values = with_config(TrainSettings, _values(TrainSettings, game, settings))
    load_own_code(check_values(TrainSettings, values))
    call = f"pypolygames.train({', '.join(f'{name}={value!r}' for name, value in values.items())})"
    # The clock starts after the imports, so that a process's first call does as much as its second.
    ended = run.train(values, call, on_epoch=on_epoch)
    ended.pass_on_signal()
    return ended.config.folder.path


@leaving_torch_as_it_was()
def evaluate(
    player: Player,
    opponent: Player = "mcts",
    *,
    game: Game | GameName | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Plays a match, and returns what `eval --json` prints."""
    from pypolygames.evaluation.commands import run_eval

    (own, other), given = _named([player, opponent])
    values = _values(EvalCommandSettings, game, settings, checkpoint=own, checkpoint_opponent=other)
    values = check_values(EvalCommandSettings, values)
    if values.get("exploitability"):
        from pypolygames.training.exploitability import measure_exploitability

        with leaving_torch_as_it_was(trains=True):
            return measure_exploitability(values, given)
    (summary,) = run_eval(EvalCommandSettings(**values), given)
    return dict(summary)


@leaving_torch_as_it_was()
def tournament(
    players: Sequence[Player], *, game: Game | GameName | None = None, **settings: Any
) -> dict[str, Any]:
    """Plays a tournament, and returns what `tournament --json` prints."""
    from pypolygames.evaluation.commands import run_tournament

    entered = list(players) if isinstance(players, list | tuple) else [players]
    names, given = _named(entered)
    if settings.get("anchor") in entered:
        settings["anchor"] = names[entered.index(settings["anchor"])]
    values = _values(TournamentSettings, game, settings, players=names)
    return run_tournament(TournamentSettings(**check_values(TournamentSettings, values)), given)


@leaving_torch_as_it_was(trains=True)
def playtest(game: Game | GameName | None = None, **settings: Any) -> dict[str, Any]:
    """Finds out what a game is like, writes the report, and returns what `playtest --json` prints.

    `compare` is as its flag, or a mapping such as {"komi": [0.5, 7.5]}.
    """
    from pypolygames.playtesting.command import run_playtest

    if isinstance(varied := settings.get("compare"), Mapping):
        if len(varied) != 1:
            raise UserError(f"compare takes one option, not {len(varied)}")
        ((key, choices),) = varied.items()
        settings["compare"] = f"{key}={','.join(map(str, choices))}"
    values = check_values(PlaytestSettings, _values(PlaytestSettings, game, settings))
    return run_playtest(PlaytestSettings(**values), "pypolygames.playtest()", None)[0]


@leaving_torch_as_it_was()
def load_replay(
    run: str | os.PathLike[str],
    *,
    game: Game | GameName | None = None,
    model: str | type | None = None,
) -> "ReplayDataset":
    """A torch `Dataset` of the positions that a run last saved. Raises ValueError if it has none.

    Each is a dict of `planes`, `legal`, and the `policy` and `value` targets. `game` and `model`
    are needed for code of your own, and `game` for the smaller board of a curriculum.
    """
    from pypolygames.checkpoint.dataset import ReplayDataset
    from pypolygames.checkpoint.folder import RunFolder

    values = _values(TrainSettings, game, {"model": model})  # which loads that code
    return ReplayDataset(RunFolder(run), GameSettings(**values_for(GameSettings, values)))


def _named(players: Sequence[object]) -> tuple[list[str], "GivenPlayers"]:
    """A name for each player, and by those names the players that are objects."""
    from pypolygames.players import NetworkPlayer
    from pypolygames.players.function import FunctionPlayer

    names = [os.fspath(p) if isinstance(p, str | os.PathLike) else "" for p in players]
    given = {}
    for index, player in enumerate(players):
        if isinstance(player, str | os.PathLike):
            continue
        if callable(player) and not isinstance(player, type):
            name = getattr(player, "__name__", type(player).__name__)
            own: FunctionPlayer | NetworkPlayer = FunctionPlayer(name, function=player)
        else:
            from pypolygames.players.agent import Agent

            if not isinstance(player, Agent):
                raise UserError(f"a player is a name, an Agent or a callable, not {player!r:.60}")
            own = NetworkPlayer(player._player.name, checkpoint=player._checkpoint)
        choices = (f"{own.name} {n}" if n > 1 else own.name for n in itertools.count(1))
        names[index] = next(name for name in choices if name not in names)
        given[names[index]] = dataclasses.replace(own, name=names[index])
    return names, given


def _values(
    group: type, game: Game | GameName | None, settings: Mapping[str, Any], **arguments: object
) -> dict[str, Any]:
    """As the command line would give them."""
    log_to_stderr()
    names = {alias: name for name, own in settings_of(group).items() for alias in own.aliases}
    names["model"] = "model_name"
    values = {names.get(name, name): value for name, value in settings.items()}
    if "model_name" in values:
        values["model_name"] = model_name_of(values["model_name"])
    if isinstance(others := values.get("other_models"), list | tuple):
        values["other_models"] = list(map(model_name_of, others))
    if twice := values.keys() & arguments.keys():
        raise UserError(f"{twice.pop()} is not a keyword here: the players are the first arguments")
    values |= arguments
    with_code = values.keys() & {"model_name", "other_models", "trust_code", *NAMING_PLAYERS}
    load_own_code(check_values(group, {name: values[name] for name in with_code}))
    options = values.pop("game_options", None) or {}
    if not isinstance(options, Mapping):
        raise UserError('game_options is a mapping, such as {"komi": 6.5}')
    if isinstance(game, Game):
        given = game._core
        if loading.load(loading.name_here(given), given.options).digest != given.digest:
            raise UserError(f"other rules called {game.name} have been loaded since: load it again")
        options = {**given.options, **options}
    elif game is not None:
        game = load_game(game, options, interpret=bool(values.get("interpret")))
    if game is not None:
        values["game"] = loading.name_here(game._core)
    if isinstance(more := values.get("optimizer_options"), Mapping):
        values["optimizer_options"] = [f"{key}={value!r}" for key, value in more.items()]
    if options:
        values["game_options"] = [f"{key}={value}" for key, value in options.items()]
    return values
