"""The commands, as functions. Their keywords are the flags of the same names."""

import os
import signal
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pypolygames.errors import UserError
from pypolygames.games import Game, GameName, load_game, loading
from pypolygames.logs import log_to_stderr
from pypolygames.own_code import load_own_code
from pypolygames.params.config import with_config
from pypolygames.params.match import EvalCommandSettings, TournamentSettings
from pypolygames.params.playtest import PlaytestSettings
from pypolygames.params.setting import check_values, settings_of
from pypolygames.params.train import TrainSettings

Player = str | os.PathLike[str]


def train(
    game: Game | GameName | None = None,
    *,
    on_epoch: Callable[[dict[str, float]], object] | None = None,
    **settings: Any,
) -> Path:
    """Trains, or resumes a run, and returns its folder. Raises ValueError for a bad setting.

    `on_epoch` is given each epoch's metrics. If it raises, the run saves and stops. So it does on
    Ctrl-C, which then reaches the caller as usual.
    """
    from pypolygames.training import loop
    from pypolygames.training.config.prepare import prepare_run
    from pypolygames.training.ranks import join_ranks
    from pypolygames.training.setup import open_run

    values = with_config(TrainSettings, _values(TrainSettings, game, settings))
    load_own_code(check_values(TrainSettings, values))
    call = f"pypolygames.train({', '.join(f'{name}={value!r}' for name, value in values.items())})"
    with join_ranks() as ranks:
        # The clock starts only now, so that a process's first call gets as much done as its second.
        config, resources, state = prepare_run(values, call, None, ranks)
        with open_run(config, resources, state, on_epoch) as run:
            loop.train(run)
    if run.signals.received is not None:
        signal.raise_signal(run.signals.received)
    return config.folder.path


def evaluate(
    player: Player,
    opponent: Player = "mcts",
    *,
    game: Game | GameName | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Plays a match, and returns what `eval --json` prints."""
    from pypolygames.evaluation.commands import run_eval

    values = _values(
        EvalCommandSettings, game, settings, checkpoint=player, checkpoint_opponent=opponent
    )
    (summary,) = run_eval(EvalCommandSettings(**check_values(EvalCommandSettings, values)))
    return dict(summary)


def tournament(
    players: Sequence[Player], *, game: Game | GameName | None = None, **settings: Any
) -> dict[str, Any]:
    """Plays a tournament, and returns what `tournament --json` prints."""
    from pypolygames.evaluation.commands import run_tournament

    values = _values(TournamentSettings, game, settings, players=players)
    return run_tournament(TournamentSettings(**check_values(TournamentSettings, values)))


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


def _values(
    group: type, game: Game | GameName | None, settings: Mapping[str, Any], **arguments: object
) -> dict[str, Any]:
    """As the command line would give them."""
    log_to_stderr()
    names = {alias: name for name, own in settings_of(group).items() for alias in own.aliases}
    values = {names.get(name, name): value for name, value in settings.items()}
    if twice := values.keys() & arguments.keys():
        raise UserError(f"{twice.pop()} is not a keyword here: the players are the first arguments")
    values |= arguments
    models = values.keys() & {"model_name", "other_models"}
    load_own_code(check_values(group, {name: values[name] for name in models}))
    options = values.pop("game_options", None) or {}
    if not isinstance(options, Mapping):
        raise UserError('game_options is a mapping, such as {"komi": 6.5}')
    if isinstance(game, Game):
        given = game._core
        if loading.load(loading.name_here(given), given.options).digest != given.digest:
            raise UserError(f"other rules called {game.name} have been loaded since: load it again")
        options = {**given.options, **options}
    elif game is not None:
        game = load_game(game, options)
    if game is not None:
        values["game"] = loading.name_here(game._core)
    if isinstance(more := values.get("optimizer_options"), Mapping):
        values["optimizer_options"] = [f"{key}={value!r}" for key, value in more.items()]
    if options:
        values["game_options"] = [f"{key}={value}" for key, value in options.items()]
    return values
