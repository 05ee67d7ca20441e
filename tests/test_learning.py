"""Training must give good play. The runs are deterministic, so no test depends on the clock."""

import functools
import itertools

import numpy as np
import pytest

import pypolygames
from tests.helpers import ROOT


@functools.cache
def minimax(moves):
    """For the side to move, in TicTacToe."""
    state = after(moves)
    if state.is_over:
        return state.returns[len(moves) % 2]
    return max(-minimax(canonical(moves, move)) for move in state.legal_moves())


def canonical(moves, move):
    """One order for each set of stones, so that transpositions are solved once."""
    played = [*moves, move]
    played[0::2], played[1::2] = sorted(played[0::2]), sorted(played[1::2])
    return tuple(played)


def after(moves):
    state = pypolygames.load_game("TicTacToe").new_state()
    for move in moves:
        if not state.is_over:  # reordered, a won game may end sooner
            state.play(move)
    return state


@functools.cache
def open_positions():
    positions, layer = [], {()}
    while layer := {moves for moves in layer if not after(moves).is_over}:
        positions += sorted(layer)
        layer = {canonical(moves, move) for moves in layer for move in after(moves).legal_moves()}
    return positions


def error_rate(checkpoint, num_rollouts):
    agent = pypolygames.load_agent(checkpoint)
    errors = 0
    for moves in open_positions():
        choice = agent.analyze(after(moves), num_rollouts).move
        errors += -minimax(canonical(moves, choice)) < minimax(moves)
    return errors / len(open_positions())


def test_tic_tac_toe_is_learnt_to_the_standard_of_minimax(trained):
    assert len(open_positions()) == 4520
    assert error_rate(trained / "checkpoint_0.pt.gz", 0) > 0.2
    assert error_rate(trained, 0) < 0.02
    assert error_rate(trained, 100) == 0


def test_values_are_for_the_side_to_move(trained):
    agent = pypolygames.load_agent(trained)
    for value in -1, 0, 1:
        alike = [moves for moves in open_positions() if minimax(moves) == value]
        for mover in 0, 1:
            guesses = [agent.analyze(after(m), 0).value for m in alike if len(m) % 2 == mover]
            assert sum(guesses) / len(guesses) == pytest.approx(value, abs=0.4)


@functools.cache
def race_values():
    """By value iteration. Places and returns are both counted from the mover."""
    values = dict.fromkeys(itertools.product(range(5), repeat=3), np.zeros(3))

    def going_on(own, others, *, again):
        if own >= 5:
            return np.array([1, -0.5, -0.5])
        return values[own, *others] if again else np.roll(values[*others, own], 1)

    for _ in range(30):
        for own, *others in values:
            hit, miss = going_on(own + 2, others, again=True), going_on(own, others, again=False)
            options = [0.75 * hit + 0.25 * miss, going_on(own + 1, others, again=False)]
            values[own, *others] = max(options, key=lambda returns: returns[0])
    return values


def test_three_players_learn_a_race_with_dice_and_repeated_turns(cli):
    dice_race = ROOT / "tests/cpp/dice_race.cc"
    flags = ["--deterministic", "--num_epoch=3", "--epoch_len=100", "--eval_share=0"]
    cli("train", "--game", dice_race, "--devices=cpu", "--checkpoint_dir=run", *flags)
    agent = pypolygames.load_agent("run")

    def analysis(moves):
        state = agent.game.new_state()
        for move in moves.split():
            state.play(move)
        return agent.analyze(state, 0)

    assert analysis("").move == "risk"
    for moves, places in [
        ("", (0, 0, 0)),
        ("risk hit", (2, 0, 0)),
        ("risk hit risk miss", (0, 0, 2)),
        ("risk miss risk hit risk hit", (4, 0, 0)),
        ("risk hit risk hit risk miss risk miss", (0, 4, 0)),
    ]:
        assert analysis(moves).value == pytest.approx(race_values()[places][0], abs=0.2)

    (match,) = cli.json("eval", "--checkpoint=run", "--opponent=random", "--num_rollouts_eval=0")
    assert len(match["by_seat"]) == 3 and match["wins"] > 55  # a third would be par


@pytest.mark.deep
@pytest.mark.parametrize("flags", [["--search=puct"], ["--evaluator=channel"]])
def test_the_other_search_and_evaluator_learn_too(cli, flags):
    limits = ["--deterministic", "--num_epoch=2", "--epoch_len=100", "--eval_share=0"]
    cli("train", "--game=TicTacToe", "--devices=cpu", "--checkpoint_dir=run", *limits, *flags)
    assert error_rate("run", 0) < 0.1
