"""Finished games, kept as JSON Lines as they come, so that none need be played twice."""

import contextlib
import hashlib
import json
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from pypolygames import _core
from pypolygames.checkpoint.locking import claim_folder
from pypolygames.errors import UserError
from pypolygames.games.loading import identity
from pypolygames.notation.record import FORMAT_VERSION, describe
from pypolygames.players import Player

log = logging.getLogger(__name__)

FILE_NAME = "games.jsonl"


class GameStore:
    """Finds a game by its rules, opening and seed, and by how its players play, not by name."""

    def __init__(self, path: Path, file: BinaryIO, game: _core.Game) -> None:
        self.path = path
        self.reused = 0
        self._file = file
        self._game = game
        self._outcomes: dict[str, _core.Outcome] = {}
        file.seek(0)
        for number, line in enumerate(file, 1):
            try:
                self._take(json.loads(line))
            except UserError:
                raise
            except (ValueError, KeyError, TypeError):
                if line.strip():
                    log.warning("line %d of %s is not a whole game, and is left out", number, path)
                if not line.endswith(b"\n"):  # a kill has cut it short
                    file.truncate(file.tell() - len(line))
            else:
                if not line.endswith(b"\n"):
                    file.write(b"\n")

    def find(
        self, players: Sequence[Player], scheduled: _core.ScheduledGame
    ) -> _core.Outcome | None:
        outcome = self._outcomes.get(self._key(players, scheduled))
        self.reused += outcome is not None
        return outcome

    def add(
        self, players: Sequence[Player], scheduled: _core.ScheduledGame, outcome: _core.Outcome
    ) -> None:
        names = [players[index].name for index in scheduled.seats]
        start = scheduled.opening.start
        record = describe(self._game, names, outcome.moves, outcome.returns, start) | {
            "key": self._key(players, scheduled),
            "opening_plies": len(scheduled.opening.moves()),
            "forfeit_seat": outcome.forfeit_seat,
            "remark": outcome.remark,
        }
        self._file.write(json.dumps(record).encode() + b"\n")
        self._file.flush()
        self._take(record)

    def _take(self, record: dict[str, Any]) -> None:
        if (version := record["format_version"]) > FORMAT_VERSION:
            raise UserError(
                f"cannot use {self.path}: it has format {version}, from a newer release"
            )
        if record["forfeit_seat"] is None:  # an engine that has failed may have been mended since
            outcome = _core.Outcome(record["moves"], record["returns"], None, record["remark"])
            self._outcomes[record["key"]] = outcome

    def _key(self, players: Sequence[Player], scheduled: _core.ScheduledGame) -> str:
        seats = [players[index].identity for index in scheduled.seats]
        opening = [*filter(None, [scheduled.opening.start]), *scheduled.opening.moves()]
        facts = json.dumps([identity(self._game), seats, opening, scheduled.seed])
        return hashlib.sha256(facts.encode()).hexdigest()[:32]


@contextlib.contextmanager
def open_store(folder: Path, game: _core.Game) -> Iterator[GameStore]:
    path = folder / FILE_NAME
    try:
        with claim_folder(folder), path.open("a+b") as file:
            yield (store := GameStore(path, file, game))
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UserError(f"cannot keep results in {folder}: {error.strerror}") from None
    if store.reused:
        log.info("%s held %s of these games already.", path, f"{store.reused:,}")
