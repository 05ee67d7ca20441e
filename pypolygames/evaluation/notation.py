"""Games in the formats that other programs read: SGF, and PGN for Chess."""

import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

from pypolygames import _core
from pypolygames.checkpoint.files import atomic_write
from pypolygames.evaluation.match import MatchResult

# SGF's own numbers for the games that it defines.
_SGF_GAMES = {"Go": 1, "Othello": 2, "MNKGame": 4, "OuterOpenGomoku": 4, "Hex": 11}


def write_games(folder: Path, game: _core.Game, results: Iterable[MatchResult]) -> None:
    """As games.sgf or games.pgn, if the game has such a format."""
    if game.family == "Chess":
        name, convert = "games.pgn", to_pgn
    elif game.family in _SGF_GAMES:
        name, convert = "games.sgf", to_sgf
    else:
        return
    with atomic_write(folder / name) as file:
        for result in results:
            for played in result.games:
                names = [result.players[index].name for index in played.scheduled.seats]
                file.write(convert(game, names, played.outcome).encode(errors="replace"))


def to_sgf(game: _core.Game, names: Sequence[str], outcome: _core.Outcome) -> str:
    state = _core.State(game)
    cells = state.board().cells
    left, top = min(cell.x for cell in cells), min(cell.y for cell in cells)
    points = {"pass": "", "swap": "swap-sides"}
    for cell in cells:
        column, row = round(cell.x - left), round(cell.y - top)
        letters = chr(ord("a") + column) + chr(ord("a") + row)
        points[cell.name] = cell.name if game.family == "Hex" else letters

    colours, nodes = ["B", "W"], []
    for move in outcome.moves:
        nodes.append(f";{colours[state.player]}[{points[move]}]")
        state.play(move)
        if move == "swap":
            colours.reverse()

    width, height = game.encoders[0].width, game.encoders[0].height
    root = {"FF": "4", "CA": "UTF-8", "GM": str(_SGF_GAMES[game.family]), "GN": game.name}
    root["SZ"] = str(width) if width == height else f"{width}:{height}"
    root |= {f"P{colour}": name for colour, name in zip(colours, names, strict=True)}
    if "komi" in game.options:
        root["KM"] = game.options["komi"]
    root["RE"] = "0"
    if lead := outcome.returns[0]:
        manner = "F" if outcome.forfeit_seat is not None else "R" if outcome.remark else ""
        root["RE"] = f"{colours[lead < 0]}+{manner}"
    properties = "".join(f"{key}[{_escape(text, ']')}]" for key, text in root.items())
    for owner, key in enumerate(["AB", "AW"]):
        if stones := [f"[{points[cell.name]}]" for cell in cells if cell.owner == owner]:
            properties += key + "".join(stones)
    return f"(;{properties}\n{''.join(nodes)})\n"


def to_pgn(game: _core.Game, names: Sequence[str], outcome: _core.Outcome) -> str:
    result = {1: "1-0", 0: "1/2-1/2", -1: "0-1"}[round(outcome.returns[0])]
    tags = {"Event": "pypolygames", "Site": "?", "Date": "????.??.??", "Round": "-"}
    tags |= {"White": names[0], "Black": names[1], "Result": result}
    if outcome.forfeit_seat is not None:
        tags["Termination"] = "rules infraction"
    state, words = _core.State(game), []
    for ply, move in enumerate(outcome.moves):
        algebraic = _algebraic(state, move)
        state.play(move)
        notes = state.board().notes
        sign = "#" if "checkmate" in notes else "+" if "check" in notes else ""
        words.append(("" if ply % 2 else f"{ply // 2 + 1}. ") + algebraic + sign)
    lines = ['[{} "{}"]'.format(key, _escape(text, '"')) for key, text in tags.items()]
    moves = textwrap.wrap(" ".join([*words, result]), 79, break_on_hyphens=False)
    return "\n".join([*lines, "", *moves, "", ""])


def _algebraic(state: _core.State, move: str) -> str:
    """From UCI's form, as in g1f3, to the standard one, as in Nf3."""
    pieces = {cell.name: cell.piece.upper() for cell in state.board().cells if cell.owner >= 0}
    source, target, promotion = move[:2], move[2:4], move[4:].upper()
    piece, files_crossed = pieces[source], ord(target[0]) - ord(source[0])
    if piece == "P":
        return f"{source[0]}x" * bool(files_crossed) + target + "=" * bool(promotion) + promotion
    if piece == "K" and abs(files_crossed) == 2:
        return "O-O" if files_crossed > 0 else "O-O-O"
    rivals = [m[:2] for m in state.legal_moves() if m[2:4] == target and m[:2] != source]
    rivals = [square for square in rivals if pieces[square] == piece]
    hints = ["", source[0], source[1], source]
    hint = next(hint for hint in hints if not any(hint in rival for rival in rivals))
    return piece + hint + "x" * (target in pieces) + target


def _escape(text: str, closer: str) -> str:
    """Both formats keep a value on one line, and escape its closing character."""
    return " ".join(text.split()).replace("\\", "\\\\").replace(closer, "\\" + closer)
