"""Whether a network from a small board gives a head start on a larger one.

    python -m benchmarks.transfer

It takes about ten minutes.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.common import elo_of, print_header, print_row, run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--games", nargs=2, default=["Hex7", "Hex9"])
    parser.add_argument("--seconds", type=float, nargs=2, default=[300, 120])
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the runs")
    options = parser.parse_args()
    (small, large), (first, then) = options.games, options.seconds

    with tempfile.TemporaryDirectory() as scratch:
        source, moved, fresh = (
            (options.keep or Path(scratch)) / n for n in ("source", "moved", "fresh")
        )
        run("train", "--game", small, "--max_time", first, "--checkpoint_dir", source)
        on_large = ["train", "--game", large, "--max_time", then, "--checkpoint_dir"]
        run(*on_large, moved, "--init_checkpoint", source)
        run(*on_large, fresh)

        titles = {
            source: f"{first:g} s of {small}",
            moved: f"{first:g} s of {small}, then {then:g} s of {large}",
            fresh: f"{then:g} s of {large}",
        }
        print_header(["training", "against", "wins", "losses", "Elo (95% interval)"])
        for player, opponent in (source, fresh), (moved, fresh), (moved, source):
            players = ["--game", large, "--checkpoint", player, "--opponent", opponent]
            (match,) = run("eval", *players, "--num_game_eval=200", "--num_rollouts_eval=64")
            results = [match["wins"], match["losses"], elo_of(match)]
            print_row([titles[player], titles[opponent], *results])


if __name__ == "__main__":
    main()
