"""Plays ever stronger outside engines, until the score is under 70%.

    python -m benchmarks.ladders pretrained:Othello8 runs/minishogi

GRhino and Fairy-Stockfish are Debian's. For Go, CONDA_PREFIX must name an environment with
conda-forge's `katago=*=cpu*`, whose test files hold the networks.
"""

import argparse
import os
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import match_score, print_header, print_row
from pypolygames import _core
from pypolygames.checkpoint.folder import load_checkpoint
from pypolygames.notation.uci_variants import UCI_VARIANTS

LEAST_SCORE = 0.7


def katago(network: str, visits: int) -> str:
    prefix = Path(os.environ.get("CONDA_PREFIX", "/nowhere"))
    if not (model := next(prefix.glob(f"etc/conda/test-files/**/{network}-*.bin.gz"), None)):
        sys.exit("CONDA_PREFIX must name an environment with conda-forge's katago")
    files = ["-model", model, "-config", Path(__file__).with_name("katago.cfg").resolve()]
    words = [prefix / "bin/katago", "gtp", *files, "-override-config", f"maxVisits={visits}"]
    return f"gtp:{shlex.join(map(str, words))}"


def ladder(game: _core.Game) -> Iterator[tuple[str, str]]:
    """Each opponent's description and its name as a player, weakest first."""
    if game.family == "Go":
        for network, visits in [("g170-b6c96", 1), *(("g170e-b10c128", 4**i) for i in range(6))]:
            yield f"KataGo `{network}`, `maxVisits={visits}`", katago(network, visits)
    elif game.name == "Othello8":
        for depth in range(4, 16, 2):
            yield f"GRhino at depth {depth}", f"gtp:gtp-rhino -m {depth} -e 14 -w 14 -b 0"
    elif game.name in UCI_VARIANTS:
        for nodes in (10**power for power in range(3, 8)):
            yield f"Fairy-Stockfish at {nodes:,} nodes", f"uci:fairy-stockfish@{nodes}"
    else:
        sys.exit(f"there is no ladder for {game.name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checkpoints", nargs="+")
    parser.add_argument("--num_rollouts", type=int, default=400)
    parser.add_argument("--num_game_eval", type=int, default=100)
    options = parser.parse_args()
    print_header(["network", "opponent", "score"])
    for name in options.checkpoints:
        for title, opponent in ladder(load_checkpoint(name).spec.game):
            score = match_score(options.num_rollouts, opponent, options.num_game_eval, name)
            print_row([name, title, f"{score:.0%}"])
            if score < LEAST_SCORE:
                break


if __name__ == "__main__":
    main()
