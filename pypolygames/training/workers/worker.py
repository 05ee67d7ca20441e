"""`train --connect`: self-play for a learner elsewhere."""

import contextlib
import dataclasses
import itertools
import logging
import math
import os
import random
import secrets
import socket
import time
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError
from typing import Any

from pypolygames.errors import UserError
from pypolygames.inference.devices import find_devices
from pypolygames.params.common import GameSettings, describe_game
from pypolygames.params.train import ActorSettings, WorkerSettings
from pypolygames.setting import setting, values_for
from pypolygames.training.control.signals import StopSignals
from pypolygames.training.workers import protocol
from pypolygames.training.workers.actors import WorkerActors
from pypolygames.training.workers.client import Client
from pypolygames.training.workers.endpoint import ServerAddress

log = logging.getLogger(__name__)

BACKOFF_SECONDS = (0.25, 10.0)
FETCH_SHARE = 0.05  # the most of its time that a worker spends on new weights
LINE_SECONDS = 30.0


@dataclasses.dataclass(frozen=True, kw_only=True)
class WorkerCommandSettings(WorkerSettings, ActorSettings, GameSettings):
    """Those that a worker does not take from its learner."""

    max_time: float | None = setting(None, "")


def work(values: Mapping[str, Any], started: float) -> None:
    """Until a signal or `--max_time`. It outlasts its learner, which may come back."""
    if "listen" in values:
        raise UserError("give either --listen or --connect")
    own = values_for(WorkerCommandSettings, values)
    if ignored := sorted(values.keys() - own.keys()):
        raise UserError(
            f"a worker takes --{', --'.join(ignored)} from its learner: give that there"
        )
    settings = WorkerCommandSettings(**own)
    endpoint = ServerAddress.parse(values["connect"], settings, serving=False)
    deadline = math.inf if settings.max_time is None else started + settings.max_time
    from pypolygames.training.workers.remote import GrpcClient

    def poll() -> None:
        if signals.received is not None or time.monotonic() >= deadline:
            raise CancelledError

    with StopSignals() as signals, contextlib.suppress(CancelledError):
        Worker(settings, lambda: GrpcClient(endpoint, poll), poll).run()


