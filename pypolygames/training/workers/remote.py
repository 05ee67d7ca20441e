"""Both ends of a gRPC connection, between a rank and a worker on the network."""

import dataclasses
import functools
import hmac
import os
import ssl
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NoReturn, cast

from pypolygames.errors import UserError, require_extra
from pypolygames.training.workers import protocol
from pypolygames.training.workers.client import Client
from pypolygames.training.workers.credentials import SERVER_NAME
from pypolygames.training.workers.endpoint import ServerAddress
from pypolygames.user_input import harmless

require_extra("workers", "grpc")
# Read when gRPC is first imported. It would log each stray connection, and hold up `subprocess`.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")

import grpc  # noqa: E402

Code = grpc.StatusCode
Context = grpc.ServicerContext

SERVICE = "/pypolygames.Learner/"
TOKEN_KEY, VERSION_KEY = "authorization", "pypolygames-protocol"
CALL_SECONDS = 15.0
STREAM_SECONDS = 300.0
_POLL_SECONDS = 0.2
_THREADS = 32  # the server's; a call that stalls holds one until its deadline
_REFUSALS = {
    Code.UNAUTHENTICATED,
    Code.FAILED_PRECONDITION,
    Code.INVALID_ARGUMENT,
    Code.UNIMPLEMENTED,
}
_SERVER_OPTIONS = [
    ("grpc.max_receive_message_length", protocol.MOST_MESSAGE_BYTES),
    ("grpc.so_reuseport", 0),  # or two learners could share a port, and neither know
    ("grpc.keepalive_time_ms", 30_000),  # ends the calls of a machine that has vanished
]
_CLIENT_OPTIONS = [
    ("grpc.max_receive_message_length", protocol.MOST_MESSAGE_BYTES),
    ("grpc.enable_http_proxy", 0),
    ("grpc.use_local_subchannel_pool", 1),  # so that a new client makes a new attempt at once
    ("grpc.keepalive_time_ms", 10_000),  # ends a long fetch on a connection that is cut
    ("grpc.ssl_target_name_override", SERVER_NAME),
]


class GrpcServer(grpc.GenericRpcHandler):
    """The learner's end. Whatever a caller sends, the worst that follows is a refusal."""

    def __init__(
        self,
        endpoint: ServerAddress,
        answer: protocol.Answer,
        on_refusal: Callable[[str, str], None],
    ) -> None:
        """Takes the port, or raises UserError. Calls wait until `start`."""
        self._credentials, self._answer, self._on_refusal = endpoint.credentials, answer, on_refusal
        self._server = grpc.server(
            ThreadPoolExecutor(_THREADS, "worker server"), [self], options=_SERVER_OPTIONS
        )
        try:
            if credentials := endpoint.credentials:
                tls = grpc.ssl_server_credentials([(credentials.key, credentials.certificate)])
                self._server.add_secure_port(endpoint.target, tls)
            else:
                self._server.add_insecure_port(endpoint.target)
        except RuntimeError:
            raise UserError(
                f"cannot listen on {endpoint.target}: the port is in use or not allowed, or the "
                "address is not this machine's (0.0.0.0 stands for all of them)"
            ) from None

    def start(self) -> None:
        self._server.start()

    def close(self) -> None:
        self._server.stop(grace=None).wait()

    def service(self, details: grpc.HandlerCallDetails) -> "grpc.RpcMethodHandler[Any, Any] | None":
        """Checks the caller before any of its message is read."""
        metadata = dict(details.invocation_metadata or ())
        offered = str(metadata.get(TOKEN_KEY)).encode(errors="replace")
        wanted = self._credentials and f"Bearer {self._credentials.token}".encode()
        if wanted and not hmac.compare_digest(offered, wanted):
            return self._refusal(Code.UNAUTHENTICATED, "the token is wrong")
        if metadata.get(VERSION_KEY) != str(protocol.VERSION):
            reason = f"the learner speaks version {protocol.VERSION}: install the same release"
            return self._refusal(Code.FAILED_PRECONDITION, reason)
        name = details.method.removeprefix(SERVICE)
        pieces = functools.partial(self._respond, name)
        if name == "Fetch":
            return grpc.unary_stream_rpc_method_handler(pieces)
        if name in ("Join", "Deliver"):
            return grpc.unary_unary_rpc_method_handler(lambda *call: b"".join(pieces(*call)))
        return None

    def _respond(self, name: str, message: bytes, context: Context) -> Iterator[bytes]:
        try:
            yield from self._answer(name, message)
        except ValueError as error:
            self._refuse(context, Code.INVALID_ARGUMENT, str(error))

    def _refusal(self, code: Code, reason: str) -> "grpc.RpcMethodHandler[Any, Any]":
        def refuse(messages: object, context: Context) -> NoReturn:
            self._refuse(context, code, reason)

        return grpc.stream_unary_rpc_method_handler(refuse)

    def _refuse(self, context: Context, code: Code, reason: str) -> NoReturn:
        self._on_refusal(context.peer(), reason)
        context.abort(code, reason)


class GrpcClient(Client):
    """The worker's end."""

    def __init__(self, endpoint: ServerAddress, poll: Callable[[], None] = lambda: None) -> None:
        """`poll` is called while an answer is awaited. It may raise, to give up."""
        self._endpoint = endpoint
        self._poll = poll
        self._metadata = [(VERSION_KEY, str(protocol.VERSION))]
        target = f"dns:///{endpoint.target}"
        if credentials := endpoint.credentials:
            self._metadata.append((TOKEN_KEY, f"Bearer {credentials.token}"))
            tls = grpc.ssl_channel_credentials(credentials.certificate)
            self._channel = grpc.secure_channel(target, tls, _CLIENT_OPTIONS)
        else:
            self._channel = grpc.insecure_channel(target, _CLIENT_OPTIONS)

    def call(self, name: str, message: bytes) -> bytes:
        if len(message) > protocol.MOST_MESSAGE_BYTES:
            raise UserError(
                f"one game takes {len(message) >> 20} MB, and a worker can send at most "
                f"{protocol.MOST_MESSAGE_BYTES >> 20} MB: it needs fewer planes, or fewer plies"
            )
        method: Any = self._channel.unary_unary(SERVICE + name)
        return self._await(method.future(message, CALL_SECONDS, tuple(self._metadata))) or b""

    def stream(self, name: str, message: bytes) -> Iterator[bytes]:
        method: Any = self._channel.unary_stream(SERVICE + name)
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
        if "WRONG_VERSION_NUMBER" in reason:  # its answer to a TLS greeting was not TLS
            return UserError(f"{target} has no credentials: give --credentials to both, or neither")
        if not self._endpoint.credentials and self._speaks_tls():
            return UserError(f"{target} has credentials: give this worker the same --credentials")
        return protocol.DisconnectedError(reason)

    def _speaks_tls(self) -> bool:
        """Such a learner only hangs up on a call in plain text."""
        try:
            ssl.get_server_certificate(
                (self._endpoint.host.strip("[]"), self._endpoint.port), timeout=1
            )
        except OSError:
            return False
        return True
