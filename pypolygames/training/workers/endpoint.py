"""An address that is safe to use: on loopback, with credentials, or at the user's word."""

import dataclasses
import ipaddress
import re
from typing import Self

from pypolygames.errors import UserError
from pypolygames.params.train import WorkerSettings
from pypolygames.training.workers.credentials import Credentials
from pypolygames.user_input import user_path

_HOST = r"[A-Za-z0-9][A-Za-z0-9._-]{0,252}|\[[0-9A-Fa-f:.]{2,45}\]"
_PORTS = range(1, 65536)


@dataclasses.dataclass(frozen=True)
class ServerAddress:
    host: str  # an IPv6 address is in brackets
    port: int
    credentials: Credentials | None = None
    insecure: bool = False

    def __post_init__(self) -> None:
        if not re.fullmatch(_HOST, self.host) or self.port not in _PORTS:
            raise UserError(f"{self.target[:80]!r} is not a host and a port from 1 to 65535")
        if not (self.credentials or self.insecure or _is_loopback(self.host)):
            raise UserError(
                f"{self.host} is not loopback, so it needs --credentials (`pypolygames credentials "
                "FOLDER` makes them), or --insecure on a network that you trust"
            )

    @classmethod
    def parse(cls, url: str, settings: WorkerSettings, *, serving: bool) -> Self:
        if not (match := re.fullmatch(r"(?:tcp://)?([^/]+):([0-9]{1,6})/?", url)):
            raise UserError(f"{url[:80]!r} is not an address; write tcp://HOST:PORT")
        credentials = None
        if settings.credentials is not None:
            if settings.insecure:
                raise UserError("give either --credentials or --insecure")
            credentials = Credentials.read(user_path(settings.credentials), with_key=serving)
        host = "0.0.0.0" if serving and match[1] == "*" else match[1]
        return cls(host, int(match[2]), credentials, settings.insecure)

    @property
    def target(self) -> str:
        return f"{self.host}:{self.port}"

    def __str__(self) -> str:
        return f"tcp://{self.target}" + " with TLS and a token" * bool(self.credentials)


def _is_loopback(host: str) -> bool:
    """Names are not looked up: what one stands for can change."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"
