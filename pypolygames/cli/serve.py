"""Play and analyse in the browser."""

import contextlib
import os
import socket
import sys
import webbrowser

from pypolygames.cli.arguments import Invocation
from pypolygames.errors import UserError, require_extra
from pypolygames.params.play import USUAL_PORT, ServeSettings

Settings = ServeSettings


def run(invocation: Invocation) -> None:
    for module in "starlette", "uvicorn":
        require_extra("web", module)
    import uvicorn

    from pypolygames.play.web.app import make_app
    from pypolygames.play.web.service import EngineService

    settings = ServeSettings(**invocation.values)
    with _listen(settings.port) as listener, contextlib.closing(EngineService(settings)) as service:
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


def _has_desktop() -> bool:
    """Without one, a text browser would take over the terminal."""
    return sys.platform == "darwin" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys())
