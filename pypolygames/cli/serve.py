"""Play and analyse in the browser."""

import contextlib
import os
import socket
import sys
import webbrowser
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pypolygames.cli.arguments import Invocation
from pypolygames.errors import UserError, require_extra
from pypolygames.params.common import GameSettings
from pypolygames.params.play import ThinkingSettings
from pypolygames.params.setting import setting

if TYPE_CHECKING:
    from pypolygames.play.web.service import EngineService

USUAL_PORT = 8765


@dataclass(frozen=True, kw_only=True)
class ServeSettings(ThinkingSettings, GameSettings):
    """The server"""

    checkpoint: tuple[str, ...] = setting(
        (), "checkpoints or runs' folders, to offer beside the shipped networks", metavar="PATH"
    )
    port: int | None = setting(
        None,
        f"on loopback; by default {USUAL_PORT}, and with 0 any that is free",
        within=(0, 65535),
    )
    browser: bool = setting(True, "open the page, if this is a terminal on a desktop")


SETTINGS = ServeSettings


def run(invocation: Invocation) -> None:
    for module in "starlette", "uvicorn":
        require_extra("web", module)
    import uvicorn

    from pypolygames.play.web.app import make_app

    settings = ServeSettings(**invocation.values)
    with _listen(settings.port) as listener, contextlib.closing(_open_service(settings)) as service:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        invocation.report({"url": url}, f"Serving at {url} (Ctrl-C stops it)")
        if settings.browser and sys.stdout.isatty() and _has_desktop():
            webbrowser.open(url)
        config = uvicorn.Config(make_app(service), log_level="warning", ws="none", lifespan="off")
        server = uvicorn.Server(config)
        service.is_closing = lambda: server.should_exit
        server.run([listener])


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise UserError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}") from None


def _open_service(settings: ServeSettings) -> "EngineService":
    from pypolygames.checkpoint.sources import PRETRAINED, pretrained_games
    from pypolygames.inference.player import network_player
    from pypolygames.play.web.service import EngineService

    names = [*settings.checkpoint, *(PRETRAINED + game for game in pretrained_games())]
    opponents = [network_player(name, settings) for name in dict.fromkeys(names)]
    known = opponents[0].checkpoint if settings.checkpoint else None
    first = None
    if settings.game is not None or settings.game_options:
        first = settings.load_game(known.spec.game if known else None)
    return EngineService(opponents, first, settings)


def _has_desktop() -> bool:
    """Without one, a text browser would take over the terminal."""
    return sys.platform == "darwin" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys())
