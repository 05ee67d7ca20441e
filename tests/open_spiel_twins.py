"""Plays examples beside OpenSpiel's games. `python -m tests.open_spiel_twins` plays 200 of each."""

import random
import re

import pyspiel

import pypolygames
from pypolygames import _core
from pypolygames.games.loading import adapter_of
from tests.helpers import ROOT

POINTS = "a1 d1 g1 b2 d2 f2 c3 d3 e3 a4 b4 c4 e4 f4 g4 c5 d5 e5 b6 d6 f6 a7 d7 g7".split()  # noqa: SIM905


def example(name):
    return pypolygames.load_game(ROOT / f"examples/{name}.py")


def by_names(game, twin, rng, translate):
    """Whether the game was won. Each has its own limit on the length."""
    ours, theirs = game.new_state(), pyspiel.load_game(twin).new_initial_state()
    while not (ours.is_over or theirs.is_terminal()):
        actions = {translate(theirs.action_to_string(a)): a for a in theirs.legal_actions()}
        moves = {move.removeprefix("take-"): move for move in ours.legal_moves()}
        assert moves.keys() == actions.keys(), ours
        assert ours.player == theirs.current_player(), ours
        ours.play(moves[move := rng.choice(sorted(actions))])
        theirs.apply_action(actions[move])
    assert ours.returns == theirs.returns(), ours
    return any(ours.returns)


def quoridor(rng):
    def translate(name):
        return re.sub(r"(\d)([hv])", r"\1+-\2", name)

    return by_names(example("quoridor"), "quoridor", rng, translate)


def morris(rng):
    def translate(name):
        return "-".join(POINTS[int(number)] for number in re.findall(r"\d+", name))

    return by_names(example("morris"), "nine_mens_morris", rng, translate)


def draughts(rng):
    """OpenSpiel counts its rows from the other end, and draws a quiet game sooner."""
    ours, theirs = (
        example("draughts").new_state(),
        pyspiel.load_game("checkers").new_initial_state(),
    )

    def translate(name):
        return f"{name[0]}{9 - int(name[1])}-{name[2]}{9 - int(name[3])}"

    while not theirs.is_terminal():
        actions = {translate(theirs.action_to_string(a)): a for a in theirs.legal_actions()}
        assert (set(ours.legal_moves()), ours.player) == (
            actions.keys(),
            theirs.current_player(),
        ), ours
        ours.play(move := rng.choice(sorted(actions)))
        theirs.apply_action(actions[move])
    assert ours.returns == theirs.returns() or not any(theirs.returns()), ours
    return any(theirs.returns())


def backgammon(rng):
    """OpenSpiel moves two checkers at once, so it compares the positions that can be reached."""
    referee = adapter_of(example("backgammon")._core).referee
    ours, theirs = referee.start(), pyspiel.load_game("backgammon").new_initial_state()

    def own_board(position):
        rules = position.rules
        return (*(stack.count(p) for p in (0, 1) for stack in rules.points), *rules.bar)

    def their_board(state):
        bar = re.search(r"Bar:(.*)", str(state))[1]
        return (*(state.board(p, i) for p in (0, 1) for i in range(24)), *map(bar.count, "xo"))

    def reached(position, moves):
        if not moves or position.mover < 0:
            return {own_board(position): position}
        following = (referee.after(position, move) for move in position.options)
        return {board: end for own in following for board, end in reached(own, moves - 1).items()}

    while not theirs.is_terminal():
        if theirs.is_chance_node():
            is_first, (actions, odds) = (
                not theirs.history(),
                zip(*theirs.chance_outcomes(), strict=True),
            )
            theirs.apply_action(rng.choices(actions, odds)[0])
            dice = sorted(map(int, re.search(r"Dice: *(\d)u?(\d)", str(theirs)).groups()))
            assert ours.mover == _core.CHANCE
            ours = referee.after(
                ours, tuple(dice[::-1] if is_first and theirs.current_player() == 0 else dice)
            )
        actions = {their_board(theirs.child(a)): a for a in theirs.legal_actions()}
        if (
            ours.mover == _core.CHANCE
        ):  # OpenSpiel passes the second half of a double that is blocked
            ends = {own_board(ours): ours}
        else:
            assert ours.mover == theirs.current_player(), referee.where(ours)
            ends = reached(ours, 2)
        assert ends.keys() == actions.keys(), f"{referee.where(ours)}\n{theirs}"
        board = rng.choice(sorted(ends))
        ours = ends[board]
        theirs.apply_action(actions[board])
    assert list(ours.numbers) == theirs.returns()
    return True


TWINS = quoridor, morris, draughts, backgammon

if __name__ == "__main__":
    for play in TWINS:
        won = sum(play(random.Random(seed)) for seed in range(200))
        print(f"{play.__name__} agrees in 200 games, of which {won} were won", flush=True)
