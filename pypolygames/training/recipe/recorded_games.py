"""Turns the games of `--init_games` into records to train on."""

import collections
import dataclasses
import functools
import logging
import time
from collections.abc import Callable, Iterator, Sequence

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.models.spec import ModelSpec
from pypolygames.notation.files import Entry, GameFile, OtherGameError, as_game
from pypolygames.notation.record import Record
from pypolygames.user_input import harmless

log = logging.getLogger(__name__)

_PROGRESS_SECONDS = 3.0


@dataclasses.dataclass(frozen=True)
class RecordedGames:
    records: list[bytes]  # for `ChannelAssembler.restore`
    positions: int


class _UnusableError(Exception):
    """With words that complete "games that ...", and what else there is to say of this one."""


def read_recorded_games(sources: Sequence[str], spec: ModelSpec, capacity: int) -> RecordedGames:
    """Raises UserError if there is none to learn from, or if they pass the `capacity`."""
    codec, records, positions = _core.RecordCodec(spec.game, spec.encoder), list[bytes](), 0
    skipped, examples, shown = collections.Counter[str](), dict[str, str](), time.monotonic()
    shortened = 0
    for source in sources:
        file = GameFile.read(source)
        for place, read in _entries(file, spec.game):
            try:
                encoded, count, left_out = _encoded(codec, spec.game, read)
                shortened += left_out > 0
                records.append(encoded)
                positions += count
            except _UnusableError as error:
                reason, *details = error.args
                skipped[reason] += 1
                example = harmless(": ".join([f"{file.name}, {place}", *details]), 300)
                examples.setdefault(reason, example)
            if positions > capacity:
                raise UserError(
                    f"--init_games has more than the {capacity:,} positions that --replay_capacity "
                    "allows: raise that, or give fewer games"
                )
            if time.monotonic() - shown > _PROGRESS_SECONDS:
                shown = time.monotonic()
                log.info("Reading %s: %s games so far", source, f"{len(records):,}")
    accounts = [f"{n:,} that {why} (first: {examples[why]})" for why, n in skipped.most_common()]
    if not records:
        found_instead = "; skipped " + "; ".join(accounts) if accounts else ""
        raise UserError(
            f"--init_games has no game of {spec.game.name} to learn from{found_instead}"
        )
    for account in accounts:
        log.warning("of the recorded games, skipped %s", account)
    if shortened:
        log.warning(
            "%s games lack their first moves, which our rules cannot play through", f"{shortened:,}"
        )
    log.info("Read %s games, with %s positions.", f"{len(records):,}", f"{positions:,}")
    return RecordedGames(records, positions)


def _entries(file: GameFile, game: _core.Game) -> Iterator[Entry]:
    """A file that cannot be parsed counts as one game that cannot be read."""
    try:
        yield from file.entries(game)
    except UserError as error:
        yield Entry("all of it", functools.partial(_raise, error))


def _raise(error: UserError) -> Record:
    raise error


def _encoded(
    codec: _core.RecordCodec, game: _core.Game, read: Callable[[], Record]
) -> tuple[bytes, int, int]:
    """The record, its positions, and the moves that were left out."""
    try:
        found = as_game(written := read(), game)
    except OtherGameError as error:
        raise _UnusableError("are of another game", str(error)) from None
    except UserError as error:
        raise _UnusableError("cannot be read, or have an illegal move", str(error)) from None
    if found.was_forfeited:
        raise _UnusableError("were forfeited")
    if found.returns is None and written.returns is not None:
        theirs = " ".join(map("=".join, written.game.options.items()))
        raise _UnusableError("have a result only under other --game_options", theirs)
    if found.returns is None and found.state.player != _core.NOBODY:
        raise _UnusableError("are not finished, and have no result")
    returns = found.returns or found.state.returns
    encoded, positions = codec.encode(found.state, returns, found.opening_plies)
    if not positions:
        raise _UnusableError("have no move after their opening")
    return encoded, positions, found.left_out
