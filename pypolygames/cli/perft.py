"""Count the move paths of a given length, to check a game's rules."""

from dataclasses import dataclass

from pypolygames import _core
from pypolygames.cli.arguments import Invocation
from pypolygames.params.common import GameSettings
from pypolygames.setting import REQUIRED, setting
from pypolygames.user_input import printable


@dataclass(frozen=True, kw_only=True)
class Settings(GameSettings):
    """The count"""

    depth: int = setting(REQUIRED, "plies in a path, chance's included", within=(0, 1000))
    position: str = setting(
        "", "where to start: FEN, SFEN, or the stones of Go, Hex or Othello", metavar="TEXT"
    )


def run(invocation: Invocation) -> None:
    settings = Settings(**invocation.values)
    state = _core.State(settings.load_game(), printable(settings.position))
    paths, _ = state.perft(settings.depth)
    invocation.report({"depth": settings.depth, "paths": paths}, str(paths))
