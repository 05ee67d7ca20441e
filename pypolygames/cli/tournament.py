"""Rate several players by a round robin or a gauntlet."""

from pypolygames.cli.arguments import Invocation
from pypolygames.evaluation.text import describe_tournament
from pypolygames.params.match import TournamentSettings

Settings = TournamentSettings
MAIN_FLAGS = (
    "players game num_game_eval num_rollouts_eval every gauntlet anchor openings out devices"
)


def run(invocation: Invocation) -> None:
    from pypolygames.evaluation.commands import run_tournament

    summary = run_tournament(TournamentSettings(**invocation.values))
    invocation.report(summary, describe_tournament(summary))
