"""Be an engine for the Go Text Protocol: Go, Hex, Othello, or any game of two."""

from dataclasses import dataclass

from pypolygames.cli.arguments import Invocation
from pypolygames.params.play import EngineSettings
from pypolygames.setting import setting


@dataclass(frozen=True, kw_only=True)
class Settings(EngineSettings):
    """The pie rule, and resigning"""

    resign_below: float = setting(
        0.0, "the expected score at which it resigns, such as 0.05; 0 for never", within=(0, 0.5)
    )
    swap_pieces: bool = setting(False, "the engine swaps with swap-pieces, not swap-sides")


def run(invocation: Invocation) -> None:
    from pypolygames.play.engine import open_engine
    from pypolygames.play.gtp import GtpSession

    invocation.refuse_json()
    settings = Settings(**invocation.values)
    with open_engine(settings, calibrates=False) as engine:
        engine.require_open_game()
        GtpSession(
            engine, settings, swap_pieces=settings.swap_pieces, resign_below=settings.resign_below
        ).run()
