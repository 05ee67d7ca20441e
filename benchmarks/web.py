"""The exported player beside the native one: the same moves, its speed, and the page's size.

python -m benchmarks.web            # the shipped Connect4 network
python -m benchmarks.web --all      # an untrained network of each family, for its raw policy
"""

import argparse
import json
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright

from benchmarks import pons
from benchmarks.common import print_header, print_row, run
from pypolygames import _core
from pypolygames.cli import main as command
from pypolygames.evaluation import levels
from pypolygames.notation.record import replay
from pypolygames.params.common import InferenceSettings
from pypolygames.players.budget import Budget
from pypolygames.players.searching import NetworkPlayer
from tests.helpers import random_lines, stirred

NETWORK = "pretrained:Connect4"
SCRIPT = Path(__file__).absolute().with_suffix(".mjs")
Lines = Sequence[Sequence[str]]


def under_node(lines: Lines, simulations: int) -> dict[str, Any]:
    words = ["node", SCRIPT, "bot.mjs", str(simulations)]
    return json.loads(subprocess.check_output(words, input=json.dumps(lines), text=True))


def natively(network: str, lines: Lines, simulations: int, precision: str) -> dict[str, Any]:
    """On one thread."""
    player = NetworkPlayer.read(network, InferenceSettings(precision=precision)).load()
    game, began = player.checkpoint.spec.game, time.perf_counter()
    agent = player.with_budget(Budget(simulations)).search_agent(game)
    results = (_core.analyze(agent, [replay(game, own)], 0, lambda: None)[0] for own in lines)
    answers = [{"move": own.best.move, "simulations": own.simulations} for own in results]
    return {"answers": answers, "seconds": time.perf_counter() - began}


def moves_of(found: dict[str, Any]) -> list[str]:
    return [answer["move"] for answer in found["answers"]]


def speed_of(found: dict[str, Any]) -> float:
    return sum(answer["simulations"] for answer in found["answers"]) / found["seconds"]


def agreement(network: str, lines: Lines) -> str:
    own, other = moves_of(under_node(lines, 0)), moves_of(natively(network, lines, 0, "float32"))
    return f"{statistics.fmean(a == b for a, b in zip(own, other, strict=True)):.1%}"


def seconds_until_ready() -> float:
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        began = time.perf_counter()
        page.goto(Path("bot.html").absolute().as_uri())
        page.locator("body[data-turn=person]").wait_for()
        return time.perf_counter() - began


def measure_connect4(every: int) -> None:
    for out in "bot.html", "bot.mjs":
        run("export", "--checkpoint", NETWORK, "--out", out)
    print_row(["the page's size", f"{Path('bot.html').stat().st_size / 1e6:.2f} MB"])
    print_row(
        ["ready after", f"{statistics.median(seconds_until_ready() for _ in range(3)):.2f} s"]
    )
    solved = pons.read_solved()
    lines = [list(position.moves) for position in solved]
    print_row(["the raw policy's move is the same, in 1,000", agreement(NETWORK, lines[::6])])
    chosen = slice(None, None, every)
    solved, lines = solved[chosen], lines[chosen]
    module = under_node(lines, 600)
    found = {"the module": module} | {
        f"native, {precision}": natively(NETWORK, lines, 600, precision)
        for precision in ("float32", "fast")
    }
    for name, own in found.items():
        figures = f"Pons error {pons.pons_error(solved, moves_of(own)):.2%}, "
        figures += f"{speed_of(own):,.0f} simulations/s ({speed_of(module) / speed_of(own):.2f})"
        print_row([f"{name}, at 600 simulations", figures])


def check_each_family() -> None:
    levels._MOST_SECONDS = 0  # an untrained network has none to find
    for name in (family.examples[0] for family in _core.families()):
        stirred(name, "net.pt.gz")
        if command(["export", "--checkpoint=net.pt.gz", "--out=bot.mjs"]) == 0:
            print_row([name, agreement("net.pt.gz", random_lines(name, 200))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--every", type=int, default=1, help="searches every Nth solved position")
    options = parser.parse_args()
    print_header(["measure", "result"])
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        check_each_family() if options.all else measure_connect4(options.every)


if __name__ == "__main__":
    main()
