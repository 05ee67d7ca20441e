import copy
import random

import pytest

from pypolygames import load_game


def test_a_game_from_start_to_end():
    state = load_game("TicTacToe").new_state()
    assert (state.player, state.is_over, state.returns) == (0, False, [0, 0])
    for move in ["A1", "a2", "b1", "b2", "c1"]:
        state.play(move)
    assert (state.player, state.is_over, state.returns) == (None, True, [1, -1])
    assert state.legal_moves() == []
    with pytest.raises(ValueError, match="the game is over"):
        state.play("c3")


@pytest.mark.parametrize("move", ["d4", "z9", "", "é\0" * 500])
def test_an_illegal_move_changes_nothing(move):
    state = load_game("Hex7").new_state()
    state.play("d4")
    with pytest.raises(ValueError, match="not a legal move"):
        state.play(move)
    assert (state.player, len(state.legal_moves())) == (1, 48)


@pytest.mark.parametrize("duplicate", [lambda state: state.copy(), copy.copy, copy.deepcopy])
def test_copies_are_independent(duplicate):
    state = load_game("Hex7").new_state()
    duplicate(state).play("d4")
    assert "d4" in state.legal_moves()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Conect4", "nearest names are Connect4"),
        ("Hex20", "size must be from 2 to 19"),
        ("Hex99999999999999999999", "size must be from 2 to 19"),
        ("Othello7", "must be even"),
        ("MNKGame_3_3_4", "from 1 to 3"),
        ("Hex" + "1" * 100_000, "unknown game"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_names_are_refused(name, message):
    with pytest.raises(ValueError, match=message):
        load_game(name)


def test_chance_is_drawn_by_its_odds_and_a_seed_repeats_it():
    state = load_game("Minesweeper_4_4_4").new_state()
    with pytest.raises(ValueError, match="chance is not to move"):
        state.play_chance()
    state.play("a1")
    first, again = (
        [state.copy().play_chance(rng) for _ in range(2000)] for rng in map(random.Random, [1, 1])
    )
    assert first == again
    # No mine among the corner's three neighbours: C(12, 4) of the C(15, 4) layouts.
    assert first.count("a1=0") / 2000 == pytest.approx(495 / 1365, abs=0.03)
    assert state.play_chance().startswith("a1=") and "a1=0" not in state.legal_moves()


def test_unknown_options_are_refused():
    with pytest.raises(ValueError, match="unknown option 'komi'; this game has none"):
        load_game("Hex7", {"komi": 1})
