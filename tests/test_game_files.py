"""SGF, PGN, FEN, EPD, SFEN and transcripts, wherever a game or a position is taken."""

import io
import json
import random
from pathlib import Path

import chess
import chess.pgn
import pytest
from sgfmill import sgf, sgf_moves

import pypolygames
from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.notation import record
from pypolygames.notation.files import GameFile
from pypolygames.notation.stones import set_up, stones_of
from tests.helpers import ROOT, TINY, converse, read_lines, stirred

GO = """(;GM[1]FF[4]CA[{}]SZ[9]KM[0.5]HA[2]PB[本因坊]PW[Jos\\]e]RE[W+R]
C[表 and ソ end in a backslash: 能]
AB[gc][cg]
;W[ee]C[a comment, with ( and ;]
;B[ed](;W[dd];B[];W[fd];W[ec];B[tt]
;AE[gc]AW[aa:bb];B[ia])
(;W[aa]C[a variation]))
"""
PGN = """[Event "One"]
[White "Réti"]
[Black "B"]
[Result "1-0"]

1. e4 {best by test} e5 (1... c5 2. Nf3 (2. c3)) 2. Nf3! $1 Nc6 3. Bb5 a6 ; to the end
4. O-O 1-0

[Event "Two"]
[SetUp "1"]
[FEN "4k3/P7/8/8/8/8/8/4K3 w - - 0 1"]
[Result "*"]

1. a8=Q+ Kd7 *
"""
SAVES = [
    lambda text: text.encode(),
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.encode("utf-16"),
    lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    lambda text: text.replace("\n\n", "\n").encode(),
]


def positions(game, text):
    data = text if isinstance(text, bytes) else text.encode()
    return [state for _, state in GameFile("file", data).positions(_core.load_game(game))]


def last_game(text, like=None):
    return GameFile("file", text if isinstance(text, bytes) else text.encode()).game(like)


def sgfmill_stones(text):
    board, moves = sgf_moves.get_setup_and_moves(sgf.Sgf_game.from_string(text))
    for colour, point in moves:
        point and board.play(*point, colour)
    named = [
        (c, f"{'abcdefghjklmnopqrst'[x]}{y + 1}") for c, (y, x) in board.list_occupied_points()
    ]
    return [{name for own, name in named if own == colour} for colour in "bw"]


@pytest.mark.parametrize(
    "data", [*(save(GO.format("GB2312")) for save in SAVES), GO.format("Shift_JIS").encode("sjis")]
)
def test_sgf_has_set_ups_passes_variations_and_encodings(data):
    found = last_game(data)
    assert stones_of(found.state) == [
        {"c3", "j9"},
        {"e5", "d6", "f6", "e7", "a9", "b9", "a8", "b8"},
    ]
    assert (found.game.name, found.game.options) == ("Go9", {"komi": "0.5"})
    assert (found.players, found.returns, found.state.player) == (["本因坊", "Jos]e"], [-1, 1], 1)


def test_sgf_keeps_a_handicap_games_moves_and_follows_other_ko_rules():
    handicap = "(;SZ[9]HA[2]AB[gc][cg]" + ";W[ee];B[dd]"
    assert last_game(handicap + ")").state.moves() == ["e5", "d6"]
    assert last_game("(;SZ[9]HA[2]AB[gc][cg])").state.player == 1
    ko = "(;SZ[5];B[ba];W[ca];B[ab];W[db];B[bc];W[cc];B[cb];W[bb];B[];W[];B[cb];W[ee];B[];W[];B[])"
    assert stones_of(last_game(ko).state) == sgfmill_stones(ko)


@pytest.mark.parametrize(
    "game", ["Go5", "Hex4pie", "Othello6", "TicTacToe", "OuterOpenGomoku", "Chess"]
)
def test_the_files_that_we_write_are_read_back(cli, game):
    Path("openings").write_text("b2 swap\na1" if game == "Hex4pie" else "start")
    flags = ["--checkpoint=random", "--opponent=random", "--num_game_eval=6", "--openings=openings"]
    cli("eval", "--game", game, *flags, "--out=.")
    file = GameFile.read("games.pgn" if game == "Chess" else "games.sgf")
    read = [entry.read() for entry in file.entries(None)]
    assert {own.game.name for own in read} == {game}
    written = [(own["moves"], own["returns"]) for own in read_lines("games.jsonl")]
    assert sorted((own.state.moves(), own.returns) for own in read) == sorted(written)


