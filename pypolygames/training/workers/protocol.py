"""What learners and workers say. A message is a line of JSON, and then any raw bytes.

Join      JoinRequest            -> Job: the game, the settings, and which rank to serve
Deliver   GamesDelivery, game records -> DeliveryReply
Fetch     WeightsRequest           -> a stream: WeightsHeader, then a weights blob in pieces
"""

import dataclasses
import json
import typing
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

VERSION = 7

MOST_MESSAGE_BYTES = 32 << 20  # the longest game of any kind fits
MOST_HEADER_BYTES = 16 << 10
MOST_WEIGHTS_BYTES = 2 << 30
PIECE_BYTES = 1 << 20  # of weights, and of games unless one is larger
LONGEST_NAME = 300
# A delivery's fields that are summed.
WORK_COUNTS = ("simulations", "queries", "cache_hits", "cut_off")

DELIVERY_SECONDS = 0.5  # between a worker's deliveries, even empty ones
JOIN_SECONDS = 20.0  # between its joins, which let rank 0 keep the ranks even

Answer = Callable[[str, bytes], Iterator[bytes]]  # from a call's name and message, to the replies


class DisconnectedError(Exception):
    """The learner is not there, for now. A refusal, which will not pass, is a UserError."""


@dataclasses.dataclass(frozen=True)
class JoinRequest:
    worker: str  # its name, which no other has
    game: str  # as `describe_game` gives it; empty for whatever the learner plays


@dataclasses.dataclass(frozen=True)
class Job:
    """While all but the route stays the same, a worker keeps its actors."""

    spec: dict[str, Any]
    self_play: dict[str, Any]
    league_spec: dict[str, Any]
    league_size: int
    league_share: float
    # A rank's `session`, `host` and `port`. With no host, it is the one that was called, and the
    # port counts from the one that was called, so that a tunnel or a port mapping works.
    route: dict[str, Any]


@dataclasses.dataclass(frozen=True)
class GamesDelivery:
    worker: str
    session: str  # new for each start of each rank, and for each of its games or sources
    number: int  # rises with each, so that one sent twice is known
    step: int  # of the weights that the worker held as these games ended
    games: int
    simulations: int
    queries: int
    cache_hits: int
    cut_off: int  # games, at the ply limit


@dataclasses.dataclass(frozen=True)
class DeliveryReply:
    hold: bool
    simulations: int
    step: int  # of the newest weights
    league: dict[str, float]
    rejoin: bool = False  # the session is over, and the games were not taken
    exploration: float = 0.0


@dataclasses.dataclass(frozen=True)
class WeightsRequest:
    member: str  # of the league; empty for the learner's own weights


@dataclasses.dataclass(frozen=True)
class WeightsHeader:
    step: int
    size: int


Header = TypeVar(
    "Header", JoinRequest, Job, GamesDelivery, DeliveryReply, WeightsRequest, WeightsHeader
)


def encode(header: Header, body: bytes = b"") -> bytes:
    return json.dumps(vars(header)).encode() + b"\n" + body


def decode(kind: type[Header], message: bytes) -> tuple[Header, bytes]:
    """Raises ValueError unless each field is there, of its type and of a modest size."""
    end = message.find(b"\n", 0, MOST_HEADER_BYTES)
    try:
        fields = json.loads(message[: max(end, 0)])
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise ValueError("the message has no header")
    values = {}
    for field in dataclasses.fields(kind):
        value = values[field.name] = fields.get(field.name)
        if type(value) is not (typing.get_origin(field.type) or field.type) or not _is_modest(
            value
        ):
            raise ValueError(f"the message's {field.name} is missing or malformed")
    return kind(**values), message[end + 1 :]  # type: ignore[arg-type]


def _is_modest(value: object) -> bool:
    if isinstance(value, str):
        return len(value) <= LONGEST_NAME and value.isprintable()
    return not isinstance(value, int | float) or 0 <= value < 2**48
