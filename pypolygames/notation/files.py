"""The one reader of files of games and positions, whatever their format and their encoding."""

import contextlib
import dataclasses
import functools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.games import loading
from pypolygames.games.teams import score_of
from pypolygames.logs import warn_once
from pypolygames.notation import lines, pgn, record, sgf
from pypolygames.notation.record import FindGame, Record
from pypolygames.user_input import MOST_FILE_BYTES, decoded, name_of_source, read_bytes

_SNIFFED_BYTES = 4096
_UNREAD_FORMATS = {
    "GGF": rb"\(;\s*GM\[(?:Othello|Reversi|Amazons|Checkers)\]",
    "KIF": b"|".join(
        re.escape(word.encode(own)) for word in ("手合割", "手数--") for own in ("utf-8", "cp932")
    ),
    "CSA": rb"(?m)^[-+][0-9]{4}(?:FU|KY|KE|GI|KI|KA|HI|OU)\b",
    "WTHOR's format": rb"(?s)\A[\x13\x14][\x00-\x63][\x01-\x0c][\x01-\x1f]...\x00",
}
_READ = "SGF, PGN, FEN, SFEN and lines of moves are"
# What programs write under these names is Windows' wider encoding.
_AS_WRITTEN = {"shiftjis": "cp932", "sjis": "cp932", "gb2312": "gb18030", "gbk": "gb18030"}
_AS_WRITTEN |= {"big5": "cp950", "euckr": "cp949"}
_UTF8_WORD = rb"(?<![\x80-\xff])(?:\xc3[\x80-\xbf]|(?:[\xe2-\xed][\x80-\xbf]{2})+)(?![\x80-\xff])"
# Read a byte at a time, the second of a letter's two would end a value, or escape its end.
_HALF_A_LETTER = rb"[\x81-\xfe](?:\\\]|\](?!\s*(?:[;()\[]|[A-Za-z]+\s*\[)))"


class Entry(NamedTuple):
    place: str  # such as "line 3" or "game 2"
    read: Callable[[], Record]  # a fault costs only this one


