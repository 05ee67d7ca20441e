"""Find out whether a game is fair, ends, and rewards skill, and write a report."""

from pypolygames.cli.arguments import Invocation
from pypolygames.params.playtest import PlaytestSettings

Settings = PlaytestSettings
MAIN_FLAGS = "game game_options checkpoint max_time compare out seed"


def run(invocation: Invocation) -> None:
    from pypolygames.playtesting.command import run_playtest

    settings = PlaytestSettings(**invocation.values)
    invocation.report(*run_playtest(settings, invocation.command_line, invocation.started))
