import random
import shlex
import sys
from pathlib import Path

import psutil
import pytest

from pypolygames import _core
from pypolygames.notation.stones import set_up, stones_of
from pypolygames.notation.uci_variants import UCI_VARIANTS
from tests.helpers import find_program, read_lines


def mock(protocol, argument):
    script = Path(__file__).with_name("mock_engine.py")
    return f"{protocol}:{shlex.join([sys.executable, str(script), argument])}"


def match(cli, game, engine, *flags, games=4):
    players = ["--checkpoint=mcts:20", "--opponent", engine, f"--num_game_eval={games}"]
    (result,) = cli.json("eval", "--game", game, *players, "--out=.", *flags)
    assert result["games"] == games
    assert not [p for p in psutil.Process().children() if "mock_engine" in " ".join(p.cmdline())]
    return result


@pytest.mark.parametrize(
    ("game", "command"),
    [
        ("Othello8", "gtp-rhino"),
        ("Go5", "gnugo --mode gtp --level 1"),
    ],
)
def test_real_engines_beat_a_weak_player_without_a_forfeit(cli, game, command):
    find_program(command.split()[0])
    result = match(cli, game, f"gtp:{command}")
    assert result["forfeits"] == [] and result["losses"] >= 3


def test_a_uci_engine_plays_whole_games(cli):
    assert match(cli, "Chess", mock("uci", "uci"), games=2)["forfeits"] == []
    assert all(len(game["moves"]) > 10 for game in read_lines("games.jsonl"))


@pytest.mark.parametrize("game", ["Minishogi", "KyotoShogi", "Breakthrough"])
def test_fairy_stockfish_beats_a_weak_player_without_a_forfeit(cli, game):
    find_program("fairy-stockfish")
    result = match(cli, game, "uci:fairy-stockfish option.hash=1 'option.Skill Level=20'@3000")
    assert result["forfeits"] == [] and result["losses"] >= 3


@pytest.mark.parametrize("name", UCI_VARIANTS)
def test_each_variant_has_the_moves_that_fairy_stockfish_gives_it(name):
    pyffish, rng = pytest.importorskip("pyffish"), random.Random(0)
    variant, state = UCI_VARIANTS[name], _core.State(_core.load_game(name))
    fen = pyffish.start_fen(variant.name)
    for _ in range(60):
        if state.legal_moves() in ([], ["pass"]):
            break
        moves = variant.legal_moves(state, [])
        for move in moves.keys() ^ pyffish.legal_moves(variant.name, fen, []):
            # It lists a pawn drop that mates, and counts that as a loss.
            assert move.startswith("P@") and not pyffish.legal_moves(variant.name, fen, [move])
        fen = pyffish.get_fen(variant.name, fen, [move := rng.choice(sorted(moves))])
        for ply in moves[move]:
            state.play(ply)
    assert len(state.moves()) > 15


@pytest.mark.parametrize(
    ("game", "opening"),
    [
        ("Amazons", "d1"),
        ("Amazons", "d1 d5 d6 a7 b7"),
        ("Othello8", "d3 c3 b3 b2 f5 a3 a1 c1 pass"),
    ],
)
def test_a_uci_engine_is_told_of_passes_and_of_moves_that_have_begun(cli, game, opening):
    Path("openings").write_text(opening)
    result = match(cli, game, mock("uci", "uci"), "--openings=openings", games=2)
    assert result["forfeits"] == []


def test_a_uci_engines_options_are_set_and_tell_players_apart(cli):
    Path("openings").write_text("b2b3")
    for order in "first", "last":
        engine = f"{mock('uci', 'uci')} 'option.Move Order={order}'"
        match(cli, "Breakthrough", engine, "--openings=openings", games=1)
    assert [game["moves"][1] for game in read_lines("games.jsonl")] == ["a7a6", "h7h6"]


@pytest.mark.parametrize(
    ("game", "words", "reason"),
    [
        ("Hex3", "", "UCI is for Amazons, "),
        ("Minishogi", "", "no UCI_Variant called minishogi"),
        ("Chess", "option.Depth=3", "no option called 'Depth'"),
    ],
)
def test_what_a_uci_engine_lacks_is_named(cli, game, words, reason):
    engine = f"{mock('uci', 'uci')} {words}"
    assert reason in cli.refusal("eval", "--game", game, "--pure_mcts", "--opponent", engine)


@pytest.mark.parametrize(("kind", "told"), [("none", "swap-sides"), ("pieces", "swap-pieces")])
def test_a_gtp_engine_is_told_of_a_swap_in_the_way_that_it_knows(cli, kind, told):
    Path("openings").write_text("c1 swap\n")
    assert match(cli, "Hex3pie", mock("gtp", kind), "--openings=openings")["forfeits"] == []
    assert f"play white {told}" in Path("told").read_text()


def test_a_gtp_engine_is_told_the_rules_the_stones_and_a_short_time(cli):
    Path("openings").write_text("...../...../..X../...../O.... O")
    match(cli, "Go5", mock("gtp", "resign,") + "@0.1s", "--openings=openings", games=1)
    told = Path("told").read_text()
    assert "kgs-rules chinese\n" in told and "time_settings 0 1 10\n" in told
    assert "play black c3\nplay white a1\n" in told


