"""Checkpoints by URL, from a server on loopback."""

import datetime
import hashlib
import http.server
import ipaddress
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from pypolygames.checkpoint import sources
from tests.helpers import stirred


def write_certificate(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=test"), datetime.timedelta(days=1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path.write_bytes(certificate.public_bytes(pem) + private)


@pytest.fixture
def server(monkeypatch, tmp_path):
    stirred("Hex3", "net.pt.gz", blocks=1, channels=8)
    write_certificate(tmp_path / "server.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "server.pem"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "*")

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            httpd.paths.append(self.path)
            if self.path not in ("/https", "/http"):
                return super().do_GET()
            self.send_response(302)
            self.send_header("Location", f"{httpd.url.replace('https', self.path[1:])}/net.pt.gz")
            return self.end_headers()

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("server.pem")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.socket = context.wrap_socket(httpd.socket, server_side=True)
        httpd.paths, httpd.url = [], f"https://127.0.0.1:{httpd.server_port}"
        httpd.digest = "#sha256=" + hashlib.sha256(Path("net.pt.gz").read_bytes()).hexdigest()
        threading.Thread(target=httpd.serve_forever, args=[0.01]).start()
        yield httpd
        httpd.shutdown()


def test_it_is_downloaded_once_and_again_only_if_the_copy_is_damaged(cli, server):
    url = f"{server.url}/net.pt.gz{server.digest}"
    with ThreadPoolExecutor(4) as pool:
        (path,) = set(pool.map(sources.locate, [url] * 4))
    server.paths.clear()
    assert cli("analyze", "--checkpoint", url) == cli("analyze", "--checkpoint=net.pt.gz")
    assert cli.json("eval", "--checkpoint", f"{url}@2", "--opponent=random")[0]["games"] == 100
    assert not server.paths
    path.write_bytes(b"damaged")
    cli("analyze", "--checkpoint", f"{server.url}/https{server.digest}")
    assert server.paths == ["/https", "/net.pt.gz"]


def test_what_cannot_be_trusted_is_refused_and_not_kept(cli, server, monkeypatch):
    def refusal(url):
        cli("analyze", "--checkpoint", url, status=2)
        assert not [
            path for path in Path("cache").rglob("*") if path.is_file() and path.stat().st_size
        ]
        return cli.err

    assert "must end in #sha256=" in refusal(f"{server.url}/net.pt.gz")
    assert "does not match" in refusal(f"{server.url}/net.pt.gz#sha256={'0' * 64}")
    assert "cannot download" in refusal(f"{server.url}/absent?token=secret{server.digest}")
    assert (
        "pypolygames: error" in cli.err and "secret" not in cli.err.split("pypolygames: error")[1]
    )
    assert "away from https" in refusal(f"{server.url}/http{server.digest}")
    with monkeypatch.context() as patch:
        patch.setattr(sources, "MOST_DOWNLOAD_BYTES", 100)
        assert "larger than 100 bytes" in refusal(f"{server.url}/net.pt.gz{server.digest}")
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "CERTIFICATE_VERIFY_FAILED" in refusal(f"{server.url}/net.pt.gz{server.digest}")


def test_plain_http_is_only_for_loopback():
    sources._check_scheme("http://127.0.0.1/net")
    with pytest.raises(ValueError, match="only https"):
        sources._check_scheme("http://net.invalid/net")


@pytest.mark.parametrize(
    "game", ["Connect4", "Hex9", "Othello8", "Breakthrough", "Go9", "Minishogi"]
)
def test_a_shipped_network_is_small_and_has_learnt_its_game(cli, game):
    assert sources.locate(f"pretrained:{game.lower()}").stat().st_size < 1_000_000
    players = [f"--checkpoint=pretrained:{game}@0", "--opponent=mcts:100"]
    (match,) = cli.json("eval", *players, "--num_game_eval=20")
    assert match["wins"] >= 16


def test_a_game_with_no_shipped_network_is_refused(cli):
    assert "Connect4, " in cli.refusal("analyze", "--checkpoint=pretrained:Amazons")
