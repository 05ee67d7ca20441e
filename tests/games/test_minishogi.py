import random

import numpy as np
import pytest

from pypolygames import load_game
from tests.games.helpers import check_perft, drawing, perft_entries, play
from tests.games.shogi_helpers import (
    check_against_pyffish,
    check_reference_positions,
    moves_from,
    returns_after_three_rounds,
)


def test_perft():
    (entry,) = perft_entries("minishogi")
    check_perft(play("Minishogi"), entry)
    assert play("Minishogi", position=entry["start"])._core.hash == play("Minishogi")._core.hash


def test_reference_positions():
    check_reference_positions("Minishogi")


def test_agrees_with_pyffish():
    check_against_pyffish("Minishogi", games=4)


def test_a_captured_piece_goes_to_the_hand_unpromoted():
    assert str(play("Minishogi", "1e1a+", position="k3+s/5/5/5/K3R b 2Pb")) == drawing("""
        Ok  .   .   .   X+r
        .   .   .   .   .
        .   .   .   .   .
        .   .   .   .   .
        Xk  .   .   .   .
        first player's hand: S P P
        second player's hand: B
        check
    """)


def test_promotion_is_a_choice_except_for_a_pawn():
    state = play("Minishogi", position="S4/2P1G/5/5/K3k b -")
    assert moves_from(state, "5a") == ["5a4b", "5a4b+"]
    assert moves_from(state, "3b") == ["3b3a+"]
    assert moves_from(state, "1b") == ["1b1a", "1b1c", "1b2a", "1b2b"]


def test_a_pawn_is_not_dropped_on_the_far_row_or_beside_another_on_its_file():
    drops = moves_from(play("Minishogi", position="4k/5/P4/5/2K2 b P"), "P*")
    assert drops == [f"P*{f}{r}" for f in "1234" for r in "bcde" if f + r != "3e"]
    assert "P*5b" in play("Minishogi", position="4k/5/+P4/5/2K2 b P").legal_moves()


@pytest.mark.parametrize(
    ("position", "is_legal"),
    [
        ("k4/2G2/1G3/5/4K b P", False),
        ("k4/2G2/5/5/4K b P", True),  # the king takes the pawn
        ("kg3/5/1G3/5/4K b P", True),  # the gold does
        ("kg2R/5/1G3/5/4K b P", False),  # the gold is pinned
    ],
)
def test_a_pawn_drop_may_check_but_not_mate(position, is_legal):
    assert ("P*5b" in play("Minishogi", position=position).legal_moves()) == is_legal


def test_a_pawn_may_mate_by_moving():
    assert play("Minishogi", "5c5b", position="k4/2G2/PG3/5/4K b -").returns == [1, -1]


def test_having_no_move_loses_even_out_of_check():
    assert play("Minishogi", "3c3b", position="k4/5/1GG2/5/4K b -").returns == [1, -1]


@pytest.mark.parametrize(
    ("position", "cycle", "returns"),
    [
        ("4k/5/5/5/K4 b -", "5e5d 1a1b 5d5e 1b1a", [-1, 1]),
        ("4k/5/5/5/K4 w -", "1a1b 5e5d 1b1a 5d5e", [-1, 1]),
        ("k4/5/5/1R3/4K b -", "4d5d 5a4a 5d4d 4a5a", [-1, 1]),
        ("4k/5/1r3/5/K4 w -", "4c5c 5e4e 5c4c 4e5e", [1, -1]),
        ("4k/5/r4/5/K4 b -", "5e4e 5c4c 4e5e 4c5c", [1, -1]),
    ],
)
def test_repetition_loses_for_the_first_player_or_for_a_perpetual_check(position, cycle, returns):
    assert returns_after_three_rounds("Minishogi", position, cycle) == returns


def test_one_quiet_move_since_the_first_occurrence_excuses_the_checks():
    quiet, checks = "1a1b 5e5d 1b1a 5d5e ", "4c5c 5e4e 5c4c 4e5e "
    state = play("Minishogi", quiet + 2 * checks, position="4k/5/1r3/5/K4 w -")
    assert state.returns == [-1, 1]


def test_a_game_that_goes_nowhere_is_drawn_at_the_ply_limit():
    rng = random.Random(1)
    state = play("Minishogi", position="4k/5/5/5/K4 b -")
    while not state.is_over:
        move = rng.choice(state.legal_moves())
        after = state.copy()
        after.play(move)
        if not after.returns[0]:
            state = after
    assert len(state._core.moves()) == 256
    assert state.returns == [0, 0]


def test_both_players_see_the_board_from_their_own_side():
    first = play("Minishogi", position="2sgk/4p/1+B3/P4/KG2R b Sbr")._core.planes()
    second = play("Minishogi", position="r2gk/4p/3+b1/P4/KGS2 w sBR")._core.planes()
    (seat,) = np.flatnonzero((first != second).any((0, 1)))
    assert first[..., seat].all() and not second[..., seat].any()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" ", "SFEN is"),
        ("4k/5/5/5/K4 b", "SFEN is"),
        ("4k/5/5/5/K4[P w", "SFEN is"),
        ("4k/5/5/5/K4 x -", "side to move"),
        ("4k/5/5/5/K4 b - one", "move number"),
        ("4k/5/5/K4 b -", "5 ranks"),
        ("4k//5/5/5/K4 b -", "5 ranks"),
        ("4k/5/5/5/K5 b -", "not 5 wide"),
        ("4k/5/5/5/K3 b -", "not 5 wide"),
        ("4k/5/5/5/K4G b -", "not 5 wide"),
        ("4k/5/5/5/KN3 b -", "not a piece"),
        ("4k/5/5/5/K+G3 b -", "not a piece"),
        ("4k/5/5/5/K3+ b -", "not a piece"),
        ("4k/5/5/5/K4 b 2", "not a piece"),
        ("4k/5/5/5/K4 b K", "hand cannot"),
        ("4k/5/5/5/K4 b +P", "hand cannot"),
        ("4k/5/5/5/K+S3 b Ss", "more than two"),
        ("4k/5/5/5/K4 b 9P", "more than two"),
        ("5/5/5/5/K4 b -", "one king"),
        ("4k/5/5/5/K1K2 b -", "one king"),
        ("P3k/5/5/5/K4 b -", "never move"),
        ("4k/P4/P4/5/K4 b -", "two pawns"),
        ("4k/5/5/5/K3R b -", "in check"),
        ("5/5/5/5/Kk3 b -", "in check"),
    ],
)
def test_bad_positions_are_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        play("Minishogi", position=text)


def test_alias():
    assert load_game("MinishogiV2").name == "Minishogi"
