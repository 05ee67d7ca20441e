"""Portable Game Notation, read with python-chess: each game's main line."""

import functools
import io
import re
from collections.abc import Callable, Iterator
from typing import Any

from pypolygames import _core
from pypolygames.errors import UserError, require_extra
from pypolygames.notation import chess_position
from pypolygames.notation.record import Record
from pypolygames.user_input import harmless

_RETURNS = {"1-0": [1.0, -1.0], "0-1": [-1.0, 1.0], "1/2-1/2": [0.0, 0.0]}
_TAG = r'[ \t\ufeff]*\[\w+\s+".*\][ \t]*'
_FIGURINES = str.maketrans("♔♕♖♗♘♚♛♜♝♞", "KQRBN" * 2, "♙♟")
# Outside comments and tags: a move with the letter of another language's piece. python-chess would
# skip the letter, and read a pawn's move.
_FOREIGN_MOVE = re.compile(
    r"(?m)\{[^}]*\}|;.*|^[ \t]*[\[%].*|"
    r"(?<![^\s.(])((?![KQRBNPa-h])[^\W\d_]{1,2}[1-8]?[x:]?[a-h][1-8])"
)
_UNREAD = "\0"  # begins a comment that stands for such a move


def is_pgn(text: str, game: _core.Game | None) -> bool:
    """By a tag or, unless the game is another, by a first move with its number."""
    numbered = r"(?m)^[ \t]*(\{[^{}]*\}\s*)?1\.+ ?[a-hNO♘][-a-hO1-8]"
    may_be_chess = game is None or game.family == "Chess"
    return bool(
        re.search(r'(?m)^[ \t\ufeff]*\[\w+\s+".*\]', text)
        or (may_be_chess and re.search(numbered, text))
    )


def read_pgn(text: str) -> Iterator[Callable[[], Record]]:
    require_extra("pgn", "chess")
    import chess.pgn

    class MainLine(chess.pgn.GameBuilder[chess.pgn.Game]):
        def begin_variation(self) -> Any:
            return chess.pgn.SKIP

        def end_variation(self) -> None:
            pass

        def visit_comment(self, comment: Any) -> None:
            if (text := "".join(comment)).startswith(_UNREAD):
                cause = f"the move {text[1:]} has no piece's letter in English: K, Q, R, B or N"
                self.handle_error(ValueError(cause))

        def visit_move(self, board: chess.Board, move: chess.Move) -> None:
            if not move:
                mover = f"{chess.COLOR_NAMES[board.turn].title()}'s move {board.fullmove_number}"
                self.handle_error(ValueError(f"{mover} is a null move, such as --, and not chess"))
            super().visit_move(board, move)

        def handle_error(self, error: Exception) -> None:
            self.game.errors.append(error)

    text = re.sub(
        r'(?m)^[ \t]*(\[\w+ "[^"\n]*"\][ \t]*)+',
        lambda tags: re.sub(r'"\][ \t]*', '"]\n', tags[0]),
        text,
    )
    text = _FOREIGN_MOVE.sub(
        lambda found: f"{{{_UNREAD}{found[1]}}}" if found[1] else found[0],
        text.translate(_FIGURINES),
    )
    # To python-chess a blank line ends a game, but only a tag or a result really does.
    lines = "\n".join(filter(str.strip, text.replace("\ufeff", "").split("\n")))
    lines = re.sub(rf"(?m)^(?!{_TAG}$)(.*)\n(?={_TAG}$)", r"\1\n\n", lines)
    file = io.StringIO(
        re.sub(r"(?m)(^|\s)(1-0|0-1|1/2-1/2|\*)[ \t]*\n(?=\s*1\.)", r"\g<0>\n", lines)
    )
    while (read := chess.pgn.read_game(file, Visitor=MainLine)) is not None:
        if read.variations or read.errors or "FEN" in read.headers or read.headers["White"] != "?":
            yield functools.partial(_record, read)


def _record(read: Any) -> Record:
    tags = read.headers
    if (variant := tags.get("Variant", "standard")).lower() not in (
        "standard",
        "from position",
        "chess",
    ):
        raise UserError(f"it is of the variant {variant[:40]!r}")
    if read.errors:
        raise UserError(str(read.errors[0])[:200])
    game, moves = _core.load_game("Chess"), [move.uci() for move in read.mainline_moves()]
    state = chess_position.follow(game, tags.get("FEN", chess_position.START), moves, play_on=False)
    names = [harmless(tags[colour], 200) for colour in ("White", "Black")]
    left_out = len(moves) - len(state.moves())
    return Record(game, names, state, _RETURNS.get(tags["Result"]), left_out=left_out)