@dataclasses.dataclass(frozen=True)
class GameFile:
    name: str  # for messages
    data: bytes
    find_game: FindGame = loading.from_stored  # for our own records

    @classmethod
    def read(cls, source: str) -> "GameFile":
        """From a file's name, or "-"."""
        return cls(name_of_source(source), read_bytes(source, MOST_FILE_BYTES))

    @functools.cached_property
    def text(self) -> str:
        for title, sign in _UNREAD_FORMATS.items():
            if re.search(sign, self.data[:_SNIFFED_BYTES]):
                raise UserError(f"{self.name} is in {title}, which is not read; {_READ}")
        declared = re.search(rb"\bCA\s*\[([-\w]{1,30})\]", self.data)  # SGF names its encoding
        encoding = declared[1].decode() if declared else "cp1252"
        text = decoded(self.data, _AS_WRITTEN.get(re.sub(r"[-_]", "", encoding.lower()), encoding))
        is_bytewise = len(text) == len(re.sub(rb"\r\n", b"\n", self.data)) and not text.isascii()
        if is_bytewise and (mixed := re.search(_UTF8_WORD, self.data)):
            line = self.data[: mixed.start()].count(b"\n") + 1
            raise UserError(
                f"{self.name} has UTF-8 in line {line}, and bytes that are not: save it as UTF-8"
            )
        if is_bytewise and sgf.is_sgf(text) and re.search(_HALF_A_LETTER, self.data):
            raise UserError(
                f"{self.name} may be in Shift-JIS, GBK or Big5, and does not say which: save it "
                "as UTF-8, or name its encoding, as in CA[Shift_JIS]"
            )
        return text

    def entries(self, game: _core.Game | None) -> Iterator[Entry]:
        """Lines of moves are of `game`. The other formats name their own."""
        numbered = enumerate((line[0] for line in re.finditer(r"(?m)^.*", self.text)), 1)
        with self._blaming(""):
            if re.search(
                rf'\A[\s\ufeff]*\{{\s*"\w+"\s*:|"format"\s*:\s*"{record.FORMAT}"', self.text
            ):
                yield from self._records(numbered)
            elif (is_sgf := sgf.is_sgf(self.text)) or pgn.is_pgn(self.text, game):
                games = sgf.read_sgf(self.text, game) if is_sgf else pgn.read_pgn(self.text)
                yield from (Entry(f"game {number}", read) for number, read in enumerate(games, 1))
            elif game:
                used = ((number, line) for number, line in numbered if lines.words_of(line))
                yield from (
                    Entry(f"line {n}", functools.partial(_line, game, own)) for n, own in used
                )

    def positions(self, game: _core.Game) -> Iterator[tuple[str, _core.State]]:
        """The last of each game, with its place in the file."""
        place = None
        for place, read in self.entries(game):
            with self._blaming(place):
                state = as_game(read(), game).state
            yield place, state
        if place is None:
            raise UserError(f"{self.name} holds no position; `start` is the opening one")

    def game(self, like: _core.Game | None, number: int | None = None) -> Record:
        """The last, or the one with this number. It is of whichever game the file names."""
        if not (entries := list(self.entries(like))):
            raise UserError(f"{self.name} holds no saved game")
        if number is not None and number > len(entries):
            raise UserError(
                f"{self.name} holds {len(entries):,} games, so there is no game {number:,}"
            )
        place, read = entries[-1 if number is None else number - 1]
        with self._blaming(place):
            found = read()
        if found.left_out:
            warn_once(
                f"the first {found.left_out} moves of {self.name} become a position to start from, "
                "as our rules cannot play through them"
            )
        return found

    def _records(self, numbered: Iterator[tuple[int, str]]) -> list[Entry]:
        with contextlib.suppress(UserError):
            contents = enumerate(record.split(self.text), 1)
            read = functools.partial(record.from_content, find_game=self.find_game)
            return [Entry(f"game {n}", functools.partial(read, own)) for n, own in contents]
        read_line = functools.partial(record.from_line, find_game=self.find_game)
        used = ((number, line) for number, line in numbered if line.strip())
        return [Entry(f"line {n}", functools.partial(read_line, line)) for n, line in used]

    @contextlib.contextmanager
    def _blaming(self, place: str) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            raise UserError(f"{', '.join(filter(None, [self.name, place]))}: {error}") from None


class OtherGameError(UserError):
    pass


def as_game(found: Record, game: _core.Game) -> Record:
    """The same moves under that game's options. Raises OtherGameError if they are another's."""
    if found.game is game:
        return found
    if found.game.name.removesuffix("pie") != game.name.removesuffix("pie"):
        raise OtherGameError(f"it is a game of {found.game.name}, not of {game.name}")
    if found.game.options != game.options:
        options = " ".join(map("=".join, game.options.items()))
        warn_once(f"a game with other options is taken as one with {options}")
    state = record.replay(game, found.state.moves(), found.state.start)
    return dataclasses.replace(found, game=game, state=state, returns=_returns(found, game, state))


def _returns(found: Record, game: _core.Game, state: _core.State) -> Sequence[float] | None:
    """The result under that game's options, in which the moves lead to `state`, if it is known."""
    before, now, own = found.game.options, game.options, found.state
    changed = {key for key in before.keys() | now.keys() if before.get(key) != now.get(key)}
    if not changed:
        return found.returns
    is_komi = game.family == "Go" and changed == {"komi"}  # own rules may mean anything by it
    more_komi = float(now["komi"]) - float(before["komi"]) if is_komi else None
    if more_komi and found.margin is not None:
        lead = 2 * score_of(found.margin - more_komi) - 1
        return [lead, 0 - lead]
    if own.player == state.player == _core.NOBODY and found.returns in (None, own.returns):
        return state.returns
    # Whoever gave up would have had even more reason to.
    return (
        found.returns if more_komi and found.returns and found.returns[0] * more_komi < 0 else None
    )


def _line(game: _core.Game, line: str) -> Record:
    return Record(game, ["?"] * game.players, lines.read_line(game, line))
