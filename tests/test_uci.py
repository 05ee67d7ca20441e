import random

import chess
import chess.engine
import pytest

from pypolygames import _core
from pypolygames.notation import chess_position
from tests.helpers import command_line, converse, stirred

MATE_IN_TWO = "k7/8/2K5/8/8/8/8/7R w - - 0 1"


@pytest.fixture
def engine():
    with chess.engine.SimpleEngine.popen_uci(command_line("uci", "--pure_mcts"), timeout=60) as own:
        yield own


@pytest.fixture
def uci(cli, monkeypatch):
    def lines(commands):
        typed = commands.replace(";", "\n") if isinstance(commands, str) else commands
        return converse(cli, monkeypatch, typed, "uci", "--pure_mcts").splitlines()

    return lines


def test_the_stock_options_of_lichess_bot_are_taken(engine):
    options = {"Move Overhead": 100, "Threads": 4, "Hash": 512, "SyzygyPath": "./syzygy/"}
    engine.configure(options | {"UCI_ShowWDL": True})
    won = engine.analyse(chess.Board(MATE_IN_TWO), chess.engine.Limit(mate=2))["wdl"]
    open_game = engine.analyse(chess.Board(), chess.engine.Limit(nodes=20))["wdl"]
    assert won.white().wins == 1000 and open_game.white().total() == 1000


def test_calibration_is_cut_short_for_a_gui(cli, monkeypatch):
    stirred("Chess", "net.pt.gz", blocks=1, channels=8)
    monkeypatch.setattr("pypolygames.play.uci.CALIBRATION_SECONDS", 0)
    typed = "setoption name Skill Level value 2\nisready\ngo nodes 5\n"
    out = converse(cli, monkeypatch, typed, "uci", "--checkpoint=net.pt.gz")
    assert "readyok" in out and "bestmove" in out and "The time ran out" in cli.err


def test_python_chess_plays_a_whole_game():
    stirred("Chess", "net.pt.gz", blocks=1, channels=8)
    command = command_line("uci", "--checkpoint=net.pt.gz")
    with chess.engine.SimpleEngine.popen_uci(command, timeout=120) as engine:
        board, limit = chess.Board(), chess.engine.Limit(nodes=8)
        while not board.is_game_over():
            played = engine.play(board, limit, info=chess.engine.INFO_ALL, ponder=board.ply() < 9)
            assert played.move in board.legal_moves and played.info["pv"][0] == played.move
            board.push(played.move)


@pytest.mark.parametrize(
    "limit",
    [
        {"time": 0.02},
        {"depth": 1},
        {"white_clock": 0.001, "black_clock": 1000},
        {"white_clock": 1, "black_clock": 1, "white_inc": 0.01, "remaining_moves": 40},
    ],
)
def test_each_kind_of_limit_ends_a_search(engine, limit):
    assert engine.play(chess.Board(), chess.engine.Limit(**limit)).move in chess.Board().legal_moves


def test_analysis(engine):
    engine.configure({"Threads": 3, "Hash": 64})
    mate = engine.analyse(chess.Board(MATE_IN_TWO), chess.engine.Limit(mate=2))
    assert mate["score"].relative == chess.engine.Mate(2)
    moves = [chess.Move.from_uci(move) for move in ("a2a3", "h2h4")]
    lines = engine.analyse(chess.Board(), chess.engine.Limit(nodes=50), multipv=5, root_moves=moves)
    assert {line["pv"][0] for line in lines} == {*moves} and lines[0]["nodes"] == 50
    with engine.analysis(chess.Board()) as endless:
        assert endless.get()["nodes"] > 0


def test_an_endless_search_answers_isready_and_waits_for_stop(uci):
    for search in "go infinite", f"position fen {MATE_IN_TWO};go infinite", "go ponder nodes 1":
        lines = [
            line for line in uci(f"{search};isready;isready;stop;isready") if "info" not in line
        ]
        assert [line.split()[0] for line in lines] == ["readyok", "readyok", "bestmove", "readyok"]


def test_ponderhit_starts_the_clock(uci):
    assert uci("go ponder movetime 10;ponderhit")[-1].startswith("bestmove")


