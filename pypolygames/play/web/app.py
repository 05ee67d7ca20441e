"""The routes. The server keeps no game: each request carries its own moves.

Where information is hidden, moves are sealed, and a reply has only what its `seat` may know.
"""

import base64
import json
import logging
import random
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.evaluation.levels import known_levels
from pypolygames.games import layout
from pypolygames.notation import record
from pypolygames.notation.files import GameFile
from pypolygames.params.play import LEVELS
from pypolygames.play.web.service import BusyError, EngineService, label_of
from pypolygames.players import Budget, NetworkPlayer
from pypolygames.user_input import printable

log = logging.getLogger(__name__)

MOST_REQUEST_BYTES = 1 << 20
MOST_SIMULATIONS = 1 << 17
MOST_SECONDS = 5.0
_LONGEST_LABEL = 300
_LOOPBACK_NAMES = ("127.0.0.1", "localhost")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}

Fields = dict[str, Any]
Kind = TypeVar("Kind")


def make_app(service: EngineService) -> Starlette:
    calls = {"catalogue": _catalogue, "game": _game, "position": _position, "think": _think}
    calls |= {"save": _save, "load": _load, "seal": _seal}
    routes = [
        Route(f"/api/{name}", _endpoint(service, call), methods=["POST"])
        for name, call in calls.items()
    ]
    page = StaticFiles(directory=Path(__file__).parent / "static", html=True)
    return Starlette(
        routes=[*routes, Mount("/", page)], middleware=[Middleware(BaseHTTPMiddleware, _guard)]
    )


async def _guard(request: Request, answer: RequestResponseEndpoint) -> Response:
    """Any site can make a browser call a loopback port, or rebind its own name to that address.

    The port in Host is not checked, so that a tunnel may change it.
    """
    host = request.headers.get("host", "")
    name, _, port = host.lower().partition(":")
    if name not in _LOOPBACK_NAMES or not (port or "0").isdecimal():
        response = _refusal(403, "this server answers to localhost alone")
    elif request.headers.get("origin", f"http://{host}") != f"http://{host}":
        response = _refusal(403, "this server answers its own page alone")
    else:
        response = await answer(request)
    response.headers.update(_HEADERS)
    return response


def _endpoint(
    service: EngineService, call: Callable[[EngineService, Fields], Fields]
) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MOST_REQUEST_BYTES:
                return _refusal(413, f"a request may hold {MOST_REQUEST_BYTES:,} bytes at most")
        try:
            fields = json.loads(body)
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            return _refusal(400, "a request must be a JSON object")
        try:
            return _json(200, await run_in_threadpool(call, service, fields))
        except UserError as error:
            if "\n" in str(error):  # a traceback, of a user's own rules
                log.error("%s", error)
            return _refusal(400, str(error))
        except BusyError:
            return _refusal(503, "the engine is busy with other searches")

    return endpoint


def _catalogue(service: EngineService, _: Fields) -> Fields:
    others = (_core.load_game(name).name for f in _core.families() for name in f.examples)
    games = {"first": list(service.games), "others": sorted({*others} - service.games.keys())}
    return games | {"level": service.level, "opens": service.opens}


def _game(service: EngineService, fields: Fields) -> Fields:
    label = label_of(game := service.game(_label(fields)))
    opponents = [
        {
            "number": number,
            "name": opponent.name,
            "network": isinstance(opponent, NetworkPlayer),
            "calibrated": not isinstance(opponent, NetworkPlayer) or bool(known_levels(opponent)),
        }
        for number, opponent in service.opponents_for(label).items()
    ]
    return layout.describe_game(game) | {"label": label, "opponents": opponents}


def _position(service: EngineService, fields: Fields) -> Fields:
    (game, state), seed = _replay(service, fields), random.getrandbits(64)
    if not game.hides_information:
        return dict(json.loads(_core.position_json(state, seed)))
    return dict(json.loads(service.seat_position(game, state, _viewer(game, state, fields), seed)))


def _seal(service: EngineService, fields: Fields) -> Fields:
    """Its last move."""
    return {"move": _last_sealed(_replay(service, fields)[1])}


def _last_sealed(state: _core.State) -> str:
    if not (seals := state.sealed_moves(random.getrandbits(64))):
        raise UserError("there is no move to seal")
    return seals[-1]


def _viewer(game: _core.Game, state: _core.State, fields: Fields) -> int:
    if (seat := _field({"seat": max(state.player, 0)} | fields, "seat", int)) in range(
        game.players
    ):
        return seat
    raise UserError(f"seat must be from 0 to {game.players - 1}")


def _think(service: EngineService, fields: Fields) -> Fields:
    game, state = _replay(service, fields)
    if not 0 <= (simulations := _field(fields, "simulations", int)) <= MOST_SIMULATIONS:
        raise UserError(f"simulations must be from 0 to {MOST_SIMULATIONS:,}")
    if not 0 < (milliseconds := _field(fields, "milliseconds", int)) <= 1000 * MOST_SECONDS:
        raise UserError(f"a search may take {MOST_SECONDS:g} s at most")
    opponent, role = _field(fields, "opponent", int), _field(fields, "role", int)
    if not 1 <= (level := _field({"level": LEVELS} | fields, "level", int)) <= LEVELS:
        raise UserError(f"levels go from 1 to {LEVELS}")
    budget = Budget(simulations, milliseconds / 1000)
    result = service.think(_label(fields), opponent, role, state, budget, level)
    if game.hides_information and _viewer(game, state, fields) != state.player:
        state.play(result.best.move)
        return {"candidates": [{"move": _last_sealed(state)}]}
    return dict(json.loads(_core.search_json(game, result)))


def _save(service: EngineService, fields: Fields) -> Fields:
    game, state = _replay(service, fields)
    return {"text": record.to_line(record.Record(game, _texts(fields, "players"), state))}


def _load(service: EngineService, fields: Fields) -> Fields:
    """The file comes as text, or in base64 as `data`."""
    try:
        data = (
            base64.b64decode(_field(fields, "data", str), validate=True)
            if "data" in fields
            else None
        )
    except ValueError:
        raise UserError("data must be in base64") from None
    data = _field(fields, "text", str).encode(errors="replace") if data is None else data
    like = service.game(_label(fields)) if "game" in fields else None
    saved = GameFile("the file", data, service.stored_game).game(like)
    loaded = {"game": label_of(saved.game), "players": saved.players, "start": saved.state.start}
    return loaded | {"moves": json.loads(_core.moves_json(saved.state, random.getrandbits(64)))}


def _replay(service: EngineService, fields: Fields) -> tuple[_core.Game, _core.State]:
    game = service.game(_label(fields))
    start = _field(fields, "start", str) if "start" in fields else ""
    return game, record.replay(game, _texts(fields, "moves"), start)


def _label(fields: Fields) -> str:
    if len(label := _field(fields, "game", str)) > _LONGEST_LABEL:
        raise UserError("that is too long for a game's name")
    return printable(label)


def _texts(fields: Fields, name: str) -> list[str]:
    if not all(isinstance(item, str) for item in _field(fields, name, list)):
        raise UserError(f"{name} must be a list of text")
    return list(fields[name])


def _field(fields: Fields, name: str, kind: type[Kind]) -> Kind:
    if not isinstance(value := fields.get(name), kind):
        raise UserError(f"the request needs {name}, of type {kind.__name__}")
    return value


def _refusal(status: int, cause: str) -> Response:
    return _json(status, {"error": cause})


def _json(status: int, content: Fields) -> Response:
    """In ASCII, since a name may hold what UTF-8 cannot."""
    return Response(json.dumps(content), status, media_type="application/json")
