"""Writes what DeepMind's mctx concludes in the searches of tests/cpp/gumbel_test.cc.

pip install mctx && python tests/mctx_reference.py >tests/data/mctx.txt
"""

import functools
import math
from importlib.metadata import version
from unittest import mock

import jax
import jax.numpy as jnp
import mctx

POSITIONS = 997
# Moves in each position, and simulations: with fewer and more than 16 moves, odd numbers of
# candidates, and budgets that end in the middle of a round.
SEARCHES = [(2, 9), (3, 16), (5, 4), (7, 16), (7, 32), (7, 50), (11, 32), (16, 64), (24, 200)]


def gumbel_noise(seed, count):
    """The first draws of games/core/random.h."""

    def mix(x):
        x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9 % 2**64
        x = (x ^ (x >> 27)) * 0x94D049BB133111EB % 2**64
        return x ^ (x >> 31)

    draws = (mix((mix(seed) + 0x9E3779B97F4A7C15 * (i + 1)) % 2**64) for i in range(count))
    return [-math.log(-math.log(((draw >> 12) + 0.5) / 2**52)) for draw in draws]


def search(moves, simulations, seed):
    """The visits and the policy target."""
    logits = jnp.array(
        [[2 * math.sin((p + 1) * (a + 1)) for a in range(moves)] for p in range(POSITIONS)]
    )
    values = jnp.array([0.8 * math.cos(p * p) for p in range(POSITIONS)])

    def play(params, key, action, position):
        position = (31 * position + action + 1) % POSITIONS
        reward, discount = jnp.zeros(1), -jnp.ones(1)  # the players alternate
        outputs = mctx.RecurrentFnOutput(
            reward=reward, discount=discount, prior_logits=logits[position], value=values[position]
        )
        return outputs, position

    start = jnp.array([0])
    root = mctx.RootFnOutput(prior_logits=logits[start], value=values[start], embedding=start)
    # Its epsilon is our least spread.
    transform = functools.partial(mctx.qtransform_completed_by_mix_value, epsilon=0.1)
    with mock.patch("jax.random.gumbel", return_value=jnp.array([gumbel_noise(seed, moves)])):
        found = mctx.gumbel_muzero_policy(
            (), jax.random.key(0), root, play, simulations, qtransform=transform
        )
    return found.search_tree.children_visits[0, 0].tolist(), found.action_weights[0].tolist()


if __name__ == "__main__":
    print(f"# mctx {version('mctx')}: moves, simulations, seed, then each move's visits and policy")
    for moves, simulations in SEARCHES:
        for seed in range(3):
            visits, policy = search(moves, simulations, seed)
            print(moves, simulations, seed, *map("{} {:.5f}".format, visits, policy))
