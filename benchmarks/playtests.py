"""Whether `playtest` finds the known results of solved games, in two minutes each."""

import argparse
import tempfile
from contextlib import chdir
from pathlib import Path

from benchmarks.common import print_header, print_row, run

DICE = Path(__file__).absolute().with_name("dice.py")
KNOWN = {
    "Hex5": "the first player wins",
    "Hex5pie": "the second player wins",
    "TicTacToe": "a draw",
    str(DICE): "even, with no depth",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=list(KNOWN))
    parser.add_argument("--folder", type=Path, help="keeps the reports")
    options = parser.parse_args()
    columns = ["first player's score", "draws", "games", "distinct", "Elo over random"]
    print_header(["game", "known result", *columns])
    with tempfile.TemporaryDirectory() as scratch, chdir(options.folder or scratch):
        for game in options.games:
            (found,) = run("playtest", "--game", game, "--max_time=120")
            score = "{score:.1%} ({low:.1%} to {high:.1%})".format(**found["seats"][0])
            elo = "{elo:+.0f} ({low:+.0f} to {high:+.0f})".format(**found["depth"][-1])
            counts = [f"{found['draws']:.1%}", found["games"], found["distinct_games"]]
            print_row([Path(game).name, KNOWN.get(game, ""), score, *counts, elo])


if __name__ == "__main__":
    main()
