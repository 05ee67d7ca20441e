"""Trains this checkout and an earlier commit with their default flags, and has the two play.

    python -m benchmarks.against_commit                         # 100 s against 300 s, in 50 minutes
    python -m benchmarks.against_commit Connect4 --seconds 60 --handicap 1 --seeds 1 2 3

The commit is built in `--folder`, and its runs stay there. This checkout plays both networks.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import ROOT, print_header, print_row, read_metrics, run

GAMES = ["Connect4", "Hex9", "Othello8", "Go9", "Breakthrough", "Minishogi"]


def built(commit: str, folder: Path) -> Path:
    """A folder from which that commit's package is imported."""
    if not (target := folder / commit).exists():
        with tempfile.TemporaryDirectory() as source:
            files = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
            subprocess.run(["tar", "-x", "-C", source], input=files, check=True)
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
            subprocess.run([*pip, "--no-build-isolation", "--target", target, source], check=True)
    return target


def train(package: Path, game: str, seconds: float, seed: int, folder: Path) -> None:
    """It appears under its name only once it is complete."""
    shutil.rmtree(partial := folder.with_name("partial"), ignore_errors=True)
    flags = ["--game", game, "--max_time", seconds, "--seed", seed, "--checkpoint_dir", partial]
    command = [sys.executable, "-m", "pypolygames", "train", *map(str, flags)]
    environment = os.environ | {"PYTHONPATH": str(package)}
    subprocess.run(command, cwd=package, env=environment, check=True, stderr=subprocess.DEVNULL)
    shutil.rmtree(folder, ignore_errors=True)
    partial.rename(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("games", nargs="*", default=GAMES)
    parser.add_argument("--commit", default="HEAD")
    parser.add_argument("--seconds", type=float, default=100, help="for this checkout")
    parser.add_argument("--handicap", type=float, default=3, help="times as long for the commit")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--num_game_eval", type=int, default=200)
    parser.add_argument("--move_time", type=float, default=0.005)
    parser.add_argument("--folder", type=Path, default=Path("runs/against_commit"))
    options = parser.parse_args()
    (folder := options.folder.resolve()).mkdir(parents=True, exist_ok=True)
    command = ["git", "rev-parse", "--short", options.commit]
    options.commit = subprocess.check_output(command, cwd=ROOT, text=True).strip()
    package, longer = built(options.commit, folder), options.seconds * options.handicap

    print_header(["game", "seed", "positions trained on", "by the commit", "ratio", "score"])
    scores = []
    for game in options.games:
        for seed in options.seeds:
            ours = folder / f"checkout-{game}-{options.seconds:g}s-seed{seed}"
            theirs = folder / f"{options.commit}-{game}-{longer:g}s-seed{seed}"
            train(ROOT, game, options.seconds, seed, ours)
            if not theirs.exists():
                train(package, game, longer, seed, theirs)
            first, second = (f"{path}@{options.move_time}s" for path in (ours, theirs))
            games = f"--num_game_eval={options.num_game_eval}"
            (match,) = run("eval", "--checkpoint", first, "--opponent", second, games)
            own, other = (read_metrics(path)[-1]["num_sample"] for path in (ours, theirs))
            scores.append(match["score"])
            counts = [f"{own:,}", f"{other:,}", f"{own / other:.2f}x"]
            print_row([game, seed, *counts, f"{scores[-1]:.1%}"])
    print_row(["mean", "", "", "", "", f"{statistics.fmean(scores):.1%}"])


if __name__ == "__main__":
    main()
