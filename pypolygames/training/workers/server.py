"""The worker server: all of a rank's workers, local and remote. With none, it does nothing."""

import dataclasses
import functools
import logging
import secrets
import socket
import threading
from collections.abc import Iterator
from typing import Any

from pypolygames import _core
from pypolygames.checkpoint.format import describe_spec
from pypolygames.errors import UserError
from pypolygames.params.common import describe_game
from pypolygames.params.train import SelfPlaySettings
from pypolygames.setting import settings_of
from pypolygames.training.control.state import RunState
from pypolygames.training.metrics.counters import Metrics
from pypolygames.training.recipe.resources import Resources
from pypolygames.training.recipe.settings import RunConfig
from pypolygames.training.selfplay.self_play import SelfPlay
from pypolygames.training.workers import protocol
from pypolygames.training.workers.endpoint import ServerAddress
from pypolygames.training.workers.local import LocalWorker
from pypolygames.training.workers.registry import LoadBalancer, WorkerRegistry

log = logging.getLogger(__name__)


class WorkerServer:
    def __init__(
        self, config: RunConfig, resources: Resources, state: RunState, self_play: SelfPlay
    ) -> None:
        """Raises UserError if it cannot listen."""
        settings, ranks = config.settings, resources.ranks
        self._settings, self._ranks, self._state = settings, ranks, state
        self._self_play = self_play
        self._session = secrets.token_hex(8)
        self._lock = threading.Lock()  # for the next three
        self._registry = WorkerRegistry()
        self._balancer = LoadBalancer(ranks.size)
        self._totals = dict.fromkeys(
            [*protocol.WORK_COUNTS, "worker_positions", "stale_games", "refusals"], 0
        )
        self._flags = [config.as_flags(state.spec)] * resources.local_workers
        self._local: list[LocalWorker] = []
        self.endpoint, self._grpc, self._port = None, None, 0
        if settings.listen is not None:
            self.endpoint = ServerAddress.parse(settings.listen, settings, serving=True)
            from pypolygames.training.workers.remote import GrpcServer

            self._port = self.endpoint.port + ranks.local_rank
            own = dataclasses.replace(self.endpoint, port=self._port)
            self._grpc = GrpcServer(own, self._answer, self._note_refusal)

    def start(self) -> None:
        """All ranks call it together."""
        host, port = socket.gethostname(), self._port
        own: dict[str, Any] = {"session": self._session, "host": host, "port": port}
        self._routes = [
            route | {"host": "", "port": route["port"] - port} if route["host"] == host else route
            for route in self._ranks.gather(own)
        ]
        answer = functools.partial(self._answer, local=True)
        self._local.extend(LocalWorker(flags, answer) for flags in self._flags)
        if self._grpc:
            self._grpc.start()

    def raise_failure(self) -> None:
        """Remote workers may come and go, but a local one that ends has met a fault in the game."""
        for worker in self._local:
            if worker.failure:
                raise UserError(worker.failure)

    def totals(self) -> Metrics:
        with self._lock:
            totals: Metrics = {**self._totals, "workers": len(self._registry.speeds())}
        return totals if self._grpc else {name: totals[name] for name in protocol.WORK_COUNTS}

    def speeds(self) -> Metrics:
        """Each worker's positions a second, if some may be remote."""
        with self._lock:
            return self._registry.speeds() if self._grpc else {}

    def close(self, *, keep_unfinished: bool = False) -> None:
        if self._grpc:
            self._grpc.close()
        for worker in self._local:
            worker.stop(keep_unfinished=keep_unfinished)
        for worker in self._local:
            worker.close()

    def _answer(self, call: str, message: bytes, *, local: bool = False) -> Iterator[bytes]:
        """From any thread. It refuses a message with ValueError, and then changes nothing."""
        if call == "Fetch":
            yield from self._fetch(message)
        else:
            yield self._join(message, local=local) if call == "Join" else self._deliver(message)

    def _join(self, message: bytes, *, local: bool) -> bytes:
        """A `local` worker belongs to this rank."""
        request, _ = protocol.decode(protocol.JoinRequest, message)
        if request.game not in ("", game := describe_game(self._state.spec.game)):
            raise ValueError(f"the learner plays {game}")
        with self._lock:
            balanced = self._ranks.is_rank_zero and not local
            rank = self._balancer.rank_for(request.worker) if balanced else self._ranks.rank
        actors, route = self._self_play.actors, self._routes[rank]
        job = protocol.Job(
            spec=describe_spec(actors.backend.spec),
            self_play={
                name: getattr(self._settings, name) for name in settings_of(SelfPlaySettings)
            },
            league_spec=describe_spec(actors.league.spec),
            league_size=actors.league.size,
            league_share=actors.source.league_share,
            route=route | {"session": f"{route['session']}-{actors.number}"},
        )
        return protocol.encode(job)

    def _deliver(self, message: bytes) -> bytes:
        delivery, games = protocol.decode(protocol.GamesDelivery, message)
        actors, step = self._self_play.actors, self._self_play.newest.step
        if delivery.session != f"{self._session}-{actors.number}":
            return protocol.encode(protocol.DeliveryReply(True, 0, step, {}, rejoin=True))
        with self._lock:
            if self._registry.is_new(delivery.worker, delivery.number):
                self._take(actors.assembler, delivery, games)
        hold, simulations = actors.assembler.is_holding(), self._self_play.budget.simulations
        league, exploration = actors.league.ratings(), self._self_play.exploration
        reply = protocol.DeliveryReply(hold, simulations, step, league, exploration=exploration)
        return protocol.encode(reply)

    def _fetch(self, message: bytes) -> Iterator[bytes]:
        request, _ = protocol.decode(protocol.WeightsRequest, message)
        weights, step = (newest := self._self_play.newest).blob, newest.step
        if request.member:
            weights = self._self_play.actors.league.weights.get(
                request.member, b""
            )  # it may just have left
        yield protocol.encode(protocol.WeightsHeader(step, len(weights)))
        for first in range(0, len(weights), protocol.PIECE_BYTES):
            yield weights[first : first + protocol.PIECE_BYTES]

    def _note_refusal(self, caller: str, reason: str) -> None:
        with self._lock:
            count = self._totals["refusals"] = self._totals["refusals"] + 1
        if count <= 8 or count.bit_count() == 1:  # a flood must not fill the log
            log.warning("refused a call from %s: %s (refusal %d)", caller, reason, count)

    def _take(
        self, assembler: _core.ChannelAssembler, delivery: protocol.GamesDelivery, games: bytes
    ) -> None:
        # Weights may also be from after the checkpoint that a restarted learner went back to.
        stale = abs(self._self_play.newest.step - delivery.step) >= self._settings.max_weights_age
        positions = 0 if stale else assembler.add_games(games)
        self._registry.note(delivery.worker, delivery.number, positions)
        self._totals["worker_positions"] += positions
        self._totals["stale_games"] += stale * delivery.games
        for name in protocol.WORK_COUNTS:
            self._totals[name] += getattr(delivery, name)
