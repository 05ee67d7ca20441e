"""A player with no torch: its first move from Python, and its C++ export beside the package."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pypolygames
from benchmarks.common import ROOT, ROUNDS, print_header, print_row, run
from pypolygames import _core
from pypolygames.params.common import InferenceSettings
from pypolygames.players import Budget, NetworkPlayer

POSITIONS, SIMULATIONS = 1000, 400
FIRST_MOVE = """
import sys
sys.modules["torch"] = None
import pypolygames
agent = pypolygames.load_agent("pretrained:Connect4")
agent.analyze(agent.game.new_state(), num_rollouts=400)
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
"""


def timed(*command: str, lines: str = "") -> tuple[float, str]:
    began = time.monotonic()
    said = subprocess.check_output(command, input=lines, text=True)
    return time.monotonic() - began, said


def first_move() -> None:
    scripts = FIRST_MOVE, "import torch"
    rounds = [[timed(sys.executable, "-c", own) for own in scripts] for _ in range(ROUNDS)]
    ours, torch = (statistics.median(own[i][0] for own in rounds) for i in range(2))
    print_header(["a first move", "its memory", "`import torch`", "ratio"])
    megabytes = int(rounds[0][0][1]) * 1024 / 1e6
    print_row([f"{ours:.2f} s", f"{megabytes:.0f} MB", f"{torch:.2f} s", f"{ours / torch:.2f}"])


def positions(game: pypolygames.Game) -> list[pypolygames.State]:
    states, state = [], _core.State(game._core)
    for seed in range(10**9):
        if len(states) == POSITIONS:
            break
        state = _core.State(game._core) if state.player == _core.NOBODY else state
        states += [pypolygames.State(game, state.copy())] * (state.player >= 0)
        state.play(state.random_move(seed))
    return states


def package_seconds(checkpoint: str, states: list[pypolygames.State]) -> float:
    """On one thread, in int8, and as the export is timed: from the start of loading."""
    began = time.monotonic()
    player = NetworkPlayer.read(checkpoint, InferenceSettings()).load()
    agent = player.with_budget(Budget(SIMULATIONS)).search_agent(states[0].game._core)
    for state in states:
        _core.analyze(agent, [state._core], 0, lambda: None)
    return time.monotonic() - began


def exported(checkpoint: str, game: str, folder: Path) -> None:
    run("export", "--checkpoint", checkpoint, "--game", game, "--out", folder / "bot.cc")
    agent = pypolygames.load_agent(checkpoint, game=game)
    states = positions(agent.game)
    lines = "".join(f"{' '.join(own.moves)}\n" for own in states)
    raw = [own.move for own in agent.analyze(states, num_rollouts=0)]
    for c, cxx in ("gcc", "g++"), ("clang", "clang++"):
        strict = ["-O3", "-Wall", "-Wextra", "-Werror"]
        for command in (
            [c, *strict, "-I.", "-c", ROOT / "examples/native/play.c"],
            [cxx, *strict, "-std=c++20", "bot.cc", "play.o", "-o", "play"],
        ):
            subprocess.run(command, cwd=folder, check=True)
        program = str(folder / "play")
        moves = [own.split()[0] for own in timed(program, "0", lines=lines)[1].splitlines()]
        speed = statistics.median(
            package_seconds(checkpoint, states) / timed(program, str(SIMULATIONS), lines=lines)[0]
            for _ in range(3)
        )
        same = sum(a == b for a, b in zip(moves, raw, strict=True))
        print_row([agent.game.name, cxx, f"{same:,} of {POSITIONS:,}", f"{speed:.0%}"])


def main() -> None:
    first_move()
    print_header(["game", "compiler", "the same raw move", "of the package's speed"])
    with tempfile.TemporaryDirectory() as name:
        exported("pretrained:Connect4", "Connect4", folder := Path(name))
        own = str(ROOT / "examples/kalah.py")
        run("train", "--game", own, "--max_time=20", "--checkpoint_dir", folder / "run")
        exported(str(folder / "run"), own, folder)


if __name__ == "__main__":
    main()
