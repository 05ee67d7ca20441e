"""A rank's answers to its workers, however their calls arrive. Any thread may call it."""

import logging
import secrets
import socket
import threading
from collections.abc import Iterator
from typing import Any

from pypolygames import _core
from pypolygames.checkpoint.format import describe_spec
from pypolygames.params.common import describe_game
from pypolygames.params.setting import settings_of
from pypolygames.params.train import SelfPlaySettings
from pypolygames.training.league import League
from pypolygames.training.metrics import Metrics
from pypolygames.training.plan import Plan
from pypolygames.training.remote import protocol
from pypolygames.training.remote.roster import Dealer, Roster

log = logging.getLogger(__name__)


class Desk:
    """Each call raises ValueError for a message that is to be refused, and then changes nothing."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._session = secrets.token_hex(8)
        self._lock = threading.Lock()  # for the next three
        self._roster = Roster()
        self._dealer = Dealer(plan.team.size)
        self._totals = dict.fromkeys(
            [*protocol.WORK_COUNTS, "worker_positions", "stale_games", "refusals"], 0
        )

    def publish(self, weights: bytes, step: int, simulations: int) -> None:
        self._newest = weights, step
        self._simulations = simulations

    def open(self, assembler: _core.ChannelAssembler, league: League, port: int) -> None:
        """After the first `publish`. All ranks call it together."""
        self._assembler, self._league = assembler, league
        host = socket.gethostname()
        own: dict[str, Any] = {"session": self._session, "host": host, "port": port}
        self._routes = [
            route | {"host": "", "port": route["port"] - port} if route["host"] == host else route
            for route in self._plan.team.gather(own)
        ]

    def report(self) -> tuple[Metrics, Metrics]:
        """Totals, and each worker's positions a second."""
        with self._lock:
            rates = self._roster.rates()
            return {**self._totals, "workers": len(rates)}, rates

    def join(self, message: bytes, *, local: bool = False) -> bytes:
        """A `local` worker belongs to this rank."""
        request, _ = protocol.decode(protocol.JoinRequest, message)
        plan = self._plan
        if request.game not in ("", game := describe_game(plan.start.spec.game)):
            raise ValueError(f"the learner plays {game}")
        with self._lock:
            dealt = plan.team.leads and not local
            rank = self._dealer.rank_for(request.worker) if dealt else plan.team.rank
        job = protocol.Job(
            spec=describe_spec(plan.start.spec),
            self_play={
                name: getattr(plan.settings, name) for name in settings_of(SelfPlaySettings)
            },
            league_spec=describe_spec(self._league.spec),
            league_size=self._league.size,
            league_share=plan.league_share,
            route=self._routes[rank],
        )
        return protocol.encode(job)

    def deliver(self, message: bytes) -> bytes:
        """Raises LinkError if the worker must join again."""
        delivery, games = protocol.decode(protocol.Delivery, message)
        if delivery.session != self._session:
            raise protocol.LinkError("the learner has restarted")
        with self._lock:
            if self._roster.is_new(delivery.worker, delivery.number):
                self._take(delivery, games)
        hold, step = self._assembler.is_holding(), self._newest[1]
        return protocol.encode(
            protocol.Orders(hold, self._simulations, step, self._league.ratings())
        )

    def fetch(self, message: bytes) -> Iterator[bytes]:
        request, _ = protocol.decode(protocol.FetchRequest, message)
        weights, step = self._newest
        if request.member:
            weights = self._league.weights.get(request.member, b"")  # it may just have left
        yield protocol.encode(protocol.WeightsHeader(step, len(weights)))
        for first in range(0, len(weights), protocol.PIECE_BYTES):
            yield weights[first : first + protocol.PIECE_BYTES]

    def note_refusal(self, caller: str, reason: str) -> None:
        with self._lock:
            count = self._totals["refusals"] = self._totals["refusals"] + 1
        if count <= 8 or count.bit_count() == 1:  # a flood must not fill the log
            log.warning("refused a call from %s: %s (refusal %d)", caller, reason, count)

    def _take(self, delivery: protocol.Delivery, games: bytes) -> None:
        # Weights may also be from after the checkpoint that a restarted learner went back to.
        stale = abs(self._newest[1] - delivery.step) >= self._plan.settings.max_weights_age
        positions = 0 if stale else self._assembler.add_games(games)
        self._roster.note(delivery.worker, delivery.number, positions)
        self._totals["worker_positions"] += positions
        self._totals["stale_games"] += stale * delivery.games
        for name in protocol.WORK_COUNTS:
            self._totals[name] += getattr(delivery, name)
