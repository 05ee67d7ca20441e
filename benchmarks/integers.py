"""Checks that the int8 evaluator costs no strength, on a trained Connect4 run.

python -m benchmarks.integers runs/connect4
"""

import argparse
import statistics
from pathlib import Path

from benchmarks.common import print_header, print_row, read_metrics
from benchmarks.pons import best_moves, pons_error, read_solved
from pypolygames.checkpoint.folder import load_checkpoint
from pypolygames.evaluation.match import MatchRunner
from pypolygames.params.match import MatchSettings
from pypolygames.players.budget import Budget
from pypolygames.players.searching import NetworkPlayer

PRECISIONS = ("fast", "float32")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("run", type=Path)
    parser.add_argument("--games", type=int, default=4000)
    options = parser.parse_args()
    print_header(["measure", "int8 against float32"])

    solved = read_solved()
    flags = ["--devices=cpu", "--num_rollouts=0", "--precision"]
    moves = [best_moves(options.run, solved, *flags, precision) for precision in PRECISIONS]
    agreement = statistics.fmean(a == b for a, b in zip(*moves, strict=True))
    print_row([f"the same raw move, in {len(solved):,} positions", f"{agreement:.1%}"])
    print_row(["raw Pons error", " against ".join(f"{pons_error(solved, m):.2%}" for m in moves)])

    checkpoint = load_checkpoint(options.run)
    settings = [
        MatchSettings(devices=("cpu",), precision=precision, num_game_eval=options.games)
        for precision in PRECISIONS
    ]
    players = [
        NetworkPlayer(s.precision, Budget(32), checkpoint=checkpoint, search="gumbel", inference=s)
        for s in settings
    ]
    match = MatchRunner(checkpoint.spec.game, settings[0]).play(players).summary()
    elo = "{elo:+.0f} Elo (95% interval {elo_low:+.0f} to {elo_high:+.0f})".format(**match)
    print_row([f"{options.games:,} games at 32 simulations", elo])

    epochs = read_metrics(options.run)
    share = sum(epoch["time_sync"] for epoch in epochs) / epochs[-1]["seconds"]
    print_row(["the run's time in weight pushes, quantising included", f"{share:.1%}"])


if __name__ == "__main__":
    main()
