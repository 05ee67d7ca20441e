"""What both ends of a gRPC connection share."""

import os

from pypolygames.errors import require_extra
from pypolygames.training.workers.protocol import MOST_MESSAGE_BYTES

require_extra("workers", "grpc")
# Read when gRPC is first imported. It would log each stray connection, and hold up `subprocess`.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")

import grpc  # noqa: E402

__all__ = ["OPTIONS", "SERVICE", "TOKEN_KEY", "VERSION_KEY", "grpc"]

SERVICE = "/pypolygames.Learner/"
TOKEN_KEY, VERSION_KEY = "authorization", "pypolygames-protocol"
OPTIONS = [("grpc.max_receive_message_length", MOST_MESSAGE_BYTES)]
