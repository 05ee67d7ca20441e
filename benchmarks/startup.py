"""Times a new run from the start of its process to the end of its first training step.

python -m benchmarks.startup [GAME...]
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import ROUNDS, print_header, print_row


def import_seconds() -> float:
    start = time.monotonic()
    subprocess.run([sys.executable, "-c", "import torch"], check=True)
    return time.monotonic() - start


def first_step_seconds(game: str) -> float:
    """An epoch of one step writes its metrics as soon as that is taken."""
    with tempfile.TemporaryDirectory() as folder:
        flags = [f"--game={game}", "--num_epoch=1", "--epoch_len=1", f"--checkpoint_dir={folder}"]
        metrics, start = Path(folder, "metrics.jsonl"), time.monotonic()
        command = [sys.executable, "-m", "pypolygames", "train", *flags]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as run:
            while not (metrics.exists() and metrics.stat().st_size):
                if run.poll():
                    sys.exit(f"{' '.join(command)} failed")
                time.sleep(0.005)
            return time.monotonic() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("games", nargs="*", default=["Connect4", "Hex9", "Go9"])
    print_header(["game", "seconds to the first step", "`import torch`", "ratio"])
    for game in parser.parse_args().games:
        rounds = [(first_step_seconds(game), import_seconds()) for _ in range(ROUNDS)]
        ours, torch = map(statistics.median, zip(*rounds, strict=True))
        print_row([game, f"{ours:.2f}", f"{torch:.2f}", f"{ours / torch:.2f}x"])


if __name__ == "__main__":
    main()
