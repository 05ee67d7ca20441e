"""What the page's server refuses."""

import http.client
import json
import socket

import psutil

from tests.helpers import ROOT

THINK = {"game": "Hex5", "moves": [], "opponent": 0, "role": 0}
THINK |= {"simulations": 10, "milliseconds": 5000}


def ask(server, path, content=None, headers=(), method="POST"):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    body = content if isinstance(content, bytes | None) else json.dumps(content)
    connection.request(method, path, body, dict(headers))
    response = connection.getresponse()
    return response.status, response.read().decode()


def test_it_listens_on_loopback_alone(server):
    sockets = psutil.Process(server.pid).net_connections()
    assert {own.laddr.ip for own in sockets if own.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_other_sites_are_refused(server):
    own = f"localhost:{server.port}"
    assert ask(server, "/api/think", THINK, {"Host": own, "Origin": f"http://{own}"})[0] == 200
    for host in "example.invalid", "localhost.example.invalid", "localhost:1@example.invalid", "":
        assert ask(server, "/", None, {"Host": host}, "GET")[0] == 403
    for origin in "http://example.invalid", "null", "http://127.0.0.1:1":
        assert ask(server, "/api/think", THINK, {"Origin": origin})[0] == 403


def test_requests_are_bounded_and_name_no_file(server):
    for changes, cause in [
        ({"simulations": 10**9}, "simulations must be"),
        ({"milliseconds": 10**9}, "5 s at most"),
        ({"milliseconds": 0}, "5 s at most"),
        ({"opponent": "runs/other"}, "needs opponent"),
        ({"level": 11}, "levels go from 1 to 10"),
        ({"opponent": -1}, "no such opponent"),
        ({"game": "Chess"}, "no such opponent"),
        ({"game": str(ROOT / "examples/pig.py")}, "game"),
        ({"game": "\ud800"}, "game"),
        ({"moves": [1]}, "list of text"),
        ({"moves": ["a1", "\ud800"]}, "move 2"),
    ]:
        status, text = ask(server, "/api/think", THINK | changes)
        assert status == 400 and cause in text, changes
    assert ask(server, "/api/think", b" " * (2**20 + 1))[0] == 413
    assert ask(server, "/api/think", b"[" * 100_000)[0] == 400
    assert ask(server, "/../app.py", method="GET")[0] == 404
    stored = {"name": "openspiel:chess", "version": 1, "options": {}}
    record = {"format": "pypolygames game", "format_version": 1, "game": stored}
    assert "not built in" in ask(server, "/api/load", {"text": json.dumps(record)})[1]


def test_a_port_that_is_taken_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"cannot listen on port {port}" in cli.refusal("serve", "--port", port)
