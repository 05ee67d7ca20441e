import json
import os
import re
import signal
from pathlib import Path

import hypothesis
import pytest
import torch

from pypolygames.cli import main
from pypolygames.logs import warn_once
from tests.helpers import MARKUP, ROOT, TINY, find_program, process, stirred, wait_until

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")

# Each of their many small games would take seconds to compile: test_compiler.py does that.
os.environ.setdefault("POLYGAMES_INTERPRET", "1")

# A shell's background job ignores Ctrl-C, and its children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)  # likewise under nohup


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setenv(
        "ZIG_GLOBAL_CACHE_DIR", str(ROOT / "build/zig")
    )  # which takes minutes to fill
    monkeypatch.chdir(tmp_path)
    warn_once.cache_clear()


@pytest.fixture
def one_torch_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    from tests.browser import OFFLINE

    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=find_program("chromium"), args=[OFFLINE])


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    network = tmp_path_factory.mktemp("served") / MARKUP
    stirred("Hex5", network, blocks=1, channels=8)
    flags = [
        "--game",
        ROOT / "examples/by_hand/kalah.py",
        "--checkpoint",
        network,
        "--port=0",
        "--json",
    ]
    with process("serve", *flags) as child:
        wait_until(lambda: "url" in child.output(), child)
        child.port = int(re.search(r"127.0.0.1:([0-9]+)", child.output())[1])
        yield child
        child.send_signal(signal.SIGINT)
        assert child.wait(60) == 130 and "Traceback" not in child.output()


@pytest.fixture
def visit(server, browser):
    """Opens the page on a game. It must raise no error, and ask no other host for anything."""
    from tests.browser import choose, open_page

    problems, pages = [], []

    def page_for(game, *, opponent=None, hints=False, **options):
        address = f"http://127.0.0.1:{server.port}/#{game}"
        pages.append(page := open_page(browser, address, problems, **options))
        if opponent:
            choose(page, page.locator(".seat select").nth(1), opponent)
        if hints:
            choose(page, page.locator("#heat"), "heat map: search")
        return page

    yield page_for
    for page in pages:
        page.close()
    assert not problems


@pytest.fixture
def cli(capsys):
    return Cli(capsys)


class Cli:
    """Runs commands in this process. `out` and `err` hold what the last one printed."""

    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, *arguments, status=0):
        code = main([str(argument) for argument in arguments])
        self.out, self.err = self._capsys.readouterr()
        assert code == status, self.err
        return self.out

    def json(self, *arguments):
        return [json.loads(line) for line in self(*arguments, "--json").splitlines()]

    def refusal(self, *arguments):
        """The message for a mistake, which must change nothing on disk."""
        before = _files()
        self._capsys.readouterr()
        assert self(*arguments, status=2) == ""
        assert _files() == before
        assert self.err.startswith("pypolygames: error: ") and len(self.err) < 600
        return self.err


def _files():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A TicTacToe run that plays well. Tests must not change it."""
    folder = tmp_path_factory.mktemp("trained")
    flags = ["--num_epoch=6", "--epoch_len=100", "--saving_period=2", "--deterministic"]
    flags += ["--devices=cpu", "--eval_share=0", f"--checkpoint_dir={folder}"]
    assert main(["train", "--game=TicTacToe", *flags]) == 0
    return folder


@pytest.fixture(scope="session")
def connect4(tmp_path_factory):
    """A Connect4 run that has barely begun. Tests must not change it."""
    folder = tmp_path_factory.mktemp("connect4")
    flags = [*TINY, "--num_epoch=2", "--eval_share=0", f"--checkpoint_dir={folder}"]
    assert main(["train", "--game=Connect4", *flags]) == 0
    return folder
