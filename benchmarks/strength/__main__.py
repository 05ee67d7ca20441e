"""Trains with the default flags for a fixed time, and scores the result against outside truth.

    python -m benchmarks.strength                             # every row, in 3 hours
    python -m benchmarks.strength connect4-60 -- --lr 0.01    # one row, with other flags

Runs and scores stay in `--folder`, so the table can be made a row at a time. To train a run again,
delete its folder; to score it again, its scores.json.
"""

import argparse
import contextlib
import dataclasses
import gzip
import json
import re
import shutil
import statistics
import sys
from pathlib import Path
from typing import Any

from benchmarks.common import print_header, print_row, run
from benchmarks.strength.rows import ROWS, Row
from pypolygames.checkpoint.sources import PRETRAINED_FOLDER


def main() -> None:
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    options, flags = read_options(sys.argv[1:split]), sys.argv[split + 1 :]
    plot = options.plot and options.plot.resolve()
    options.folder.mkdir(parents=True, exist_ok=True)
    # Checkpoints keep their command lines, which should name no folder of this machine.
    with contextlib.chdir(options.folder):
        print_header(["game", "seconds", "measure", "mean", "by seed"])
        results = []
        for row in options.rows:
            runs = [result_of(row, seed, flags) for seed in options.seeds or row.seeds]
            print_scores(row, runs)
            results += runs
            if options.ship:
                ship(row, runs[0]["run"])
    if plot:
        from benchmarks.strength.plot import plot_errors

        plot_errors(results, plot)


def read_options(arguments: list[str]) -> argparse.Namespace:
    rows = {row.name: row for row in ROWS}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(rows)}")
    parser.add_argument("--folder", type=Path, default=Path("runs/strength"))
    parser.add_argument("--seeds", type=int, nargs="+")
    parser.add_argument("--seconds", type=float, help="in place of each row's own")
    parser.add_argument("--plot", type=Path, help="an SVG file, for the Connect4 rows")
    parser.add_argument("--ship", action="store_true", help="put the networks in the package")
    options = parser.parse_args(arguments)
    if unknown := {*options.rows} - rows.keys():
        parser.error(f"there is no row {unknown.pop()}")
    options.rows = [rows[name] for name in options.rows or rows]
    if options.seconds:
        options.rows = [dataclasses.replace(row, seconds=options.seconds) for row in options.rows]
    return options


def result_of(row: Row, seed: int, flags: list[str]) -> dict[str, Any]:
    folder = trained(row, seed, flags)
    if not (path := folder / "scores.json").exists():
        path.write_text(json.dumps({own.title: own.score(folder) for own in row.measures}))
    scores = json.loads(path.read_text())
    return {"game": row.game, "seconds": row.seconds, "run": folder, "scores": scores}


def trained(row: Row, seed: int, flags: list[str]) -> Path:
    folder = Path(re.sub(r"[^\w.]+", "-", " ".join([row.name, f"seed{seed}", *flags])))
    if not (mark := folder / "finished").exists():
        shutil.rmtree(folder, ignore_errors=True)  # one that was cut short would be resumed
        own = ["--game", row.game, "--seed", str(seed), "--checkpoint_dir", str(folder)]
        run("train", *own, *row.flags, *flags, "--max_time", f"{row.seconds:g}")
        mark.touch()
    return folder


def print_scores(row: Row, runs: list[dict[str, Any]]) -> None:
    for measure in row.measures:
        scores = [result["scores"][measure.title] for result in runs]
        mean, *each = map(measure.form.format, [statistics.fmean(scores), *scores])
        print_row([row.game, f"{row.seconds:,g}", measure.title, mean, ", ".join(each)])


def ship(row: Row, folder: Path) -> None:
    """`convert` leaves out the optimiser's state."""
    run("convert", "--checkpoint", folder, "--out", name := f"{row.game}.pt.gz")
    packed = gzip.compress(
        gzip.decompress(Path(name).read_bytes()), mtime=0
    )  # as tightly as it can
    (PRETRAINED_FOLDER / name).write_bytes(packed)
    Path(name).unlink()


if __name__ == "__main__":
    main()