def test_hex_sgf_follows_swapped_pieces_and_either_colour():
    swapped = last_game("(;FF[4]GM[11]SZ[4];B[c1];W[swap-pieces];B[b2];W[resign])")
    assert swapped.state.moves() == ["c1", "swap", "b2"] and swapped.left_out == 0
    assert last_game("(;GM[11]SZ[4];B[c1];W[swap-pieces];B[d2])").state.moves()[2] == "b4"
    assert stones_of(last_game("(;GM[11]SZ[4];W[b3];W[cb])").state) == [set(), {"b3", "c2"}]


@pytest.mark.parametrize("save", [*SAVES, lambda text: text.encode("cp1252")])
def test_pgn_has_comments_variations_set_ups_and_several_games(save):
    first, second = (entry.read() for entry in GameFile("file", save(PGN)).entries(None))
    assert " ".join(first.state.moves()) == "e2e4 e7e5 g1f3 b8c6 f1b5 a7a6 e1g1"
    assert (first.players, first.returns) == (["Réti", "B"], [1, -1])
    assert second.state.moves() == ["a7a8q", "e8d7"] and second.returns is None


def test_pgn_may_have_no_tags_and_go_on_past_a_repetition():
    text = "1. Nf3 Nf6 2. Ng1 Ng8 3. Nf3 Nf6 4. Ng1 Ng8 5. e4 1-0\n1. d4 *\n"
    first, second = positions("Chess", text)
    board = chess.pgn.read_game(io.StringIO(text.split("\n")[0])).end().board()
    assert sorted(first.legal_moves()) == sorted(move.uci() for move in board.legal_moves)
    assert second.moves() == ["d2d4"]


@pytest.mark.parametrize(
    ("game", "line", "moves"),
    [
        ("Chess", "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq e3 0 1", "e2e4"),
        ("Chess", 'rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - bm e4; id "a #1";', ""),
        ("Chess", "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1 ;D1 20 ;D2 400", ""),
        ("Chess", "position startpos moves e2e4", "e2e4"),
        ("Minishogi", "sfen rbsgk/4p/5/P4/KGSBR b - 1 moves 5d5c", "5d5c"),
        ("Othello8", "F5d6C3", "f5 d6 c3"),
        ("Othello8", "d3c3b3b2f5a3a1c1e3", "d3 c3 b3 b2 f5 a3 a1 c1 pass e3"),
        ("Othello8", "d3c3b3b2f5a3a1c1pae3", "d3 c3 b3 b2 f5 a3 a1 c1 pass e3"),
        ("Othello8", "-" * 27 + "OX------XO" + "-" * 27 + " X; F5:+0;", ""),
        ("Hex3", ".../.X./... O", "b2"),
        ("Connect4", "32164625 # 11", "3 2 1 6 4 6 2 5"),
        ("KyotoShogi", "4e5d+", "4e5d"),
    ],
)
def test_a_line_gives_the_position_of_these_moves(game, line, moves):
    (state,), expected = positions(game, line), record.replay(_core.load_game(game), moves.split())
    assert stones_of(state) == stones_of(expected) and state.player == expected.player
    assert state.legal_moves() == expected.legal_moves()


def test_a_kyoto_drop_may_be_named_as_a_promotion():
    (state,) = positions("KyotoShogi", "2k2/5/5/5/2K2 b S 1 moves +S*5c")
    assert state.moves() == ["B*5c"]


