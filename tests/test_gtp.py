import contextlib
import random
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from pypolygames import _core
from pypolygames.players.budget import Budget
from tests.helpers import command_line, converse, find_program, read_lines, stirred

QUICK = ["--pure_mcts", "--num_rollouts=30", "--seed=1", "--num_actor=1"]


@contextlib.contextmanager
def engine(*command):
    """Gives a function from a command to whether it succeeded, and the response."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, text=True, bufsize=1, **pipes) as child:

        def ask(line):
            child.stdin.write(line + "\n")
            response = "".join(iter(lambda: child.stdout.readline().rstrip("\n"), ""))
            return response[0] == "=", response[1:].strip()

        try:
            yield ask
        finally:
            child.kill()


@pytest.fixture
def gtp(cli, monkeypatch):
    """From commands, separated by semicolons, to their responses."""

    def responses(game, commands, *flags):
        typed = commands.replace(";", "\n") if isinstance(commands, str) else commands
        out = converse(cli, monkeypatch, typed, "gtp", "--game", game, *(flags or QUICK))
        assert out.endswith("\n\n")
        return [response.strip() for response in out.split("\n\n")[:-1]]

    return responses


def play_against(ours, theirs, vertices, our_colour, is_over):
    """Before each move, both are asked about a few others. Returns how many were illegal."""
    rng, refused, colour, moves = random.Random(1), 0, "b", []
    while not is_over(moves):
        for vertex in rng.sample(vertices, 8):
            results = [ask(f"play {colour} {vertex}")[0] for ask in (ours, theirs)]
            assert results[0] == results[1], (moves, vertex)
            assert not results[0] or all(ask("undo")[0] for ask in (ours, theirs))
            refused += not results[0]
        mover, other = (ours, theirs) if colour == our_colour else (theirs, ours)
        done, move = mover(f"genmove {colour}")
        told = other(f"play {colour} {move}")[0]
        # GRhino passes by itself, and refuses to be told.
        assert done and (told or (move == "pass" and other is theirs)), (moves, move)
        moves.append(move.lower())
        colour = "w" if colour == "b" else "b"
    return refused


@pytest.mark.parametrize("colour", "bw")
def test_gnu_go_agrees_on_legality_and_the_score(colour):
    flags = "--mode gtp --level 1 --chinese-rules --capture-all-dead --positional-superko --seed 1"
    vertices = [f"{column}{row}" for column in "abcdefghj" for row in range(1, 10)]
    with (
        engine(*command_line("gtp", "--game=Go5", *QUICK)) as ours,
        engine(find_program("gnugo"), *flags.split(), "--never-resign") as theirs,
    ):
        for command in "boardsize 9", "komi 5.5", "clear_board":
            assert ours(command)[0] and theirs(command)[0]
        assert play_against(ours, theirs, vertices, colour, lambda m: m[-2:] == ["pass"] * 2) > 50
        assert ours("final_score") == theirs("final_score")


@pytest.mark.parametrize("colour", "bw")
def test_gtp_rhino_agrees_on_legality_and_the_score(colour):
    vertices = [f"{column}{row}" for column in "abcdefgh" for row in range(1, 9)]
    state = _core.State(_core.load_game("Othello8"))

    def is_over(moves):
        for move in moves[len(state.moves()) :]:
            state.play(move)
        return state.player == _core.NOBODY

    with (
        engine(*command_line("gtp", "--game=Othello8", *QUICK)) as ours,
        engine(find_program("gtp-rhino"), *shlex.split("-m 1 -e 1 -w 1 -b 0")) as theirs,
    ):
        assert all(ask(c)[0] for ask in (ours, theirs) for c in ("boardsize 8", "clear_board"))
        assert play_against(ours, theirs, vertices, colour, is_over) > 50
        assert ours("final_score") == theirs("final_score")


def test_handicap_stones_go_where_gnu_go_puts_them(gtp):
    with engine(find_program("gnugo"), "--mode=gtp") as theirs:
        for size in 5, 7, 8, 9, 11, 12, 13, 19:
            for count in range(1, 11):
                commands = [f"boardsize {size}", "clear_board", f"fixed_handicap {count}"]
                done, points = [theirs(command) for command in commands][-1]
                sign, *own = gtp("Go", ";".join(commands))[-1].upper().split()
                assert (sign == "=") == done, (size, count)
                assert not done or sorted(own) == sorted(points.split()), (size, count)


def test_malformed_lines_get_errors_and_the_engine_goes_on(gtp):
    exchanges = {
        b"7 frobnicate": "?7 unknown command",
        b"12": "?12 unknown command",
        b"run": "? unknown command",
        b"\xff\xfe": "? unknown command",
        b"x" * 3_000_000: "? unknown command",
        b"play b": "? syntax error",
        b"play green a1": "? syntax error",
        b"play b z99": "? illegal move",
        b"play b \xff": "? illegal move",
        b"genmove b w": "? syntax error",
        b"boardsize -1": "? syntax error",
        b"boardsize 9999999999": "? unacceptable size",
        b"komi nan": "? syntax error",
        b"time_settings 1 x 3": "? syntax error",
        b"undo": "? cannot undo",
        b"set_free_handicap a1 a1": "? bad vertex list",
        b"# only a comment\n\n 3\tprotocol_\x07version # two\r": "=3 2",
        b"known_command undo": "= true",
        b"play BLACK E5": "=",
        b"quit\nname": "=",
    }
    assert gtp("Go9", b"\n".join(exchanges)) == list(exchanges.values())


def test_go_lets_either_colour_move_even_after_two_passes(gtp):
    commands = "komi 0.5;play w a1;play w b1;play b e5;play w pass;play b pass;showboard;"
    commands += "play b c1;play b a2;play b b2;showboard;undo;komi 3;showboard;genmove b"
    responses = gtp("Go9", commands)
    assert all(response.startswith("=") for response in responses)
    areas = [responses[i].partition("area: ")[2] for i in (6, 10, 13)]
    assert areas == ["1 to 2, komi 0.5", "81 to 0, komi 0.5", "3 to 2, komi 3"]


# Black has the left, White the right, and each has a stone in the other's territory.
WALLS = "".join(f"play b d{row};play w e{row};" for row in range(1, 8))
WALLS += "play b b2;play b b6;play b c4;play w g2;play w g6;play w f4;play w a1;play b g1;"


def test_dead_stones_are_listed_and_do_not_count(gtp):
    asked = "final_status_list dead;final_status_list alive;final_score;final_status_list x"
    dead, alive, score, refusal = gtp("Go7", f"komi 0.5;{WALLS}{asked}")[-4:]
    assert (dead, score, refusal) == ("= A1\nG1", "= B+6.5", "? syntax error")
    assert len(alive.split()) == 1 + 14 + 6


OPEN_SEKI = ".OOO.XO/XXXXXXO/OOOOOOO/......./OOOOOOO/XXXXXXX/......."
# White's wall is alive. Above it, what is in lower case is dead.
CORNERS = [
    ".OOO.XO/XXXXXXO/OOOOOOO",
    ".OOOO.X/XXXXXXX/OOOOOOO",
    ".X.O.OX/XXXOOOX/OXXXXXX/OOOOOOO",  # an eye each
    ".OO.xOO/xxxxxOO/OOOOOOO",  # White can make three in a row
    ".OOxOOO/.OOxOOO/xxxxOOO/OOOOOOO",  # or a bulky five
]


def placed(diagram, marks):
    rows = diagram.split("/")
    cells = ((f"{'ABCDEFG'[x]}{7 - y}", m) for y, row in enumerate(rows) for x, m in enumerate(row))
    return sorted(name for name, mark in cells if mark in marks)


def set_up(diagram):
    stones = (f"play {c} {v};" for c, m in [("b", "Xx"), ("w", "Oo")] for v in placed(diagram, m))
    return "komi 0.5;" + "".join(stones)


def test_a_seki_is_alive_and_its_liberties_are_no_ones(gtp):
    asked = "play b pass;play w pass;final_status_list dead;final_score"
    assert gtp("Go7", set_up(OPEN_SEKI) + asked)[-2:] == ["=", "= W+5.5"]


@pytest.mark.parametrize("corner", CORNERS)
def test_a_seki_is_told_from_a_dead_shape(gtp, corner):
    diagram = "/".join([*corner.split("/"), ".O.O.O.", "OOOOOOO", ".O.O.O.", "OOOOOOO"][:7])
    dead = gtp("Go7", set_up(diagram) + "final_status_list dead")[-1]
    assert sorted(dead.split()[1:]) == placed(diagram, "xo")


def test_it_does_not_pass_in_a_cleanup_while_dead_stones_remain(gtp):
    flags = ["--pure_mcts", "--num_rollouts=3000", "--seed=1"]
    commands = f"komi -30;{WALLS}play w pass;reg_genmove b;kgs-genmove_cleanup b"
    usual, cleanup = gtp("Go7", commands, *flags)[-2:]
    assert usual == "= pass" and cleanup.startswith("= ") and cleanup != usual


def test_it_resigns_a_lost_game_only_if_asked_to(gtp):
    commands = "play b b2;genmove w;showboard"
    assert gtp("Hex3", commands, "--pure_mcts", "--num_rollouts=100000")[1] != "= resign"
    flags = ["--pure_mcts", "--num_rollouts=100000", "--resign_below=0.05"]
    _, answer, board = gtp("Hex3", commands, *flags)
    assert answer == "= resign" and "O" not in board


def test_lz_analyze_reports_until_the_next_line(gtp):
    commands = "play b e5;3 lz-analyze w interval 1;name;lz-genmove_analyze w 50;lz-analyze x"
    _, analysis, name, move, refusal = gtp("Go9", commands)
    info = r"info move ([A-J]\d|pass) visits \d+ winrate \d+ prior \d+ lcb \d+ order 0 pv \1"
    assert re.match(rf"=3 ?\n{info}", analysis) and name == "= pypolygames"
    assert re.fullmatch(rf"(?i)= ?\n{info}.*\nplay \1", move) and refusal == "? syntax error"


def test_lizzie_gets_capitals_and_may_rule_out_moves(gtp):
    commands = "fixed_handicap 2;lz-genmove_analyze w 10 allow w E5,D4 1 avoid w D4 9 avoid b E5 1;"
    stones, allowed, analysis, move = gtp(
        "Go9", commands + "lz-analyze 10 avoid b A1,pass 2;genmove b"
    )
    assert stones == "= C3 G7" and allowed.endswith("\nplay E5") and allowed.count("info") == 1
    assert analysis.startswith("=") and not re.search("move (A1|pass)", analysis)
    assert re.fullmatch(r"= ([A-J]\d|pass)", move)


def test_kgs_time_settings_become_a_clock(gtp, monkeypatch):
    allowed = []
    monkeypatch.setattr(
        "pypolygames.play.engine.budget_for",
        lambda settings, seconds: allowed.append(seconds) or Budget(1),
    )
    systems = "byoyomi 0 30 5;time_left b 30 5", "canadian 0 30 5", "absolute 100", "none"
    commands = "".join(f"kgs-time_settings {system};genmove b;" for system in systems)
    *responses, refusal = gtp("Go9", commands + "kgs-time_settings fischer 1 2")
    assert all(own.startswith("=") for own in responses) and refusal == "? syntax error"
    assert allowed == [29.5, 6, pytest.approx(3.5), None]


def test_loadsgf_takes_the_size_the_komi_and_a_move_number(gtp):
    Path("My Game.sgf").write_text("(;SZ[5]KM[0.5]AB[cc];W[bb];B[dd];W[bd])")
    commands = "loadsgf My Game.sgf;showboard;undo;showboard;loadsgf My Game.sgf 2;showboard;"
    responses = gtp("Go9", commands + "loadsgf absent.sgf")
    counts = [(responses[i].count("X"), responses[i].count("O")) for i in (1, 3, 5)]
    assert counts == [(2, 2), (2, 1), (1, 1)] and "komi 0.5" in responses[1]
    assert responses[-1] == "? cannot load file"


@pytest.mark.parametrize("game", ["Hex3", "Hex3pie"])
def test_either_colour_may_move_in_hex(gtp, game):
    commands = "clear_board;play white b3;play black a1;play black a2;genmove black;undo;"
    *responses, score = gtp(game, commands + "play b a3;final_score")
    assert all(own.startswith("=") for own in responses) and score == "= B+"


@pytest.mark.parametrize("game", ["Hex3", "Hex3pie"])
def test_both_kinds_of_swap(gtp, game):
    sides = "play b c1;play w swap-sides;play w a1;play b c2;play w a2;play b c3;final_score"
    assert gtp(game, sides) == ["="] * 6 + ["= B+"]
    # Black's c1 becomes White's a3.
    pieces = "play b c1;play w swap-pieces;play b a3;play b c1;play w b3;play b b1;play w c3;"
    *responses, board = gtp(game, pieces + "final_score;showboard")
    assert responses == ["=", "=", "? illegal move", "=", "=", "=", "=", "= W+"]
    assert [line.split() for line in board.splitlines()[2:]] == [[*"1.XX"], [*"2..."], [*"3OOO"]]
    late = gtp(game, "play b a1;play w b1;play b swap-pieces;undo;play w swap-sides")
    assert late[2:] == ["? illegal move", "=", "="]


def test_the_engine_swaps_a_winning_stone(gtp):
    flags = ["--pure_mcts", "--num_rollouts=100000"]
    assert gtp("Hex3pie", "play b b2;genmove w", *flags)[1] == "= swap-sides"
    assert gtp("Hex3pie", "play b b2;genmove w", *flags, "--swap_pieces")[1] == "= swap-pieces"


def test_the_board_stays_with_hexgui_which_sends_no_swap_of_sides_nor_its_undo(gtp):
    def board(commands):
        *responses, shown = gtp("Hex3pie", f"{commands};showboard", *flags)
        assert all(own.startswith("=") for own in responses)
        return shown

    flags, swapped = ["--pure_mcts", "--num_rollouts=100000"], "play b b2;genmove w"
    assert board(f"{swapped};play w a1;undo;undo;play b c1") == board("play b c1")
    assert board(f"{swapped};undo;play w a1") == board("play b b2;play w a1")
    assert board(f"{swapped};undo;undo;play b c1") == board("play b c1")
    # HexGui refuses a second swap, after a person's that it has not sent, and asks again.
    assert board(f"{swapped};genmove w").count("O") == 1


def test_gomoku_has_no_column_i(gtp):
    moves = "".join(f"play b {column}1;play w {column}3;" for column in "ghjk") + "play b f9;"
    commands = f"play b i1;play b p15;undo;{moves}play w f3;final_score;genmove b"
    responses = gtp("FreeStyleGomoku", commands)
    assert responses == ["? illegal move", *["="] * 12, "= W+", "= pass"]


def test_boardsize_needs_a_network_that_fits_any_board(gtp):
    stirred("Hex5", "free.pt.gz", blocks=1, channels=8)
    stirred("Hex5", "tied.pt.gz", model_name="NanoFCLogitModel", fcsize=8)
    commands = "boardsize 7 7;play b g7;final_score"
    free = gtp("Hex5", commands, "--checkpoint=free.pt.gz")
    assert free == ["=", "=", "? cannot score"]
    tied = gtp("Hex5", commands, "--checkpoint=tied.pt.gz")
    assert tied[:2] == ["? unacceptable size", "? illegal move"]


def test_a_clock_that_has_run_out_still_gets_a_move(gtp):
    commands = "time_settings 0 1 1;time_left b 0 1;genmove b;time_left w -3 0;genmove w"
    responses = gtp("Hex9", commands, "--pure_mcts", "--move_time=1000")
    assert [len(response) for response in responses] == [1, 1, 4, 1, 4]


@pytest.mark.parametrize("game", ["Havannah3pie", "Hex4pie", "GomokuSwap2", "Amazons", "Connect4"])
def test_eval_can_drive_it(cli, game):
    ours = "gtp:" + shlex.join(command_line("gtp", "--game", game, *QUICK))
    flags = ["--game", game, "--opponent=random", "--num_game_eval=2", "--out=games"]
    (match,) = cli.json("eval", "--checkpoint", ours, *flags)
    assert match["wins"] + match["draws"] + match["losses"] == 2
    assert all(game["forfeit_seat"] is None for game in read_lines("games/games.jsonl"))


def test_games_that_gtp_cannot_carry_are_refused(cli):
    assert "no chance" in cli.refusal("gtp", "--game=Einstein", "--pure_mcts")
