"""Trains four runs whose state is known, and shows what `report` says of each."""

import argparse
from pathlib import Path

from benchmarks.common import ROOT, print_header, print_row, run

RUNS = {
    "climbing": ["--game=Hex7"],
    "level": ["--game=TicTacToe"],
    "slow_learner": ["--game=Hex7", "--lr=0.00001"],
    "slow_rules": [f"--game={ROOT}/examples/quoridor.py", "--interpret"],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--max_time", type=float, default=60)
    parser.add_argument("--out", type=Path, default=Path("runs/verdicts"))
    options = parser.parse_args()
    folders = [options.out / name for name in RUNS]
    for folder, flags in zip(folders, RUNS.values(), strict=True):
        run("train", *flags, "--max_total_time", options.max_time, "--checkpoint_dir", folder)
    print_header(["run", "trend", "Elo for a doubling", "limit"])
    for own in run("report", *folders, "--out", options.out / "report.html")[0]["runs"]:
        gain = [own.get(f"elo_per_doubling{end}") for end in ("", "_low", "_high")]
        text = "{:+.0f} ({:+.0f} to {:+.0f})".format(*gain) if None not in gain else ""
        print_row([Path(own["name"]).name, own["trend"], text, own["limit"]])


if __name__ == "__main__":
    main()
