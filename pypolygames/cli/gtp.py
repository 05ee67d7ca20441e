"""Be an engine for the Go Text Protocol: Go, Hex, Othello, or any game of two."""

from dataclasses import dataclass

from pypolygames.cli.arguments import Invocation
from pypolygames.params.play import EngineSettings
from pypolygames.params.setting import setting


@dataclass(frozen=True, kw_only=True)
class Settings(EngineSettings):
    """The pie rule"""

    swap_pieces: bool = setting(False, "the engine swaps with swap-pieces, not swap-sides")


def run(invocation: Invocation) -> None:
    from pypolygames.play.engine import open_engine
    from pypolygames.play.gtp import GtpSession

    invocation.refuse_json()
    settings = Settings(**invocation.values)
    with open_engine(settings) as engine:
        GtpSession(engine, settings, swap_pieces=settings.swap_pieces).run()
