"""The division of cores, on simulated machines."""

import random
import statistics

import pytest

from pypolygames.training.control.core_division import CoreDivision, WaitTotals


class Machine:
    """A step scales by Amdahl's law, and each further thread adds a little to it."""

    def __init__(self, cores, step, playing, serial=0.05, fixed_search=False):
        self.cores, self.step, self.playing, self.serial = cores, step, playing, serial
        self.fixed_search, self.surplus = fixed_search, 1.0
        self.threads = max(1, cores // 2)
        self.usage, self.rng = WaitTotals(0, 0, 0, 0), random.Random(0)
        self.division = CoreDivision(
            cores, self.threads, lambda: self.usage, lambda: self.surplus, self.use_threads
        )

    def use_threads(self, threads):
        assert 1 <= threads < self.cores
        self.threads = threads

    def step_seconds(self, threads):
        return self.step * (self.serial + (1 - self.serial) / threads + 0.005 * (threads - 1))

    def speed(self, threads):
        """In steps a second, at the usual search."""
        step = self.step_seconds(threads)
        return min(1 / step, self.cores / (threads * step + self.playing))

    def run(self, seconds):
        """The mean speed of the second half, as a share of the best that any division has."""
        speeds = []
        for _ in range(seconds):
            step = self.step_seconds(self.threads) * self.rng.uniform(0.95, 1.05)
            spare = self.cores - self.threads
            if not self.fixed_search:
                self.surplus = min(max(spare * step / self.playing, 0.5), 25)
            playing = self.playing * self.surplus
            steps = min(1 / step, self.cores / (self.threads * step + playing))
            second = steps, 1, 1 - steps * step, max(0, 1 - steps * playing / max(spare, 1))
            self.usage = WaitTotals(*map(sum, zip(self.usage, second, strict=True)))
            self.division.poll()
            speeds.append(self.speed(self.threads))
        best = max(map(self.speed, range(1, max(self.cores, 2))))
        return statistics.fmean(speeds[seconds // 2 :]) / best


@pytest.mark.parametrize("fixed_search", [False, True])
@pytest.mark.parametrize("cores", [1, 2, 4, 8, 16, 64])
@pytest.mark.parametrize("playing", [0.01, 0.1, 0.3, 3])
def test_it_finds_nearly_the_fastest_division(cores, playing, fixed_search):
    assert Machine(cores, 0.1, playing, fixed_search=fixed_search).run(100) > 0.9


def test_the_learner_gets_most_cores_only_if_it_needs_and_can_use_them():
    slow, serial, fast = Machine(16, 1, 0.1), Machine(16, 1, 0.1, serial=1), Machine(16, 0.01, 1)
    for machine in slow, serial, fast:
        machine.run(40)
    assert slow.threads >= 8 and serial.threads == fast.threads == 1


def test_it_follows_a_change_of_speeds():
    machine = Machine(16, 0.01, 1)
    machine.run(100)
    machine.step = 3
    assert machine.run(200) > 0.9 and machine.threads > 4
