"""Exported games, read back by other people's parsers."""

import io
from pathlib import Path

import chess
import chess.pgn
from sgfmill import sgf, sgf_grammar, sgf_moves

from pypolygames import _core
from pypolygames.evaluation import notation
from tests.helpers import read_lines

ODD_NAMES = ['a "b" ] \\ c', "line\nbreak"]


def play(cli, game, games):
    flags = ["--checkpoint=mcts:2", "--opponent=random", f"--num_game_eval={games}"]
    cli("eval", "--game", game, *flags, "--num_threads=1", "--out=.")
    return read_lines("games.jsonl")


def test_pgn_has_the_moves_that_python_chess_would_write(cli):
    records = play(cli, "Chess", 40)
    text = Path("games.pgn").read_text()
    assert all(sign in text for sign in ("O-O", "=Q", "#", "+"))
    file = io.StringIO(text)
    for record in records:
        game = chess.pgn.read_game(file)
        assert [move.uci() for move in game.mainline_moves()] == record["moves"]
        assert [game.headers["White"], game.headers["Black"]] == record["players"]
        moves = chess.Board().variation_san(game.mainline_moves())
        assert f"{moves} {game.headers['Result']}" in " ".join(text.split())


def test_pgn_has_the_seven_tags_that_its_standard_requires():
    text = notation.to_pgn(_core.load_game("Chess"), ["x", "y"], _core.Outcome([], [0, 0]))
    tags = [line[1:].split()[0] for line in text.splitlines() if line.startswith("[")]
    assert tags == chess.pgn.TAG_ROSTER


def test_sgf_of_go_is_read_by_sgfmill(cli):
    records = play(cli, "Go9", 4)
    trees = sgf_grammar.parse_sgf_collection(Path("games.sgf").read_bytes())
    for record, tree in zip(records, trees, strict=True):
        game = sgf.Sgf_game.from_coarse_game_tree(tree)
        points = [node.get_move()[1] for node in game.get_main_sequence()[1:]]
        assert [f"{'abcdefghj'[p[1]]}{p[0] + 1}" if p else "pass" for p in points] == record[
            "moves"
        ]
        assert game.get_winner() == "bw"[record["returns"][1] > 0] and game.get_komi() == 7.5
        board, moves = sgf_moves.get_setup_and_moves(game)
        for colour, point in moves:
            point and board.play(*point, colour)
        assert float(game.root.get("RE")[2:]) == abs(board.area_score() - 7.5)


def test_sgf_of_hex_follows_a_swap_and_othello_has_its_first_stones():
    swapped = _core.Outcome(["a1", "swap", "b2"], [1, -1], remark="resigned")
    text = notation.to_sgf(_core.load_game("Hex3pie"), ["first", "second"], swapped)
    assert "PW[first]PB[second]RE[W+R]" in text and ";B[a1];W[swap-sides];W[b2])" in text
    text = notation.to_sgf(_core.load_game("Othello8"), ["x", "y"], _core.Outcome(["d3"], [0, 0]))
    assert "AB[ed][de]AW[dd][ee]\n;B[dc])" in text


def test_names_stay_inside_their_fields():
    text = notation.to_sgf(_core.load_game("Go9"), ODD_NAMES, _core.Outcome([], [0, 0]))
    game = sgf.Sgf_game.from_string(text)
    assert [game.get_player_name(colour) for colour in "bw"] == [ODD_NAMES[0], "line break"]
    text = notation.to_pgn(_core.load_game("Chess"), ODD_NAMES, _core.Outcome([], [0, 0]))
    assert '[White "a \\"b\\" ] \\\\ c"]\n[Black "line break"]\n' in text
