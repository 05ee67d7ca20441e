"""All of a rank's workers, near and far. With none, it does nothing."""

import dataclasses

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.training.league import League
from pypolygames.training.metrics import Metrics
from pypolygames.training.plan import Plan
from pypolygames.training.remote.desk import Desk
from pypolygames.training.remote.local import LocalWorker
from pypolygames.training.remote.protocol import WORK_COUNTS


class Hub:
    def __init__(self, plan: Plan) -> None:
        """Raises UserError if it cannot listen."""
        self.desk = Desk(plan)
        self._plan = plan
        self._local: list[LocalWorker] = []
        self._listener, self._port = None, 0
        if plan.endpoint:
            from pypolygames.training.remote.listener import Listener

            self._port = plan.endpoint.port + plan.team.local_rank
            self._listener = Listener(
                dataclasses.replace(plan.endpoint, port=self._port), self.desk
            )

    def start(self, assembler: _core.ChannelAssembler, league: League) -> None:
        self.desk.open(assembler, league, self._port)
        for _ in range(self._plan.local_workers):
            self._local.append(LocalWorker(self._plan, self.desk))
        if self._listener:
            self._listener.start()

    def raise_failure(self) -> None:
        """Far workers may come and go, but a local one that ends has met a fault in the game."""
        for worker in self._local:
            if worker.failure:
                raise UserError(worker.failure)

    def report(self) -> tuple[Metrics, Metrics]:
        """Totals, and the rate of each worker if some may be far."""
        totals, rates = self.desk.report()
        if self._listener:
            return totals, rates
        return {name: totals[name] for name in WORK_COUNTS}, {}

    def close(self) -> None:
        if self._listener:
            self._listener.close()
        while self._local:
            self._local.pop().close()
