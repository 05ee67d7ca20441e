"""The worker server: all of a rank's workers, local and remote. With none, it does nothing."""

import dataclasses

from pypolygames.errors import UserError
from pypolygames.training.config.resources import Resources
from pypolygames.training.config.settings import RunConfig
from pypolygames.training.metrics.counters import Metrics
from pypolygames.training.selfplay.self_play import SelfPlay
from pypolygames.training.state import RunState
from pypolygames.training.workers.endpoint import Endpoint
from pypolygames.training.workers.local import LocalWorker
from pypolygames.training.workers.protocol import WORK_COUNTS
from pypolygames.training.workers.service import WorkerService


class WorkerServer:
    def __init__(
        self, config: RunConfig, resources: Resources, state: RunState, self_play: SelfPlay
    ) -> None:
        """Raises UserError if it cannot listen."""
        settings = config.settings
        self._service = WorkerService(settings, resources.ranks, state, self_play)
        self._flags = [config.as_flags(state.spec)] * resources.local_workers
        self._local: list[LocalWorker] = []
        self.endpoint, self._grpc, self._port = None, None, 0
        if settings.listen is not None:
            self.endpoint = Endpoint.parse(settings.listen, settings, serving=True)
            from pypolygames.training.workers.grpc_server import GrpcServer

            self._port = self.endpoint.port + resources.ranks.local_rank
            own = dataclasses.replace(self.endpoint, port=self._port)
            self._grpc = GrpcServer(own, self._service)

    def start(self) -> None:
        """All ranks call it together."""
        self._service.gather_routes(self._port)
        self._local.extend(LocalWorker(flags, self._service) for flags in self._flags)
        if self._grpc:
            self._grpc.start()

    def raise_failure(self) -> None:
        """Remote workers may come and go, but a local one that ends has met a fault in the game."""
        for worker in self._local:
            if worker.failure:
                raise UserError(worker.failure)

    def totals(self) -> Metrics:
        totals = self._service.totals()
        return totals if self._grpc else {name: totals[name] for name in WORK_COUNTS}

    def speeds(self) -> Metrics:
        """Each worker's positions a second, if some may be remote."""
        return self._service.speeds() if self._grpc else {}

    def close(self) -> None:
        if self._grpc:
            self._grpc.close()
        while self._local:
            self._local.pop().close()
