"""The division of cores, on machines that are simulated tick by tick."""

import functools
import random
import statistics

import pytest

from pypolygames.training.control.core_division import CoreDivision, WaitTotals

SLACK = 4  # of the throttle, in steps


@functools.cache
def one_second(cores, threads, step, playing):
    """Steps, and the waiting of each side. A step needs `playing` core-seconds of games.

    The learner steps whenever it has those. Actors fill the other cores, until they lead too far.
    """
    ticks, tick = 4000, max(step, playing / cores) / 20
    lead = steps = learner_waited = actors_waited = busy = 0
    for _ in range(ticks):
        if busy <= 0 and lead >= 1:
            lead, steps, busy = lead - 1, steps + 1, busy + step
        learner_waited += busy <= 0
        actors_waited += lead >= SLACK
        lead += (lead < SLACK) * (cores - threads * (busy > 0)) * tick / playing
        busy -= tick * (busy > 0)
    return steps / (ticks * tick), learner_waited / ticks, actors_waited / ticks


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

    def second(self, threads, slowness=1, surplus=1):
        step = self.step * (self.serial + (1 - self.serial) / threads + 0.005 * (threads - 1))
        return one_second(self.cores, threads, step * slowness, self.playing * surplus)

    def run(self, seconds):
        """The mean speed of the second half, as a share of the best that any division has."""
        speeds = []
        for _ in range(seconds):
            slowness = self.rng.choice([0.95, 1, 1.05])
            steps, learner_waited, actors_waited = self.second(self.threads, slowness, self.surplus)
            if not self.fixed_search:  # it takes up what the actors would wait
                surplus = self.surplus * (1 + actors_waited - learner_waited)
                self.surplus = min(max(round(surplus, 1), 0.5), 25)
            second = steps, 1, learner_waited, actors_waited
            self.usage = WaitTotals(*map(sum, zip(self.usage, second, strict=True)))
            self.division.poll()
            speeds.append(self.second(self.threads)[0])
        best = max(self.second(threads)[0] for threads in range(1, max(self.cores, 2)))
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
