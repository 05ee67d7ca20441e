"""What the benchmarks share."""

import json
import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from pypolygames.checkpoint.folder import RunFolder

ROOT = Path(__file__).parent.parent.resolve()
ROUNDS = 9

Measure = Callable[[], float]


def reference_path(name: str) -> Path:
    if not (folder := os.environ.get("POLYGAMES_REFERENCE")):
        sys.exit("POLYGAMES_REFERENCE must name the folder of reference data")
    return Path(folder) / name


def run(*arguments: object, stdin: str | None = None) -> list[Any]:
    """Runs a command as a user would, in a process of its own. Returns its lines of JSON."""
    command = [sys.executable, "-m", "pypolygames", *map(str, arguments), "--json"]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return [json.loads(line) for line in done.stdout.splitlines()]


def match_score(budget: int | str, opponent: str, games: int, checkpoint: Path | str) -> float:
    players = ["--checkpoint", f"{checkpoint}@{budget}", "--opponent", opponent]
    (match,) = run("eval", *players, "--num_game_eval", games)
    if match["forfeits"]:
        raise SystemExit(f"games were forfeited: {match['forfeits']}")
    return statistics.fmean([1, 0.5, 0], [match[name] for name in ("wins", "draws", "losses")])


def read_metrics(folder: Path) -> list[dict[str, float]]:
    return [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]


def checkpoint_at(path: Path, share: float) -> tuple[Path, float]:
    """The checkpoint nearest to that share of a run's time, and its own share."""
    folder, metrics = RunFolder(path), read_metrics(path)
    shares = {int(line["epoch"]): line["seconds"] / metrics[-1]["seconds"] for line in metrics}
    epoch = min(folder.epochs(), key=lambda epoch: abs(shares.get(epoch, 0) - share))
    return folder.checkpoint(epoch), shares.get(epoch, 0)


def elo_of(match: dict[str, Any]) -> str:
    return "{elo:+.0f} ({elo_low:+.0f} to {elo_high:+.0f})".format(**match)


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(cells: Sequence[str]) -> None:
    print_row(cells)
    print_row(["---"] * len(cells))


def compare(title: str, ours: Measure, rival: str, theirs: Measure) -> None:
    """The two take turns, so that a busy moment of the machine slows both."""
    rounds = [(ours(), theirs()) for _ in range(ROUNDS)]
    own, other = (f"{statistics.median(rates):,.0f}" for rates in zip(*rounds, strict=True))
    print_row([title, own, rival, other, f"{statistics.median(a / b for a, b in rounds):.2f}x"])