@pytest.mark.parametrize(
    ("game", "text", "cause"),
    [
        ("Connect4", "32164625 11", "line 1: it mixes moves that are run together"),
        ("Connect4", "1\n4453 -2", "line 2: it mixes"),
        ("Connect4", "4 11", "it mixes"),
        ("Go9", "(;SZ[13];B[aa])", "game 1: it is a game of Go13, not of Go9"),
        ("Go9", "(;SZ[9];B[aa];W[aa])", "move 2: .a9. is not a legal move"),
        ("Go9", "(;SZ[9];B[zz])", "not a point of the board"),
        ("Go9", "(;SZ[9];B[aa", "SGF is damaged"),
        ("Go9", "(;GM[6];B[aa])", "SGF's game '6'"),
        ("Go9", "(;SZ[9]AB[aa]AW[ab][ba])", "no liberty"),
        ("Chess", '[Event "x"]\n\n1. e5 *', "game 1: illegal san"),
        ("Chess", '[Variant "Atomic"]\n\n1. e4 *', "the variant 'Atomic'"),
        ("Chess", "8/8/8 w - -", "malformed FEN"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(game, text, cause):
    with pytest.raises(UserError, match=cause):
        positions(game, text)


def test_every_command_takes_these_files(cli, monkeypatch):
    stirred("Go9", "go.pt.gz", blocks=1, channels=8)
    Path("game.sgf").write_text("(;SZ[9]KM[0.5]RE[B+R]AB[gc][cg];W[ee];B[dd];W[cc])")
    analyze = ["analyze", "--checkpoint=go.pt.gz", "--num_rollouts=2"]
    (found,) = cli.json(*analyze, "--positions=game.sgf")
    assert len(found["policy"]) == 81 - 5 + 1
    review = cli.json(*analyze, "--review=game.sgf")
    assert [(own["player"], own["move"]) for own in review] == [(1, "e5"), (0, "d6"), (1, "c7")]
    cli(
        "train",
        "--game=Go9",
        *TINY,
        "--num_epoch=0",
        "--init_games=game.sgf",
        "--game_options=komi=0.5",
    )
    assert "Read 1 games, with 3 positions" in cli.err

    typed = "load game.sgf\nundo\nsave kept.jsonl\n"
    converse(cli, monkeypatch, typed, "human", "--game=Go9", "--pure_mcts", "--human_first")
    kept = GameFile.read("kept.jsonl").game(None).state
    assert stones_of(kept) == [{"g7", "c3"}, {"e5"}] and kept.player == 0


def test_a_match_starts_from_set_up_positions_and_keeps_them_apart(cli):
    fens = ["4k3/P7/8/8/8/8/8/4K3 w - - 0 1", "4k3/8/8/8/8/8/p7/4K3 b - - 0 1"]
    Path("openings.epd").write_text("\n".join(fens))
    flags = ["--checkpoint=mcts:2", "--opponent=random", "--num_game_eval=4", "--out=."]
    cli("eval", "--game=Chess", "--openings=openings.epd", *flags)
    records = read_lines("games.jsonl")
    assert {(own["start"], own["format_version"]) for own in records} == {(fen, 2) for fen in fens}
    assert [state.start for state in positions("Chess", Path("games.pgn").read_text())][::2] == fens


def test_game_records_of_format_2_open():
    path = ROOT / "tests/data/game_records2/games.jsonl"
    for entry, stored in zip(GameFile.read(str(path)).entries(None), read_lines(path), strict=True):
        assert json.loads(record.to_line(entry.read())) == stored


def test_a_value_may_start_with_hyphens(cli):
    start = "-" * 27 + "OX------XO" + "-" * 27 + " X"
    assert cli("perft", "--game", "Othello8", "--position", start, "--depth", "2") == "12\n"
    assert cli("perft", "--game", "Hex2", "--position", "--X- O", "--depth", "1") == "3\n"


def test_a_set_up_board_plays_on_as_the_game_that_led_to_it():
    for name in "Hex5", "Go5":
        game, rng = _core.load_game(name), random.Random(1)
        state = _core.State(game)
        for _ in range(9):
            state.play(rng.choice([move for move in state.legal_moves() if move != "pass"]))
        twin = set_up(game, stones_of(state), state.player)
        for _ in range(16):
            if state.player >= 0:
                assert (twin.planes()[..., :7] == state.planes()[..., :7]).all()
                twin.play(move := rng.choice(state.legal_moves()))
                state.play(move)
        assert twin.returns == state.returns
    assert pypolygames.load_game("Hex2").new_state("X./X. O").returns == [1, -1]


@pytest.mark.parametrize(
    ("game", "text", "moves"),
    [
        ("Chess", '1. e4 e5\n{"Best by test" - Fischer} 2. Nf3 1-0', "e2e4 e7e5 g1f3"),
        ("Chess", '[Event "x"] [White "a"] 1. e4 e5 1-0', "e2e4 e7e5"),
        ("Chess", "{a game} 1. e4 e5 *", "e2e4 e7e5"),
        ("Chess", '4k3/8/8/8/8/8/4P3/4K2R w K e6 bm Rh8+; c0 "White moves and wins";', ""),
        ("Go9", '(;SZ[9]C[info\n{"engine":"kata"}];B[cc])', "c7"),
        ("Hex4", "(;FF[4]SZ[4];B[ac])", "a3"),
        ("Othello8", "1. f5 d6 2. c3", "f5 d6 c3"),
        ("Connect4", "44 53 21 1", "4 4 5 3 2 1 1"),
    ],
)
def test_formats_are_told_apart(game, text, moves):
    assert [state.moves() for state in positions(game, text)] == [moves.split()]


def test_an_encoding_that_would_swallow_a_move_is_asked_for():
    with pytest.raises(ValueError, match="name its encoding"):
        positions("Go9", "(;GM[1]SZ[9]PB[能]PW[表];B[cc];W[dd])".encode("sjis"))


GOLEM = "(;FF[4]EV[hex.ld.DEFAULT]PB[one]PW[two]SZ[3]RE[{}]SO[http://www.littlegolem.com];{})"


@pytest.mark.parametrize(
    ("text", "moves", "returns"),
    [
        (GOLEM.format("B", "W[ba];B[aa];W[bb];B[ab];W[bc]"), "b1 a1 b2 a2 b3", [1, -1]),
        (GOLEM.format("W", "W[ac];B[swap];W[bb];B[cb];W[resign]"), "a3 swap b2 b3", [-1, 1]),
        (
            "(;AP[HexGui:0.9.GIT]GM[11]SZ[3]RE[B+];B[c1];W[swap-pieces];W[b1])",
            "c1 swap b1",
            [-1, 1],
        ),
        ("(;AP[HexGui:0.10]GM[11]SZ[3]RE[B+];B[c1];W[swap-pieces];B[b1])", "c1 swap a2", [1, -1]),
    ],
)
def test_hex_records_of_little_golem_and_hexgui(text, moves, returns):
    found = last_game(text)
    assert (found.state.moves(), found.returns) == (moves.split(), returns)
    assert found.state.returns in ([0, 0], returns)


@pytest.mark.parametrize(
    ("header", "komi", "margin"),
    [
        ("KM[50]RU[Japanese]AP[GNU Go:3.8]RE[B+8.5]AP[foxwq]", 0.5, 8.5),
        ("KM[650]RU[Japanese]AP[foxwq]", 6.5, None),
        ("KM[325]RU[Chinese]AP[foxwq]", 6.5, None),
        ("KM[50]", 50, None),
        ("KM[3.75]", 7.5, None),
        ("KM[]RE[白胜3.5目]", 7.5, -3.5),
    ],
)
def test_komi_and_results_as_servers_write_them(header, komi, margin):
    found = last_game(f"(;GM[1]SZ[9]{header};B[ee])")
    assert (float(found.game.options["komi"]), found.margin) == (komi, margin)


OTHELLO = "-" * 27 + "OX------XO" + "-" * 27


@pytest.mark.parametrize(
    ("game", "data", "moves"),
    [
        ("Chess", '[Event "Sf3"]\n1. e4 {or Sf3} e5 2. ♘f3 ♞c6 1-0', "e2e4 e7e5 g1f3 b8c6"),
        ("Othello8", f"{OTHELLO} X F5D6C3", "f5 d6 c3"),
        ("Othello8", f"{OTHELLO} X moves f5 d6", "f5 d6"),
        (
            "Go9",
            "(;CA[Shift_JIS]SZ[9];B[ee];W[cc];B[gg]C[①可能];W[cg])".encode("cp932"),
            "e5 c7 g3 c3",
        ),
    ],
)
def test_no_move_is_lost_or_changed(game, data, moves):
    assert [state.moves() for state in positions(game, data)] == [moves.split()]


@pytest.mark.parametrize(
    ("game", "data", "cause"),
    [
        ("Chess", "1. e4 e5 2. Sf3 Sc6 *", "Sf3 has no piece's letter in English"),
        ("Chess", "1. e4 e5 2. Nf3 -- 3. Bc4 *", "Black's move 2 is a null move"),
        ("Chess", '[FEN "bqnrnkrb/pppppppp/8/8/8/8/PPPPPPPP/BQNRNKRB w KQkq - 0 1"]\n1. c4', "960"),
        ("Chess", "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w HAha - 0 1", "Chess960"),
        ("Go9", "(;SZ[9]KM[650];B[ee])", r"its komi, KM\[650\]"),
        ("Go9", b"(;SZ[9];B[ee];W[cc]C[\x93]\x8a\xb7];B[gg])", "name its encoding"),
        ("Go9", "(;SZ[9]\nPB[本因坊]C[".encode() + b"\xff];B[ee])", "has UTF-8 in line 2"),
        ("Othello8", "(;GM[Othello]PC[GGS/os]TY[8]B[f5//0.01];)", "is in GGF, which is not read"),
        ("Othello8", bytes([20, 24, 1, 31, 1, 0, 0, 0, 0, 0, 232, 7]), "WTHOR"),
        ("Minishogi", "手合割\uff1a5五将棋\n".encode("cp932"), "KIF"),
        ("Minishogi", "V2.2\n+\n+5453FU\n", "CSA"),
    ],
)
def test_what_would_be_misread_is_refused_with_the_cause(game, data, cause):
    with pytest.raises(UserError, match=cause):
        positions(game, data)
