"""Turns the games of `--init_games` into records to train on."""

import collections
import dataclasses
import logging
import time
from collections.abc import Sequence

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.games.recorded import SkippedGame, read_games
from pypolygames.models.spec import ModelSpec

log = logging.getLogger(__name__)

_PROGRESS_SECONDS = 3.0


@dataclasses.dataclass(frozen=True)
class RecordedGames:
    records: list[bytes]  # for `ChannelAssembler.restore`
    positions: int


def read_recorded_games(sources: Sequence[str], spec: ModelSpec, capacity: int) -> RecordedGames:
    """Raises UserError if there is none to learn from, or if they pass the `capacity`."""
    codec, records, positions = _core.RecordCodec(spec.game, spec.encoder), list[bytes](), 0
    skipped, examples, shown = collections.Counter[str](), dict[str, str](), time.monotonic()
    for source in sources:
        for found in read_games(spec.game, source):
            if not isinstance(found, SkippedGame):
                encoded, count = codec.encode(found.state, found.returns, found.opening_plies)
                if count:
                    records.append(encoded)
                    positions += count
                else:
                    found = SkippedGame("have no move after their opening", source)
            if isinstance(found, SkippedGame):
                skipped[found.reason] += 1
                examples.setdefault(found.reason, found.example)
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
    log.info("Read %s games, with %s positions.", f"{len(records):,}", f"{positions:,}")
    return RecordedGames(records, positions)