def test_malformed_lines_are_remarked_on_and_the_engine_goes_on(uci):
    mistakes = [b"nonsense", b"\xff", b"position", b"position fen", b"position fen 8/8 w - -"]
    mistakes += [b"position startpos moves e2e5", b"position startpos moves \xff"]
    mistakes += [b"setoption name Hash value 0", b"setoption name Colour value red", b"setoption"]
    start, end = b"junk position startpos moves e2e4", b"go depth x searchmoves e7e5 nodes 5"
    *remarks, info, answer = uci(b"\r\n".join([b"stop", b"ponderhit", *mistakes, start, end]))
    assert len(remarks) == len(mistakes) + 1
    assert all(remark.startswith("info string ") for remark in remarks)
    assert info.startswith("info depth") and answer.startswith("bestmove e7e5")


def test_mate_and_stalemate_have_a_score_and_the_null_move(uci):
    mated = uci("position startpos moves f2f3 e7e5 g2g4 d8h4;go")
    assert mated == ["info depth 0 score mate 0", "bestmove 0000"]
    stalemated = uci("position fen k7/8/1Q6/8/8/8/8/K7 b - - 0 1;go")
    assert stalemated == ["info depth 0 score cp 0", "bestmove 0000"]


@pytest.mark.parametrize(
    "commands",
    [
        "position fen 7k/8/8/8/8/1r6/r7/7K w - - 0 1;go nodes 2000",
        "position startpos moves f2f3 e7e5;go nodes 2000 searchmoves g2g4",
    ],
)
def test_a_forced_move_is_searched_for_its_score(uci, commands):
    assert " score mate -1 " in uci(commands)[-2]


def test_a_refused_position_is_not_answered(uci):
    *_, answer = uci("position startpos;position startpos moves e2e4 e2e4;go nodes 5")
    assert answer == "bestmove 0000"


@pytest.mark.parametrize(
    "position",
    [
        "4k3/8/8/8/8/8/4P3/4K2R w KQkq - 0 1",
        "8/8/4k3/8/8/2B5/4K3/8 w - - 0 1",
        "8/8/4k3/8/8/2B5/4K3/8 w - - 0 1 moves c3a1 e6e7",
    ],
)
def test_a_position_that_has_moves_gets_one(uci, position):
    fen, _, moves = position.partition(" moves ")
    board = chess.Board(fen)
    for move in moves.split():
        board.push_uci(move)
    *lines, answer = uci(f"setoption name MultiPV value 99;position fen {position};go nodes 50")
    assert {line.split(" pv ")[1][:4] for line in lines} == {m.uci() for m in board.legal_moves}
    assert chess.Move.from_uci(answer.split()[1]) in board.legal_moves


def test_the_move_overhead_comes_off_the_time(uci):
    assert any("name Move Overhead type spin" in line for line in uci("uci"))
    info, _ = uci("setoption name Move Overhead value 60000;go movetime 60000")
    assert int(info.split(" nodes ")[1].split()[0]) <= 8  # one for each thread


def test_play_goes_on_past_a_draw_that_nobody_claimed():
    game, rng = _core.load_game("Chess"), random.Random(1)
    for fen in "r3k2r/8/8/8/8/8/8/R3K2R w KQkq - 97 80", "r3k2r/8/8/8/8/8/8/R3K2R b Kq - 120 80":
        for _ in range(20):
            board = chess.Board(fen)
            while board.ply() < 170 and not board.is_game_over():
                state = chess_position.follow(game, fen, [move.uci() for move in board.move_stack])
                assert sorted(state.legal_moves()) == sorted(m.uci() for m in board.legal_moves)
                board.push(rng.choice(list(board.legal_moves)))
    shuffle = ["g1f3", "g8f6", "f3g1", "f6g8"] * 5
    assert len(chess_position.follow(game, chess_position.START, shuffle).legal_moves()) == 20


def test_other_games_are_refused(cli):
    assert "UCI is for Chess" in cli.refusal("uci", "--game=Hex5", "--pure_mcts")
