"""Leela Zero's `lz-analyze`: a search that reports as it goes, which Sabaki and Lizzie show."""

import logging
import math
import threading
from collections.abc import Iterator, Sequence

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.notation.gtp_position import Position
from pypolygames.play.engine import Engine
from pypolygames.play.lines import send
from pypolygames.players import Budget

log = logging.getLogger(__name__)

USUAL_SECONDS = 1.0  # between reports
_DEVIATION = 0.4  # of the lower confidence bound, as in cpp/search/puct.cc


class GtpAnalysis:
    """It runs until `stop`, and reports from a thread of its own while the next command is read."""

    def __init__(
        self, engine: Engine, position: Position, seconds: float, only: Sequence[str]
    ) -> None:
        self._engine, self._position = engine, position
        engine.search.start(position.state, Budget().simulations, 0.0, only)
        self._thread = threading.Thread(target=self._report, args=[seconds])

    def start_reporting(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._engine.search.stop()
        self._thread.join()
        send("")  # which ends the response

    def _report(self, seconds: float) -> None:
        ended = False
        try:
            while not ended:
                ended = self._engine.search.wait(seconds)
                if line := info_line(self._position, self._engine.search.result()):
                    send(line)
        except (UserError, RuntimeError) as error:
            log.info("lz-analyze: %s", error)


def allowed_moves(position: Position, restrictions: Sequence[Sequence[str]]) -> list[str]:
    """Each is `avoid` or `allow`, a colour, and vertices. They bind the next move alone."""
    listed: dict[str, set[str]] = {"avoid": set(), "allow": set()}
    for kind, _, vertices in restrictions:
        listed[kind].update(map(position.move_of, vertices.split(",")))
    legal = position.state.legal_moves()
    allowed = (listed["allow"] or {move.lower() for move in legal}) - listed["avoid"]
    if moves := [move for move in legal if move.lower() in allowed]:
        return moves
    raise UserError("no legal move is left")


def info_line(position: Position, result: _core.SearchResult) -> str:
    """Chances are in ten-thousandths, and for the side to move."""
    tried = (
        own for order, own in enumerate(result.ranked) if own.visits or own.proven or not order
    )
    return " ".join(_info(position, own, order) for order, own in enumerate(tried))


def _info(position: Position, candidate: _core.Candidate, order: int) -> str:
    visits = max(candidate.visits, 1)
    bound = candidate.value - _DEVIATION / math.sqrt(visits) * (not candidate.proven)
    line = list(_vertices(position, candidate.line))
    return (
        f"info move {line[0]} visits {visits} winrate {5000 * (1 + candidate.value):.0f} "
        f"prior {10_000 * candidate.prior:.0f} lcb {5000 * max(1 + bound, 0):.0f} order {order} "
        f"pv {' '.join(line)}"
    )


def _vertices(position: Position, moves: list[str]) -> Iterator[str]:
    for vertex in map(position.vertex_of, moves):
        yield vertex.upper() if vertex[-1].isdecimal() else vertex
