"""Chess as people and GUIs play it, where a position with legal moves is drawn only if claimed."""

import re
from collections.abc import Sequence

from pypolygames import _core
from pypolygames.errors import UserError

START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
_PLAY_ON = " play_on"  # after a FEN: see games/chess/chess.cc
_DRAWN = (["threefold repetition"], ["fifty-move rule"], ["dead material"])
_RIGHTS_LOST = {"e1": "KQ", "h1": "K", "a1": "Q", "e8": "kq", "h8": "k", "a8": "q"}
# Where each right needs its king and its rook, counted from a8.
_HOMES = {"K": (60, 63, "KR"), "Q": (60, 56, "KR"), "k": (4, 7, "kr"), "q": (4, 0, "kr")}


def follow(
    game: _core.Game, fen: str, moves: Sequence[str], *, play_on: bool = True
) -> _core.State:
    """Past a draw it goes on as from a fresh position; at the end, only if it is to `play_on`.

    Raises UserError for a mistake.
    """
    state = _core.State(game, "" if fen == START else (fen := _without_stale_rights(fen)))
    turn, rights = fen.split()[1:3]
    for move in [*map(str.lower, moves), *[None] * play_on]:
        if state.player == _core.NOBODY and (notes := state.board().notes) in _DRAWN:
            fresh = f"{_pieces(state.board())} {turn} {rights or '-'} - 0 1"
            state = _core.State(game, fresh)
            state = _core.State(game, fresh + _PLAY_ON) if state.board().notes == notes else state
        if move is not None:
            state.play(move)
            turn = "b" if turn == "w" else "w"
            lost = _RIGHTS_LOST.get(move[:2], "") + _RIGHTS_LOST.get(move[2:4], "")
            rights = "".join(right for right in rights if right not in lost)
    return state


def fen_of(start: str) -> str:
    """A state's start, as other programs read it."""
    fields = (start or START).removesuffix(_PLAY_ON).split()
    return " ".join([*fields, *["0", "1"][len(fields) - 4 :]])


def _without_stale_rights(fen: str) -> str:
    """Editors leave KQkq, and the square for en passant, as they are when pieces are moved."""
    if len(fields := fen.split()) < 3:
        return fen
    cells = re.sub(r"[1-8]", lambda gap: "." * int(gap[0]), fields[0]).replace("/", "").ljust(64)
    stale = {
        right for right, (king, rook, own) in _HOMES.items() if cells[king] + cells[rook] != own
    }
    is_shuffled = sorted(cells[:8]) == sorted(START[:8]) and cells[56:64] == cells[:8].upper()
    if re.search("[A-Ha-h]", fields[2]) or (is_shuffled and stale & {*fields[2]}):
        raise UserError("its castling is that of Chess960, whose rules are not ours")
    fields[2] = "".join(right for right in fields[2] if right not in stale) or "-"
    if len(fields) > 3 and re.fullmatch(r"[a-h][36]", fields[3]):
        rank, pawn = (3, "p") if fields[1] == "w" else (4, "P")
        fields[3] = fields[3] if cells[8 * rank + "abcdefgh".index(fields[3][0])] == pawn else "-"
    return " ".join(fields)


def _pieces(board: _core.Board) -> str:
    cells = sorted(board.cells, key=lambda cell: (cell.y, cell.x))
    letters = "".join((c.piece.lower() if c.owner == 1 else c.piece) or "." for c in cells)
    ranks = "/".join(letters[first : first + 8] for first in range(0, 64, 8))
    return re.sub(r"\.+", lambda gap: str(len(gap[0])), ranks)
