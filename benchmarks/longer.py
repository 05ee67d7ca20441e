"""Whether longer is stronger: each run plays one that had a quarter of its time.

    python -m benchmarks.longer                               # three games, in 90 minutes
    python -m benchmarks.longer Hex9 --seconds 20 80

Runs stay in `--folder`. To train one again, delete it.
"""

import argparse
import itertools
from pathlib import Path

from benchmarks.against_commit import train
from benchmarks.common import ROOT, elo_of, print_header, print_row, run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("games", nargs="*", default=["Othello8", "Hex9", "Go9"])
    parser.add_argument("--seconds", type=float, nargs="+", default=[20, 80, 320, 1280])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--num_game_eval", type=int, default=400)
    parser.add_argument("--move_time", type=float, default=0.005)
    parser.add_argument("--folder", type=Path, default=Path("runs/longer"))
    options = parser.parse_args()
    (folder := options.folder.resolve()).mkdir(parents=True, exist_ok=True)

    def player(game: str, seconds: float) -> str:
        if not (path := folder / f"{game}-{seconds:g}s-seed{options.seed}").exists():
            train(ROOT, game, seconds, options.seed, path)
        return f"{path}@{options.move_time}s"

    print_header(["game", "seconds", "over", "Elo"])
    for game in options.games:
        for shorter, longer in itertools.pairwise(options.seconds):
            players = ["--opponent", player(game, shorter), "--checkpoint", player(game, longer)]
            (match,) = run("eval", *players, f"--num_game_eval={options.num_game_eval}")
            print_row([game, f"{longer:,g}", f"{shorter:,g}", elo_of(match)])


if __name__ == "__main__":
    main()
