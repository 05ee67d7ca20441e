"""A rank's gRPC server. Whatever a caller sends, the worst that follows is a refusal."""

import contextlib
import hmac
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NoReturn

from pypolygames.errors import UserError
from pypolygames.training.workers import protocol, rpc
from pypolygames.training.workers.endpoint import Endpoint
from pypolygames.training.workers.rpc import grpc
from pypolygames.training.workers.service import WorkerService

_THREADS = 32  # a call that stalls holds one until its deadline
_OPTIONS = [
    *rpc.OPTIONS,
    ("grpc.so_reuseport", 0),  # or two learners could share a port, and neither know
    ("grpc.keepalive_time_ms", 30_000),  # ends the calls of a machine that has vanished
]

Code = grpc.StatusCode
Context = grpc.ServicerContext


class GrpcServer(grpc.GenericRpcHandler):
    def __init__(self, endpoint: Endpoint, service: WorkerService) -> None:
        """Takes the port, or raises UserError. Calls wait until `start`."""
        self._credentials, self._service = endpoint.credentials, service
        self._server = grpc.server(
            ThreadPoolExecutor(_THREADS, "worker server"), [self], options=_OPTIONS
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
        offered = str(metadata.get(rpc.TOKEN_KEY)).encode(errors="replace")
        wanted = self._credentials and f"Bearer {self._credentials.token}".encode()
        if wanted and not hmac.compare_digest(offered, wanted):
            return self._refusal(Code.UNAUTHENTICATED, "the token is wrong")
        if metadata.get(rpc.VERSION_KEY) != str(protocol.VERSION):
            reason = f"the learner speaks version {protocol.VERSION}: install the same release"
            return self._refusal(Code.FAILED_PRECONDITION, reason)
        name = details.method.removeprefix(rpc.SERVICE)
        if name == "Fetch":
            return grpc.unary_stream_rpc_method_handler(self._fetch)
        calls: dict[str, Callable[[bytes], bytes]]
        calls = {"Join": self._service.join, "Deliver": self._service.deliver}

        def answer(message: bytes, context: Context) -> bytes:
            with self._refusing(context):
                return calls[name](message)

        return grpc.unary_unary_rpc_method_handler(answer) if name in calls else None

    def _fetch(self, message: bytes, context: Context) -> Iterator[bytes]:
        with self._refusing(context):
            yield from self._service.fetch(message)

    @contextlib.contextmanager
    def _refusing(self, context: Context) -> Iterator[None]:
        try:
            yield
        except protocol.DisconnectedError as error:
            context.abort(Code.ABORTED, str(error))
        except ValueError as error:
            self._refuse(context, Code.INVALID_ARGUMENT, str(error))

    def _refusal(self, code: Code, reason: str) -> "grpc.RpcMethodHandler[Any, Any]":
        def refuse(messages: object, context: Context) -> NoReturn:
            self._refuse(context, code, reason)

        return grpc.stream_unary_rpc_method_handler(refuse)

    def _refuse(self, context: Context, code: Code, reason: str) -> NoReturn:
        self._service.note_refusal(context.peer(), reason)
        context.abort(code, reason)
