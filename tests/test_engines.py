import random
import shlex
import sys
from pathlib import Path

import psutil
import pytest

from pypolygames import _core
from pypolygames.games.uci_variants import UCI_VARIANTS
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
        ("Go5", "gnugo --mode gtp --chinese-rules --level 1 --capture-all-dead"),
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


def test_a_gtp_engine_is_told_of_a_swap(cli):
    Path("openings").write_text("b2 swap\n")
    assert match(cli, "Hex3pie", mock("gtp", "none"), "--openings=openings")["forfeits"] == []


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("die", "died"),
        ("illegal", "played the illegal move 'z9'"),
        ("refuse", "refused `boardsize 3`"),
        ("babble", "sent a line with no end"),
        ("hang", "did not answer within 0.5 s"),
    ],
)
def test_an_engine_that_misbehaves_forfeits(cli, fault, reason):
    flags = ["--opening_plies=0", *["--engine_timeout=0.5"] * (fault == "hang")]
    result = match(cli, "Hex3pie", engine := mock("gtp", fault), *flags)
    (forfeit,) = result["forfeits"]
    assert result["wins"] == forfeit["games"] == 4 and forfeit["reason"].startswith(reason)
    table = cli(
        "tournament", "--game=Hex3pie", "mcts:20", engine, "--num_game_eval=4", "--out=.", *flags
    )
    assert "forfeited 4 games" in table and "forfeited 4 games" in Path("report.html").read_text()


def test_resigning_loses_but_is_no_forfeit(cli):
    result = match(cli, "Hex3pie", mock("gtp", "resign"), "--opening_plies=0")
    assert result["wins"] == 4 and result["forfeits"] == []