class Worker:
    def __init__(
        self,
        settings: WorkerCommandSettings,
        connect: Callable[[], Client],
        poll: Callable[[], None] = lambda: None,
    ) -> None:
        """`poll` is called often. It may raise, to stop the worker."""
        self._settings, self._connect, self._poll = settings, connect, poll
        self._devices = find_devices(settings.devices)
        name = f"{socket.gethostname()[:40]}-{os.getpid()}-{secrets.token_hex(2)}"
        game = settings.load_game() if settings.game else None
        # A file of rules is given for its code, and takes its options from the learner.
        self._request = protocol.JoinRequest(
            name, describe_game(game) if game and not game.digest else ""
        )
        self._actors: WorkerActors | None = None
        self._session = ""
        self._numbers = itertools.count()
        self._unconfirmed: tuple[protocol.GamesDelivery, bytes] | None = None
        self._next_fetch = 0.0
        self._backoff = BACKOFF_SECONDS[0]
        self._shown, self._games_sent = time.monotonic(), 0

    def run(self, is_done: Callable[[], bool] = lambda: False) -> None:
        """Once `is_done`, it delivers its games as they stand, and returns."""
        try:
            while not is_done():
                try:
                    self._serve(is_done)
                except protocol.DisconnectedError as error:
                    self._back_off(str(error))
        finally:
            if self._actors:
                self._actors.close()
            log.info("Stopped, after sending %s games.", f"{self._games_sent:,}")

    def _serve(self, is_done: Callable[[], bool]) -> None:
        """Asks where to work, and works there until it is time to ask again."""
        with contextlib.closing(self._connect()) as front:
            job = front.join(self._request)
        route = job.route
        with contextlib.closing(front.routed(route["host"], route["port"])) as client:
            actors = self._actors_for(job)
            if route["session"] != self._session:
                # Another rank, or this one before it restarted, may have counted it already.
                self._unconfirmed = None
                self._fetch_weights(client, actors)
                self._session = route["session"]
                log.info("%s plays %s for %s", self._request.worker, actors.spec.game.name, client)
                log.info("evaluator  %s; cores %d", actors.backend, actors.cores)
            until = time.monotonic() + protocol.JOIN_SECONDS
            while time.monotonic() < until and not is_done():
                began = time.monotonic()
                reply, more_waiting = self._deliver(client, actors)
                if reply.rejoin:  # after a moment, as the ranks may not all have moved on yet
                    return self._rest(BACKOFF_SECONDS[0] / 10)
                self._follow(reply, client, actors)
                self._backoff = BACKOFF_SECONDS[0]
                self._rest(
                    0 if more_waiting else began + client.delivery_seconds - time.monotonic()
                )
            if is_done():
                actors.assembler.deliver_unfinished()
                while self._deliver(client, actors)[1]:
                    pass
        return None

    def _actors_for(self, job: protocol.Job) -> WorkerActors:
        if self._actors and self._actors.job != dataclasses.replace(job, route={}):
            self._actors.close()
            self._actors, self._session = None, ""
        if self._actors is None:
            self._actors = WorkerActors(job, self._settings, self._devices)
        return self._actors

    def _deliver(self, client: Client, actors: WorkerActors) -> tuple[protocol.DeliveryReply, bool]:
        """Sends the same delivery until it is confirmed. The learner counts it once."""
        if self._unconfirmed is None:
            games, count = actors.assembler.take_games(protocol.PIECE_BYTES)
            name, number, counts = self._request.worker, next(self._numbers), actors.take_counts()
            delivery = protocol.GamesDelivery(
                name, self._session, number, actors.step, count, **counts
            )
            self._unconfirmed = delivery, games
        delivery, games = self._unconfirmed
        reply = client.deliver(delivery, games)
        self._unconfirmed = None
        self._games_sent += delivery.games
        if time.monotonic() - self._shown > LINE_SECONDS:
            self._shown = time.monotonic()
            log.info("%s games sent; weights of step %s", f"{self._games_sent:,}", actors.step)
        return reply, len(games) > protocol.PIECE_BYTES // 2

    def _follow(self, reply: protocol.DeliveryReply, client: Client, actors: WorkerActors) -> None:
        actors.assembler.set_simulations(reply.simulations)
        actors.assembler.set_exploration(reply.exploration)
        for name, elo in reply.league.items():
            if name in actors.pool.weights:
                actors.pool.rate(name, elo)
            elif weights := client.fetch(name)[0]:
                actors.pool.add(name, weights, elo, keep=reply.league)
        if reply.step != actors.step and not reply.hold and time.monotonic() >= self._next_fetch:
            self._fetch_weights(client, actors)
        actors.assembler.pause(reply.hold)

    def _fetch_weights(self, client: Client, actors: WorkerActors) -> None:
        began = time.monotonic()
        weights, actors.step = client.fetch()
        actors.assembler.update_model(weights)
        actors.backend.check_drift()
        self._next_fetch = began + (time.monotonic() - began) / FETCH_SHARE

    def _back_off(self, reason: str) -> None:
        if self._actors:
            self._actors.assembler.pause(True)
        if self._backoff == BACKOFF_SECONDS[0]:
            log.warning(
                "cannot reach the learner at %s, and will keep trying: %s",
                self._settings.connect,
                reason,
            )
        jitter = random.uniform(0.5, 1)  # so that a fleet does not return at once
        self._rest(jitter * self._backoff)
        self._backoff = min(2 * self._backoff, BACKOFF_SECONDS[1])

    def _rest(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        self._poll()
        while (left := until - time.monotonic()) > 0:
            time.sleep(min(left, 0.25))
            self._poll()
