"""Play in the terminal."""

from dataclasses import dataclass

from pypolygames.cli.arguments import Invocation
from pypolygames.params.play import SeatSettings
from pypolygames.setting import setting


@dataclass(frozen=True, kw_only=True)
class Settings(SeatSettings):
    """People and chance"""

    people: int = setting(1, "who share the keyboard, in seats next to each other", within=(1, 6))
    type_chance: bool = setting(False, "you type each roll of the dice")


MAIN_FLAGS = """
    checkpoint pure_mcts game game_options num_rollouts move_time human_first people
    total_time time_ratio
"""


def run(invocation: Invocation) -> None:
    from pypolygames.play.engine import open_engine
    from pypolygames.play.terminal import TerminalSession

    invocation.refuse_json()
    settings = Settings(**invocation.values)
    with open_engine(settings) as engine:
        TerminalSession(engine, settings, settings.people, typed_chance=settings.type_chance).run()
