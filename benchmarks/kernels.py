"""Prints the speed of each kernel, as a share of the core's measured peak.

python -m benchmarks.kernels [--kernels avx2]
"""

import argparse
import statistics

from benchmarks.common import ROUNDS, print_header, print_row
from pypolygames import _core
from pypolygames.training import speed

SECONDS = 0.03  # for each side, in each round
SHAPES = (("Connect4", 32, 128), ("Hex9", 64, 64))  # with the channels, and the batch size


def print_share(kernel: _core.KernelLoop, shape: str, peak: _core.KernelLoop) -> None:
    """The two take turns, so that a busy moment of the machine slows both."""
    rounds = [
        (speed.rate(kernel.run, SECONDS), speed.rate(peak.run, SECONDS) * peak.operations)
        for _ in range(ROUNDS)
    ]
    calls, most = map(statistics.median, zip(*rounds, strict=True))
    share = statistics.median(own * kernel.operations / limit for own, limit in rounds)
    rates = f"{calls * kernel.operations / 1e9:.0f}", f"{most / 1e9:.0f}", f"{share:.0%}"
    print_row([kernel.name, shape, kernel.arithmetic, f"{1e6 / calls:.2f}", *rates])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    supported = _core.supported_kernels()
    parser.add_argument("--kernels", choices=supported, default=supported[0])
    kernels = parser.parse_args().kernels
    peaks = {loop.arithmetic: loop for loop in _core.peak_loops(kernels)}
    print(f"\n{kernels} kernels\n")
    print_header(["kernel", "size", "arithmetic", "microseconds", "GOP/s", "peak", "share"])
    for game, channels, batch in SHAPES:
        encoder = _core.load_game(game).encoders[0]
        for loop in _core.kernel_loops(kernels, encoder.width, encoder.height, channels, batch):
            print_share(loop, f"{game}, {channels} channels", peaks[loop.arithmetic])


if __name__ == "__main__":
    main()
