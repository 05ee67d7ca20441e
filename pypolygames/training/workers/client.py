"""A worker's calls to one rank, over any transport."""

import abc
from collections.abc import Iterator

from pypolygames.errors import UserError
from pypolygames.training.workers import protocol


class Client(abc.ABC):
    """Calls raise DisconnectedError if the learner is not there, and UserError if it refuses."""

    delivery_seconds = protocol.DELIVERY_SECONDS

    @abc.abstractmethod
    def call(self, name: str, message: bytes) -> bytes: ...

    @abc.abstractmethod
    def stream(self, name: str, message: bytes) -> Iterator[bytes]: ...

    @abc.abstractmethod
    def routed(self, host: str, port: int) -> "Client":
        """A client of the rank that a job's route names. The caller closes it."""

    @abc.abstractmethod
    def close(self) -> None: ...

    def join(self, request: protocol.JoinRequest) -> protocol.Job:
        return self._decode(protocol.Job, self.call("Join", protocol.encode(request)))

    def deliver(self, delivery: protocol.GamesDelivery, games: bytes) -> protocol.DeliveryReply:
        return self._decode(
            protocol.DeliveryReply, self.call("Deliver", protocol.encode(delivery, games))
        )

    def fetch(self, member: str = "") -> tuple[bytes, int]:
        """Weights, and the learner's step. They are empty if the member has left the league."""
        pieces = self.stream("Fetch", protocol.encode(protocol.WeightsRequest(member)))
        header, weights = self._decode(protocol.WeightsHeader, next(pieces, b"")), bytearray()
        for piece in pieces:
            weights += piece
            if len(weights) > min(header.size, protocol.MOST_WEIGHTS_BYTES):
                raise UserError(f"{self} sends too many weights")
        return bytes(weights), header.step

    def _decode(self, kind: type[protocol.Header], message: bytes) -> protocol.Header:
        try:
            return protocol.decode(kind, message)[0]
        except ValueError as error:
            raise UserError(f"{self} is not a learner: {error}") from None
