"""The games that UCI carries, by their `UCI_Variant` and their moves in Fairy-Stockfish."""

import dataclasses
import re
from collections.abc import Callable, Iterator, Sequence

from pypolygames import _core
from pypolygames.notation.chess_position import fen_of

# Each of Kyoto shogi's pieces has two faces, and Fairy-Stockfish calls one the promoted other.
_KYOTO_PROMOTED = {"T": "+L", "B": "+S", "G": "+N", "R": "+P"}


@dataclasses.dataclass(frozen=True)
class UciVariant:
    name: str
    spell: Callable[[_core.State, Sequence[str]], str] = lambda state, plies: plies[0]
    plies: int = 1  # of ours, in one of its moves
    fen: Callable[[str], str] | None = None  # from our text of a position

    def legal_moves(self, state: _core.State, begun: Sequence[str]) -> dict[str, list[str]]:
        """Each move's plies, by its name, for those moves that start with the plies `begun`."""
        return {self.spell(state, plies): plies for plies in self._completions(state, list(begun))}

    def _completions(self, state: _core.State, begun: list[str]) -> Iterator[list[str]]:
        if len(begun) == self.plies:
            yield begun
            return
        reached = state.copy()
        for ply in begun:
            reached.play(ply)
        for ply in reached.legal_moves():
            yield from self._completions(state, [*begun, ply])


def _minishogi(state: _core.State, plies: Sequence[str]) -> str:
    def square(usi: str) -> str:
        return "edcba"[int(usi[0]) - 1] + str(5 - "abcde".index(usi[1]))

    (move,) = plies
    return (f"{move[0]}@" if move[1] == "*" else square(move[:2])) + square(move[2:4]) + move[4:]


def _kyoto_shogi(state: _core.State, plies: Sequence[str]) -> str:
    move = _minishogi(state, plies)
    if "@" in move:
        return _KYOTO_PROMOTED.get(move[0], move[0]) + move[1:]
    piece = next(cell.piece for cell in state.board().cells if cell.name == plies[0][:2])
    return move + ("" if piece == "K" else "-" if piece in _KYOTO_PROMOTED else "+")


def _shogi_fen(text: str) -> str:
    """It has hands in brackets, the first player as White, and Kyoto's reverses as promotions."""
    board, side, *rest = text.split()
    if "[" not in board:
        hands = re.sub(r"([0-9])(\D)", lambda m: int(m[1]) * m[2], rest[0].strip("-"))
        board, side = f"{board}[{hands}]", "w" if side == "b" else "b"
    return f"{board} {side} - - 0 1"


def _kyoto_fen(text: str) -> str:
    def promoted(piece: re.Match[str]) -> str:
        name = _KYOTO_PROMOTED.get(piece[0].upper(), piece[0])
        return name if piece[0].isupper() else name.lower()

    board, rest = _shogi_fen(text).split(" ", 1)
    ranks, bracket, hands = re.sub(r"\+?[A-Za-z]", promoted, board).partition("[")
    return f"{ranks}{bracket}{hands.replace('+', '')} {rest}"


def _amazons(state: _core.State, plies: Sequence[str]) -> str:
    return "{0}{1},{1}{2}".format(*plies)


def _othello(name: str, side: int) -> UciVariant:
    """Its rows count from the other edge."""
    return UciVariant(name, lambda _, plies: f"P@{plies[0][0]}{side + 1 - int(plies[0][1:])}")


UCI_VARIANTS = {
    "Amazons": UciVariant("amazons", _amazons, plies=3),
    "Breakthrough": UciVariant("breakthrough"),
    "Chess": UciVariant("chess", fen=fen_of),
    "KyotoShogi": UciVariant("kyotoshogi", _kyoto_shogi, fen=_kyoto_fen),
    "Minishogi": UciVariant("minishogi", _minishogi, fen=_shogi_fen),
    "Othello8": _othello("flipello", 8),
    "Othello10": _othello("flipello10", 10),
}
