"""Play one game by Polygames' text protocol."""

from pypolygames.cli.arguments import Invocation
from pypolygames.legacy import layout
from pypolygames.params.play import SeatSettings

Settings = SeatSettings


def run(invocation: Invocation) -> None:
    from pypolygames.play import tp
    from pypolygames.play.engine import open_engine

    invocation.refuse_json()
    settings = SeatSettings(**invocation.values)
    with open_engine(settings) as engine:
        engine.require_open_game()
        original = engine.game.family in layout.FAMILIES and not engine.game.digest
        tp.play_game(engine, settings, layout.place_of if original else tp.place_in_policy)
