"""Prints the speed of each kernel, as a share of the core's measured peak.

python -m benchmarks.kernels [--kernels avx2]
"""

import argparse
import statistics
from collections.abc import Callable, Iterator
from typing import NamedTuple

from benchmarks.common import ROUNDS, print_header, print_row
from pypolygames import _core
from pypolygames.training import speed

SECONDS = 0.03  # for each side, in each round
SHAPES = (("Connect4", 32), ("Hex9", 64))


class Kernel(NamedTuple):
    name: str
    shape: str
    arithmetic: str  # whose peak it is held against
    operations: float  # that one call really makes; a multiply-add is two
    run: Callable[[], float]  # returns how many calls it made


def inference_kernels(kernels: str) -> Iterator[Kernel]:
    for game, channels in SHAPES:
        encoder = _core.load_game(game).encoders[0]
        shape = f"{game}, {channels} channels"
        for loop in _core.kernel_loops(kernels, encoder.width, encoder.height, channels):
            yield Kernel(loop.name, shape, loop.arithmetic, loop.operations, loop.run)


def print_share(kernel: Kernel, peak: _core.KernelLoop) -> None:
    """The two take turns, so that a busy moment of the machine slows both."""
    rounds = [
        (speed.rate(kernel.run, SECONDS), speed.rate(peak.run, SECONDS) * peak.operations)
        for _ in range(ROUNDS)
    ]
    calls, most = map(statistics.median, zip(*rounds, strict=True))
    share = statistics.median(own * kernel.operations / limit for own, limit in rounds)
    rates = f"{calls * kernel.operations / 1e9:.0f}", f"{most / 1e9:.0f}", f"{share:.0%}"
    print_row([kernel.name, kernel.shape, kernel.arithmetic, f"{1e6 / calls:.2f}", *rates])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    supported = _core.supported_kernels()
    parser.add_argument("--kernels", choices=supported, default=supported[0])
    kernels = parser.parse_args().kernels
    peaks = {loop.arithmetic: loop for loop in _core.peak_loops(kernels)}
    print(f"\n{kernels} kernels\n")
    print_header(["kernel", "size", "arithmetic", "microseconds", "GOP/s", "peak", "share"])
    for kernel in inference_kernels(kernels):
        print_share(kernel, peaks[kernel.arithmetic])


if __name__ == "__main__":
    main()
