"""A position or a game on one line: moves, an Othello transcript, FEN, EPD, SFEN or stones."""

import contextlib
import re

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.notation import chess_position, stones
from pypolygames.notation.record import replay

_OTHELLO_MOVE = re.compile(r"[a-z][0-9]+|pass|pa|ps|--", re.IGNORECASE)
_WITH_RANKS = ("Chess", "Minishogi", "KyotoShogi", "DiceShogi")
_INTRODUCTIONS = ("position", "fen", "sfen")  # as in UCI and USI


def words_of(line: str) -> list[str]:
    return re.findall(r"[^\s,;\"\ufeff\u200b]+", line.partition("#")[0])


def read_line(game: _core.Game, line: str) -> _core.State:
    """A position's text may be followed by the word `moves`, and moves."""
    if game.digest and re.search(r'[,;"#]', line):  # which a user's own names may hold
        with contextlib.suppress(UserError):
            return _play_moves(game, re.sub(r"^\s*start\s", "", line).split())
    words = words_of(line)
    if game.family in (*_WITH_RANKS, *stones.FAMILIES):
        while words[:1] and words[0].lower() in _INTRODUCTIONS:
            del words[0]
        split = words.index("moves") if "moves" in words else len(words)
        split = len(words) if re.search(r'"[^"]*\bmoves\b[^"]*";', line) else split  # EPD's comment
        text, moves = words[:split], words[split + 1 :]
        if text == ["startpos"]:
            words = moves
        elif text and (start := _position_text(game, text)):
            if game.family in stones.FAMILIES:  # moves may follow at once, and scores after a ;
                rest = words_of(line.partition(";")[0]) if not moves else []
                rest = rest[rest.index(text[0]) + 2 :] if text[0] in rest else []
                moves += [word for word in rest if not re.search(r":|^[-+]?[0-9.]+$", word)]
                return _play_moves(game, moves, start)
            if game.family == "Chess":
                return chess_position.follow(game, start, moves, play_on=False)
            return replay(game, moves, start)
    return _play_moves(game, words[1:] if words[:1] and words[0].lower() == "start" else words)


def _position_text(game: _core.Game, words: list[str]) -> str:
    """Less the operations of EPD, or the scores of a file of Othello problems. Empty for moves."""
    if game.family in stones.FAMILIES:
        return " ".join(words[:2]) if re.fullmatch(r"[-./xoXO]{4,}", words[0]) else ""
    if "/" not in words[0]:
        return ""
    if game.family != "Chess":
        return " ".join(words)
    has_counters = len(words) >= 5 and all(word.isdecimal() for word in words[4:6])
    return " ".join(words[: 6 if has_counters else 4])


def _play_moves(game: _core.Game, words: list[str], start: str = "") -> _core.State:
    state = _core.State(game, start)
    if game.family == "Othello":
        words = [own for word in words for own in _transcript(re.sub(r"^[0-9]+\.", "", word))]
    elif game.max_actions <= 9 and all(len(move) == 1 for move in state.legal_moves()):
        words = _digits(words)
    for move in words:
        if game.family == "Othello" and move != "pass" and state.legal_moves() == ["pass"]:
            state.play("pass")  # transcripts leave these out
        state.play(move)
    return state


def _transcript(word: str) -> list[str]:
    if _OTHELLO_MOVE.sub("", word):
        return [word]
    return [move if move[-1].isdecimal() else "pass" for move in _OTHELLO_MOVE.findall(word)]


def _digits(words: list[str]) -> list[str]:
    """Where every move is one digit, they may be run together, as in Connect4's `4453`."""
    if not any(word.isdecimal() and len(word) > 1 for word in words):
        return words
    # A last word may be a score, unless the line is plainly in groups of one size.
    if len(words) > 1 and (
        len(words) == 2 or len(set(map(len, words[:-1]))) > 1 or len(words[0]) == 1
    ):
        raise UserError(
            "it mixes moves that are run together with other words, which may be moves or a "
            "score: write all moves together, or all apart, and put a # before a score"
        )
    return list("".join(words))
