"""Where a checkpoint's name leads: to a path, a network that the package ships, or a download."""

import ipaddress
import os
import re
import ssl
import urllib.parse
from pathlib import Path
from typing import Any

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.machine import cache_folder
from pypolygames.user_input import user_path

PRETRAINED = "pretrained:"
PRETRAINED_FOLDER = Path(__file__).parent.parent / "pretrained"
MOST_DOWNLOAD_BYTES = 2 << 30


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
    import pooch

    pooch.get_logger().disabled = True  # it would show them
    trusted = ssl.get_default_verify_paths().cafile or True  # the system's, where it has a file
    download = pooch.HTTPDownloader(
        _Limit(), 1 << 20, verify=trusted, hooks={"response": _check_redirect}
    )
    try:
        _check_scheme(url)
        return Path(
            pooch.retrieve(
                url, match[1], match[1], cache_folder() / "checkpoints", downloader=download
            )
        )
    except (OSError, ValueError) as error:
        cause = re.sub(r"//\S*@|\?\S*", "", str(error))
        raise UserError(f"cannot download {shown}: {cause}") from None


class _Limit:
    """As pooch's progress bar, it hears of the size, and of each piece."""

    total = received = 0

    def update(self, count: int) -> None:
        if max(self.total, self.received) > MOST_DOWNLOAD_BYTES:
            raise ValueError(f"it is larger than {MOST_DOWNLOAD_BYTES:,} bytes")
        self.received += count

    def reset(self) -> None:
        self.received = 0

    close = reset


def _check_scheme(url: str) -> None:
    parts = urllib.parse.urlsplit(url)
    host = parts.hostname or ""
    is_address = re.fullmatch(r"[0-9.]+|.*:.*", host)
    local = ipaddress.ip_address(host).is_loopback if is_address else host == "localhost"
    if parts.scheme != "https" and not (parts.scheme == "http" and local):
        raise ValueError("only https is allowed, except on loopback")


def _check_redirect(response: Any, **_: object) -> None:
    target = urllib.parse.urljoin(response.url, response.headers.get("location", ""))
    if response.url.startswith("https:") and not target.lower().startswith("https:"):
        raise ValueError("it redirects away from https")
    _check_scheme(target)
