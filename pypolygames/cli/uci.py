"""Be a Chess engine for the Universal Chess Interface."""

import dataclasses

from pypolygames.cli.arguments import Invocation
from pypolygames.params.play import EngineSettings

Settings = EngineSettings


def run(invocation: Invocation) -> None:
    from pypolygames.play.engine import open_engine
    from pypolygames.play.uci import UciSession

    invocation.refuse_json()
    settings = EngineSettings(**invocation.values)
    if settings.checkpoint is None and settings.game is None:
        settings = dataclasses.replace(settings, game="Chess")
    with open_engine(settings, calibrates=False) as engine:
        engine.require_open_game()
        UciSession(engine, settings).run()
