"""How one search scales with its threads, on a single position.

python -m benchmarks.threads [--checkpoint pretrained:Hex9]
"""

import argparse
import functools
import time

from benchmarks.common import compare, print_header
from pypolygames import _core
from pypolygames.params.play import ThinkingSettings
from pypolygames.play.engine import PURE_MCTS, Engine
from pypolygames.players.budget import Budget
from pypolygames.players.searching import NetworkPlayer, SearchPlayer

SECONDS = 0.5


def simulations_per_second(opponent: SearchPlayer, threads: int) -> float:
    """By the wall clock, and with a new engine, so that its cache is empty."""
    game = _core.load_game("Hex9")
    engine = Engine(game, opponent, ThinkingSettings(num_actor=threads))
    (state := _core.State(game)).play("a2")
    began = time.monotonic()
    simulations = engine.think(state, Budget(seconds=SECONDS)).simulations
    seconds = time.monotonic() - began
    engine.close()
    return simulations / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--checkpoint", default="pretrained:Hex9")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    print_header(["measure", "per second", "against", "per second", "ratio"])
    for opponent in NetworkPlayer.read(options.checkpoint, ThinkingSettings()), PURE_MCTS:
        rate = functools.partial(simulations_per_second, opponent)
        many, one = functools.partial(rate, options.threads), functools.partial(rate, 1)
        compare(f"{opponent.name}, {options.threads} threads", many, "one", one)


if __name__ == "__main__":
    main()
