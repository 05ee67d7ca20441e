"""A worker's connection to a learner on the network."""

import dataclasses
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, cast

from pypolygames.errors import UserError
from pypolygames.training.workers import protocol, rpc
from pypolygames.training.workers.client import Client
from pypolygames.training.workers.credentials import SERVER_NAME
from pypolygames.training.workers.endpoint import Endpoint
from pypolygames.training.workers.rpc import grpc
from pypolygames.user_input import harmless

CALL_SECONDS = 15.0
STREAM_SECONDS = 300.0
_POLL_SECONDS = 0.2
_REFUSALS = {
    grpc.StatusCode.UNAUTHENTICATED,
    grpc.StatusCode.FAILED_PRECONDITION,
    grpc.StatusCode.INVALID_ARGUMENT,
    grpc.StatusCode.UNIMPLEMENTED,
}
_OPTIONS = [
    *rpc.OPTIONS,
    ("grpc.enable_http_proxy", 0),
    ("grpc.use_local_subchannel_pool", 1),  # so that a new client makes a new attempt at once
    ("grpc.keepalive_time_ms", 10_000),  # ends a long fetch on a connection that is cut
    ("grpc.ssl_target_name_override", SERVER_NAME),
]


class GrpcClient(Client):
    def __init__(self, endpoint: Endpoint, poll: Callable[[], None] = lambda: None) -> None:
        """`poll` is called while an answer is awaited. It may raise, to give up."""
        self._endpoint = endpoint
        self._poll = poll
        self._metadata = [(rpc.VERSION_KEY, str(protocol.VERSION))]
        target = f"dns:///{endpoint.target}"
        if credentials := endpoint.credentials:
            self._metadata.append((rpc.TOKEN_KEY, f"Bearer {credentials.token}"))
            tls = grpc.ssl_channel_credentials(credentials.certificate)
            self._channel = grpc.secure_channel(target, tls, _OPTIONS)
        else:
            self._channel = grpc.insecure_channel(target, _OPTIONS)

    def call(self, name: str, message: bytes) -> bytes:
        method: Any = self._channel.unary_unary(rpc.SERVICE + name)
        return self._await(method.future(message, CALL_SECONDS, tuple(self._metadata))) or b""

    def stream(self, name: str, message: bytes) -> Iterator[bytes]:
        method: Any = self._channel.unary_stream(rpc.SERVICE + name)
        pieces = method(message, STREAM_SECONDS, tuple(self._metadata))
        # Reading a piece cannot be given a timeout, so another thread does it.
        with ThreadPoolExecutor(1, "stream") as reader:
            try:
                while (piece := self._await(reader.submit(next, pieces, None))) is not None:
                    self._poll()
                    yield piece
            finally:
                pieces.cancel()

    def _await(self, answer: Any) -> bytes | None:
        while True:
            try:
                return cast(bytes | None, answer.result(_POLL_SECONDS))
            except (grpc.FutureTimeoutError, TimeoutError):
                self._poll()
            except grpc.RpcError as error:
                raise self._failure(error) from None

    def routed(self, host: str, port: int) -> Client:
        if not host:
            host, port = self._endpoint.host, self._endpoint.port + port
        return GrpcClient(dataclasses.replace(self._endpoint, host=host, port=port), self._poll)

    def close(self) -> None:
        self._channel.close()

    def __str__(self) -> str:
        return str(self._endpoint)

    def _failure(self, error: grpc.RpcError) -> Exception:
        target = self._endpoint.target
        reason = harmless(error.details() or "", 300)
        if error.code() in _REFUSALS:
            return UserError(f"{target} refuses this worker: {reason}")
        if "CERTIFICATE_VERIFY_FAILED" in reason:
            return UserError(f"{target} has another certificate than --credentials")
        return protocol.DisconnectedError(reason)
