"""Measures the figures of docs/own-game.md.

python -m benchmarks.own_games
"""

import argparse
import tempfile

from benchmarks.common import ROOT, compare, print_header, print_row, run
from pypolygames import _core
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.games import loading
from pypolygames.models.spec import ModelSpec
from pypolygames.training import speed


def self_play(name: object) -> speed.Work:
    game = loading.load(str(name))
    checkpoint = Checkpoint.untrained(ModelSpec.default(game, 4, 32), seed=0)
    return speed.self_play(checkpoint, speed.native_model(checkpoint, _core.Precision.int8))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--max_time", type=float, default=180, help="for pentago; 0 leaves it out")
    seconds = parser.parse_args().max_time
    print_header(["Connect Four", "simulations a second", "against", "a second", "ratio"])
    built_in = self_play("Connect4")
    for title, file in (
        ("in Python", "examples/connect_four.py"),
        ("in Python, by hand", "examples/by_hand/connect_four.py"),
        ("in C++", "games/connect4/connect4.cc"),
    ):
        own = self_play(ROOT / file)
        compare(
            title,
            lambda own=own: speed.rate(own, 0.6),
            "built in",
            lambda: speed.rate(built_in, 0.6),
        )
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