def test_a_move_that_only_superko_forbids_is_asked_for_again(cli):
    game = _core.load_game("Go3")
    opening, repeat = superko_position(game)
    Path("openings").write_text(" ".join(opening))
    result = match(cli, "Go3", mock("gtp", f"{repeat},pass"), "--openings=openings", games=1)
    assert result["forfeits"] == [] and "undo\nrestricted_genmove white" in Path("told").read_text()
    assert read_lines("games.jsonl")[0]["moves"][len(opening)] == "pass"


def superko_position(game):
    """Moves after which White may not repeat a board that is older than the last but one."""
    rng = random.Random(0)
    while True:
        state, boards = _core.State(game), []
        while state.player >= 0:
            boards.append(stones_of(state))
            fresh = set_up(game, boards[-1], state.player)
            for move in {*fresh.legal_moves()} - {*state.legal_moves()} if state.player else ():
                (after := fresh.copy()).play(move)
                if stones_of(after) != boards[-2]:
                    return state.moves(), move
            state.play(rng.choice(state.legal_moves()))


FAULTS = {
    "die": "died",
    "illegal": "played the illegal move 'z9'",
    "babble": "sent a line with no end",
    "hang": "did not answer within 2 s",
}


@pytest.mark.parametrize(("fault", "reason"), FAULTS.items())
def test_an_engine_that_misbehaves_forfeits_and_its_opening_does_not_count(cli, fault, reason):
    Path("openings").write_text("start\nb2 b1 a1 c3\n")  # the fault shows in the first alone
    flags = ["--game=Hex3", "--openings=openings", "--num_game_eval=4", "--num_threads=1"]
    flags += ["--out=.", *["--engine_timeout=2"] * (fault == "hang")]
    engine = mock("gtp", f"late-{fault}")
    (result,) = cli.json("eval", "--checkpoint=mcts:20", "--opponent", engine, *flags)
    (forfeit,) = result["forfeits"]
    assert forfeit["games"] == 1 and forfeit["reason"].startswith(reason)
    assert result["games"] == result["wins"] + result["losses"] == 2
    assert [sum(seat.values()) for seat in result["by_seat"]] == [1, 1]
    table = cli("tournament", "mcts:20", engine, *flags)
    assert "forfeited 1 game" in table and "forfeited 1 game" in Path("report.html").read_text()


@pytest.mark.parametrize(
    ("fault", "reason"), [("die", "died"), ("illegal", "illegal move"), ("refuse", "`boardsize 3`")]
)
def test_an_engine_that_never_moves_is_an_error_and_no_result(cli, fault, reason):
    assert not cli("eval", "--game=Hex3", "--pure_mcts", "--opponent", mock("gtp", fault), status=2)
    assert "never made a legal move" in cli.err and reason in cli.err


def test_so_is_one_that_forfeits_many_games(cli):
    flags = ["--opponent", mock("gtp", "a1,a1,a1"), "--num_game_eval=2", "--num_threads=1"]
    Path("openings").write_text("e5 e4")
    cli("eval", "--game=Hex9", "--checkpoint=mcts:2", "--openings=openings", *flags, status=2)
    assert "2 of 2 games were forfeited" in cli.err
    flags = ["--opponent", mock("gtp", "late-die"), "--opening_plies=0", "--num_game_eval=40"]
    assert not cli("eval", "--game=Hex3", "--checkpoint=mcts:20", *flags, status=2)
    assert "20 of 40 games were forfeited" in cli.err and "died" in cli.err


def test_gnu_go_beats_random_moves_with_no_flag_about_dead_stones(cli):
    find_program("gnugo")
    engine = ["--opponent", "gtp:gnugo --mode gtp --level 1", "--num_game_eval=20"]
    (result,) = cli.json("eval", "--game=Go7", "--checkpoint=random", *engine)
    assert result["losses"] == 20


def test_an_engine_that_leaves_dead_stones_is_scored_without_them(cli):
    # White has all but one stone's area, and yet no territory while that stone stands.
    Path("openings").write_text("X..O.../...O.../...O.../OOOOOOO/......./.OO.OO./....... X")
    Path("passer.py").write_text("def passing(state):\n    return 'pass'\n")
    players = ["--checkpoint=py:passer.py:passing", "--opponent", mock("gtp", "pass,")]
    flags = ["--game=Go7", "--game_options=komi=-44.5", "--openings=openings", "--out=."]
    (result,) = cli.json("eval", *players, *flags, "--num_game_eval=1")
    assert result["losses"] == 1 and "RE[W+4.5]" in Path("games.sgf").read_text()


@pytest.mark.parametrize(
    ("game", "position"),
    [("Minishogi", "r1sgk/4p/5/P4/KGS1R w Bb 1"), ("KyotoShogi", "p1kst/5/5/5/T1KGP w Sg 1")],
)
def test_fairy_stockfish_is_given_a_set_up_position(cli, game, position):
    find_program("fairy-stockfish")
    Path("openings").write_text(position)
    assert match(cli, game, "uci:fairy-stockfish@300", "--openings=openings")["forfeits"] == []


def test_resigning_loses_but_is_no_forfeit(cli):
    result = match(cli, "Hex3pie", mock("gtp", "resign"), "--opening_plies=0")
    assert result["wins"] == 4 and result["forfeits"] == []
