"""Text and paths, as people really type and save them."""

import os
import re
import sys
from pathlib import Path

from pypolygames.errors import UserError

MOST_FILE_BYTES = 64 << 20
_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """A command line may hold bytes that are not text, which C++ cannot be handed."""
    return text.encode(errors="replace").decode()


def without_escapes(text: str) -> str:
    """For a terminal, which names from rules and files must not steer. Lines and tabs stay."""
    return _ESCAPES.sub("", printable(text))


def harmless(text: str, most: int) -> str:
    """Text from a file or a peer must not flood or steer the terminal."""
    return "".join(filter(str.isprintable, text))[:most]


def user_path(name: str | os.PathLike[str]) -> Path:
    """A `~` that names no one stays as it is, as in a shell."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def read_bytes(source: str | Path, most_bytes: int) -> bytes:
    """From a path, or from what a user typed: a file's name or "-"."""
    path = source if isinstance(source, Path) else user_path(source)
    try:
        with sys.stdin.buffer if source == "-" else path.open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise UserError(f"cannot read {source}: {error.strerror}") from None
    if len(data) > most_bytes:
        raise UserError(f"{name_of_source(source)} is larger than {most_bytes:,} bytes")
    return data


def read_text(source: str, most_bytes: int = MOST_FILE_BYTES) -> str:
    """From a file or "-", however an editor has encoded it and ended its lines."""
    return decoded(read_bytes(source, most_bytes))


def decoded(data: bytes, encoding: str = "cp1252") -> str:
    """By its byte-order mark, or as UTF-8, or in that encoding. Otherwise a byte is a letter."""
    from bs4.dammit import UnicodeDammit  # slow to import, and most commands read no text

    # The last reads any bytes, so no detector that happens to be installed is ever asked.
    text = UnicodeDammit(data, user_encodings=["utf-8", encoding, "latin-1"])
    return re.sub(r"\r\n?", "\n", text.unicode_markup or "")


def name_of_source(source: str | Path) -> str:
    return "standard input" if source == "-" else str(source)
