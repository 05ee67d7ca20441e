"""Measures the speeds of docs/compiled-rules.md, and the match of docs/other-rules.md.

python -m benchmarks.own_games
"""

import argparse
import os
import subprocess
import sys
import tempfile

from benchmarks.common import ROOT, compare, print_header, print_row, run
from pypolygames import _core
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.games import loading
from pypolygames.models.spec import ModelSpec
from pypolygames.training import speed

EXAMPLES = ["connect_four", "yavalath", "kalah", "pig", "quoridor", "morris", "backgammon"]
# It prints the seconds that compiling adds to the loading of a game.
LOADING = """
import pathlib, sys, time
from pypolygames.rules import own_game
adapter = own_game.from_file(pathlib.Path(sys.argv[1])).adapter({})
began = time.perf_counter()
assert own_game._native_rules(adapter)
print(time.perf_counter() - began)
"""


def self_play(name: object, *, interpret: bool = False) -> tuple[speed.Work, speed.Work]:
    """And the evaluations of its network."""
    game = loading.load(str(name), interpret=interpret)
    checkpoint = Checkpoint.untrained(ModelSpec.default(game, 4, 32), seed=0)
    model = speed.native_model(checkpoint, _core.Precision.int8)
    return speed.self_play(checkpoint, model), speed.evaluations(model)


def side_by_side(title: str, own: speed.Work, rival: str, other: speed.Work) -> None:
    compare(title, lambda: speed.rate(own, 0.5), rival, lambda: speed.rate(other, 0.5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--max_time", type=float, default=180, help="for pentago; 0 leaves it out")
    seconds = parser.parse_args().max_time
    print_header(["rules", "simulations a second", "against", "a second", "ratio"])
    built_in, _ = self_play("Connect4")
    for file in (
        "examples/connect_four.py",
        "examples/by_hand/connect_four.py",
        "games/connect4/connect4.cc",
    ):
        side_by_side(file, self_play(ROOT / file)[0], "built in", built_in)
    for name in "connect_four", "quoridor", "morris", "backgammon":
        compiled, network = self_play(file := ROOT / f"examples/{name}.py")
        side_by_side(name, compiled, "interpreted", self_play(file, interpret=True)[0])
        side_by_side(name, compiled, "its network alone", network)
    print()
    print_header(["example", "seconds to compile and check", "from the cache"])
    for name in EXAMPLES:
        with tempfile.TemporaryDirectory() as cache:
            command = [sys.executable, "-c", LOADING, ROOT / f"examples/{name}.py"]
            env = os.environ | {"XDG_CACHE_HOME": cache}
            times = [float(subprocess.check_output(command, env=env)) for _ in range(2)]
        print_row([name, *(f"{own:.2f}" for own in times)])
    if not seconds:
        return
    with tempfile.TemporaryDirectory() as folder:
        run("train", "--game=openspiel:pentago", "--checkpoint_dir", folder, "--max_time", seconds)
        budgets = ["--num_rollouts_eval=100", "--num_rollouts_opponent=100"]
        (match,) = run("eval", "--checkpoint", folder, *budgets)
    print()
    print_row(["pentago against pure MCTS", "+{wins} ={draws} -{losses}".format(**match)])


if __name__ == "__main__":
    main()
