"""What `eval` and `tournament` do, for the command line and the Python API alike."""

import contextlib
import itertools
import logging
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pypolygames.checkpoint.files import read_versioned
from pypolygames.checkpoint.locking import is_claimed
from pypolygames.errors import UserError
from pypolygames.evaluation import notation, records, report, tournament
from pypolygames.evaluation.gauntlet import Gauntlet, load_opponent
from pypolygames.evaluation.levels import ready_for
from pypolygames.evaluation.match import MatchRunner
from pypolygames.params.common import describe_game, folder_name
from pypolygames.params.match import EvalCommandSettings, TournamentSettings
from pypolygames.players import Player, known_game
from pypolygames.players.naming import GivenPlayers, load_player
from pypolygames.user_input import user_path

log = logging.getLogger(__name__)

RATINGS_FORMAT_VERSION = 1


def run_eval(
    settings: EvalCommandSettings, given: GivenPlayers | None = None
) -> Iterator[Mapping[str, Any]]:
    """The summary of each match, as it ends."""
    if settings.pure_mcts + (settings.checkpoint is not None) + bool(settings.checkpoint_dir) != 1:
        raise UserError("give either --checkpoint or --checkpoint_dir, or else --pure_mcts")
    if settings.checkpoint_dir is None and (settings.real_time or settings.plot_enabled):
        raise UserError("--real_time and --plot_enabled are for a run: give --checkpoint_dir")
    if settings.max_time != EvalCommandSettings.max_time:
        raise UserError("--max_time is for --exploitability: a match has --num_game_eval")
    opponent, players = load_opponent(settings, given), _players(settings, given)
    if (first := next(players, None)) is None:
        raise UserError(f"there is no whole checkpoint in {settings.checkpoint_dir}")
    game = settings.load_game(known_game([first, opponent]))
    gauntlet = Gauntlet(game, opponent, settings)
    summaries: Iterable[Mapping[str, Any]]
    summaries = map(gauntlet.play, itertools.chain([ready_for(game, first)], players))
    if settings.checkpoint_dir and settings.plot_enabled:
        from pypolygames.checkpoint.folder import RunFolder
        from pypolygames.evaluation.series import plotted

        summaries = plotted(RunFolder(settings.checkpoint_dir), summaries)

    with contextlib.ExitStack() as stack:
        if out := settings.out and user_path(settings.out):
            gauntlet.runner.store = stack.enter_context(records.open_store(out, game))
        yield from summaries
        if out:
            notation.write_games(out, game, gauntlet.results)


def run_tournament(
    settings: TournamentSettings, given: GivenPlayers | None = None
) -> dict[str, Any]:
    names = list(settings.players)
    if settings.every is not None:
        names = tournament.expand_runs(names, settings.every)
    anchor = tournament.check_entries(names, settings.anchor)
    players = [
        load_player(name, settings.num_rollouts_eval, settings, given=given) for name in names
    ]
    game = settings.load_game(known_game(players))
    players = [ready_for(game, player) for player in players]
    runner = MatchRunner(game, settings)

    out = user_path(settings.out or f"runs/tournaments/{folder_name(game)}")
    read_versioned(out / "ratings.json", RATINGS_FORMAT_VERSION)  # for its refusal
    with records.open_store(out, game) as runner.store:
        pairs = itertools.combinations(players, 2)
        chosen = [pair for pair in pairs if not settings.gauntlet or pair[0] is players[0]]
        standings = tournament.play_tournament(runner, chosen, anchor)
        summary = standings.summary()
        page = report.render_tournament(f"{describe_game(game)} tournament", standings, summary)
        notation.write_games(out, game, standings.results)
        report.write(out, "ratings.json", RATINGS_FORMAT_VERSION, game, summary, page)
    return summary


def _players(settings: EvalCommandSettings, given: GivenPlayers | None) -> Iterator[Player]:
    if not settings.checkpoint_dir:
        simulations, own = settings.num_rollouts_eval, settings.on(settings.device_eval)
        name = f"mcts:{simulations}" if settings.pure_mcts else settings.checkpoint
        found = load_player(name or "", simulations, own, mcts_simulations=simulations, given=given)
        return iter([found])

    from pypolygames.checkpoint.folder import RunFolder
    from pypolygames.evaluation.series import checkpoints

    def more_to_come() -> bool:
        return settings.real_time and (not folder.epochs() or is_claimed(folder.path))

    folder = RunFolder(settings.checkpoint_dir)
    if settings.real_time and not folder.epochs():
        log.info("Waiting for a run to begin in %s", folder.path)
    return checkpoints(folder, settings, more_to_come=more_to_come)
