"""Where a checkpoint's name leads: to a path, a network that the package ships, or a download."""

import fcntl
import hashlib
import http.client
import ipaddress
import logging
import os
import re
import urllib.parse
import urllib.request
from pathlib import Path
from typing import Any

from pypolygames import _core
from pypolygames.checkpoint.files import atomic_write
from pypolygames.errors import UserError
from pypolygames.machine import cache_folder
from pypolygames.user_input import user_path

log = logging.getLogger(__name__)

PRETRAINED = "pretrained:"
PRETRAINED_FOLDER = Path(__file__).parent.parent / "pretrained"
MOST_DOWNLOAD_BYTES = 2 << 30
_TIMEOUT_SECONDS = 30


def locate(name: str | os.PathLike[str]) -> Path:
    text = os.fspath(name)
    if text.lower().startswith(PRETRAINED):
        return _pretrained(text[len(PRETRAINED) :])
    return _download(text) if re.match(r"(?i)https?://", text) else user_path(text)


def pretrained_games() -> list[str]:
    return sorted(path.name.removesuffix(".pt.gz") for path in PRETRAINED_FOLDER.glob("*.pt.gz"))


def _pretrained(game: str) -> Path:
    name = _core.load_game(game).name if re.fullmatch(r"(?a)\w+", game) else None
    if name not in pretrained_games():
        raise UserError(
            f"no network is shipped for {game[:60]!r}, but for {', '.join(pretrained_games())}"
        )
    return PRETRAINED_FOLDER / f"{name}.pt.gz"


def _download(text: str) -> Path:
    url, _, fragment = text.partition("#")
    if not (match := re.fullmatch(r"sha256=([0-9a-f]{64})", fragment.lower())):
        raise UserError("a checkpoint's URL must end in #sha256= and the file's 64-digit digest")
    shown = re.sub(r"//[^/]*@|\?.*", lambda m: "//" * m[0].startswith("/"), url)[:200]  # no secrets
    path = cache_folder() / "checkpoints" / match[1]
    try:
        _check_scheme(url)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not _is_whole(path):
                log.info("Downloading %s", shown)
                _fetch(url, path)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise UserError(f"cannot download {shown}: {getattr(error, 'reason', error)}") from None
    return path


def _is_whole(path: Path) -> bool:
    """The file is named by its digest."""
    if not path.exists():
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == path.name


def _fetch(url: str, path: Path) -> None:
    digest = hashlib.sha256()
    opener = urllib.request.build_opener(_SecureRedirects)
    with opener.open(url, timeout=_TIMEOUT_SECONDS) as response, atomic_write(path) as file:
        while chunk := response.read(1 << 20):
            if max(file.tell() + len(chunk), response.length or 0) > MOST_DOWNLOAD_BYTES:
                raise ValueError(f"it is larger than {MOST_DOWNLOAD_BYTES:,} bytes")
            digest.update(chunk)
            file.write(chunk)
        if digest.hexdigest() != path.name:
            raise ValueError(f"its SHA-256 is {digest.hexdigest()}, not the one given")


def _check_scheme(url: str) -> None:
    parts = urllib.parse.urlsplit(url)
    host = parts.hostname or ""
    is_address = re.fullmatch(r"[0-9.]+|.*:.*", host)
    local = ipaddress.ip_address(host).is_loopback if is_address else host == "localhost"
    if parts.scheme != "https" and not (parts.scheme == "http" and local):
        raise ValueError("only https is allowed, except on loopback")


class _SecureRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, request: urllib.request.Request, *details: Any) -> Any:
        if urllib.parse.urlsplit(details[-1]).scheme not in ("https", request.type):
            raise ValueError("it redirects away from https")
        _check_scheme(details[-1])
        return super().redirect_request(request, *details)
