"""A player of your own, for any game: it takes a win, and avoids a move that allows one.

pypolygames eval --game=Connect4 --checkpoint=py:examples/greedy.py:greedy --opponent=random
"""

import random


def greedy(state):
    moves = state.legal_moves()
    random.shuffle(moves)
    return max(moves, key=lambda move: worst_return(after(state, move), state.player))


def worst_return(state, player):
    """Now, or after one more move."""
    if state.is_over or state.player in (player, None):
        return state.returns[player]
    return min(0, *(after(state, reply).returns[player] for reply in state.legal_moves()))


def after(state, move):
    following = state.copy()
    following.play(move)
    return following
