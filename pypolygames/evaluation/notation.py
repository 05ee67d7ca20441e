"""Games in the formats that other programs read: SGF, and PGN for Chess."""

import importlib.util
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

from pypolygames import _core
from pypolygames.checkpoint.files import atomic_write
from pypolygames.evaluation.results import MatchResult
from pypolygames.notation import sgf
from pypolygames.notation.chess_position import fen_of
from pypolygames.notation.gtp_position import Position
from pypolygames.players.outside import DEAD_STONES_REMOVED

log = logging.getLogger(__name__)


def write_games(folder: Path, game: _core.Game, results: Iterable[MatchResult]) -> None:
    """As games.sgf or games.pgn, if the game has such a format."""
    if game.family in sgf.GAME_NUMBERS:
        name, convert = "games.sgf", to_sgf
    elif game.family != "Chess":
        return
    elif importlib.util.find_spec("chess"):
        name, convert = "games.pgn", to_pgn
    else:
        log.warning("games.pgn needs the `pgn` extra: pip install chess, and repeat the command")
        return
    with atomic_write(folder / name) as file:
        for result in results:
            for played in [*result.games, *result.left_out]:
                names = [result.players[index].name for index in played.scheduled.seats]
                text = convert(game, names, played.outcome, played.scheduled.opening.start)
                file.write(text.encode(errors="replace"))


def to_sgf(game: _core.Game, names: Sequence[str], outcome: _core.Outcome, start: str = "") -> str:
    state = _core.State(game, start)
    cells, points = state.board().cells, sgf.points(game) | {"pass": "", "swap": "swap-sides"}
    colours, nodes = ["B", "W"], []
    for move in outcome.moves:
        nodes.append(f";{colours[state.player]}[{points[move]}]")
        state.play(move)
        if move == "swap":
            colours.reverse()

    width, height = game.encoders[0].width, game.encoders[0].height
    root = {"FF": "4", "CA": "UTF-8", "GM": str(sgf.GAME_NUMBERS[game.family]), "GN": game.name}
    root["SZ"] = str(width) if width == height else f"{width}:{height}"
    root |= {f"P{colour}": name for colour, name in zip(colours, names, strict=True)}
    if "komi" in game.options:
        root["KM"] = game.options["komi"]
    root["RE"] = "0"
    if outcome.remark == DEAD_STONES_REMOVED:
        root["RE"] = Position(game, state).without_dead_stones().score()
    elif outcome.remark or outcome.forfeit_seat is not None:
        manner = "R" if outcome.forfeit_seat is None else "F"
        root["RE"] = f"{colours[outcome.returns[0] < 0]}+{manner}"
    elif outcome.returns[0]:
        root["RE"] = Position(game, state, crossed=colours[0] == "W").score()
    properties = "".join(f"{key}[{_escape(text)}]" for key, text in root.items())
    for owner, key in enumerate(["AB", "AW"]):
        if stones := [f"[{points[cell.name]}]" for cell in cells if cell.owner == owner]:
            properties += key + "".join(stones)
    return f"(;{properties}\n{''.join(nodes)})\n"


def to_pgn(game: _core.Game, names: Sequence[str], outcome: _core.Outcome, start: str = "") -> str:
    import chess.pgn

    written = chess.pgn.Game()
    written.setup(fen_of(start))
    written.add_line(map(chess.Move.from_uci, outcome.moves))
    white, black = (" ".join(name.split()) for name in names)
    result = {1: "1-0", 0: "1/2-1/2", -1: "0-1"}[round(outcome.returns[0])]
    written.headers.update(Event="pypolygames", Round="-", White=white, Black=black, Result=result)
    if outcome.forfeit_seat is not None:
        written.headers["Termination"] = "rules infraction"
    return written.accept(chess.pgn.StringExporter()) + "\n\n"


def _escape(text: str) -> str:
    """As a value of SGF, on one line."""
    return " ".join(text.split()).replace("\\", "\\\\").replace("]", "\\]")
