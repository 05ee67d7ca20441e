import json
import os
import pty
import re
import select
import subprocess
from pathlib import Path

import pytest

from pypolygames import _core
from pypolygames.games import layout
from pypolygames.legacy.layout import place_of
from pypolygames.play.clock import Clock
from pypolygames.play.diagram import diagram
from pypolygames.play.tp import place_in_policy
from tests.helpers import ROOT, command_line, converse, random_states, read_lines, stirred

FAMILIES = [family.examples[0] for family in _core.families()]
QUICK = ["--pure_mcts", "--num_rollouts=8", "--seed=1", "--num_actor=1"]


class Terminal:
    def __init__(self, *arguments):
        self._keys, theirs = pty.openpty()
        colours = {"TERM": "xterm", "NO_COLOR": "", "PYTHONPATH": str(ROOT)}
        streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
        self.child = subprocess.Popen(command_line(*arguments), env=os.environ | colours, **streams)
        os.close(theirs)

    def type(self, keys):
        """What appears, up to the next prompt."""
        os.write(self._keys, keys.encode())
        screen = b""
        while not re.search(rb"(move|exit)> $", screen):
            assert select.select([self._keys], [], [], 60)[0], screen
            screen += os.read(self._keys, 4096)
        self.raw = screen.decode()
        return re.sub(r"\x1b\[[0-9;?]*[a-z]|\r", "", self.raw)

    def end_input(self):
        os.write(self._keys, b"\x04")
        return self.child.wait(60)

    def close(self):
        self.child.kill()
        self.child.wait()
        os.close(self._keys)


def test_a_person_plays_at_a_terminal(request):
    terminal = Terminal("human", "--game=Hex5", "--human_first", *QUICK)
    request.addfinalizer(terminal.close)
    empty = terminal.type("")
    assert "You are X" in empty and "X: top and bottom" in empty
    indents = [line.index(".") for line in empty.splitlines() if " . " in line]
    assert indents == [indents[0] + 2 * row for row in range(5)]

    assert "'z9' is not a legal move" in terminal.type("z9\n")
    assert "did you mean `undo`" in terminal.type("undoo\n")
    assert "no move to take back" in terminal.type("undo\n")
    played = terminal.type("  C3 \n")
    assert re.search(r"O plays [a-e][1-5]", played) and "[O]" in played
    assert "\x1b[1;31mX" in terminal.raw
    assert "not a legal move" in terminal.type("c3\n")
    assert "c3" not in terminal.type("moves\n")
    assert re.search(r"best [a-e][1-5], value", terminal.type("hint\n"))

    assert "[O]" not in terminal.type("u\n")
    assert "start" in terminal.type("history\n")
    swapped = terminal.type("swap\n")
    assert "X plays" in swapped and "You are O" in swapped
    assert terminal.end_input() == 0


@pytest.mark.parametrize("game", [*FAMILIES, ROOT / "examples/pig.py", "openspiel:tic_tac_toe"])
def test_every_game_can_be_played(cli, monkeypatch, game):
    typed = "swap\nswap\nhint\nmoves\nundo\nsave one.jsonl\nnew\nload one.jsonl\n"
    flags = ["--game", game, "--pure_mcts", "--num_rollouts=2", "--seed=1"]
    assert "Saved as game 1" in converse(cli, monkeypatch, typed, "human", *flags)
    assert read_lines("one.jsonl")[0]["format_version"] == 1


def test_a_finished_game_is_saved_and_reviewed(cli, monkeypatch, trained):
    Path("notes.txt").write_text("mine")
    typed = "\n".join(f"{column}{row}" for column in "abc" for row in "123")
    typed += "\nsave notes.txt\nsave\nsave\n\nsave never.jsonl\n"
    out = converse(cli, monkeypatch, typed, "human", "--checkpoint", trained, "--num_rollouts=200")
    assert f"won by X ({trained})" in out and "notes.txt holds something else" in out
    assert Path("notes.txt").read_text() == "mine" and not Path("never.jsonl").exists()
    first, second = read_lines("tictactoe.jsonl")
    assert first == second
    assert (first["players"], first["returns"]) == ([str(trained), "human"], [1, -1])

    judged = cli.json("analyze", "--checkpoint", trained, "--review", "tictactoe.jsonl")
    assert [line["move"] for line in judged] == first["moves"]
    assert max(judged, key=lambda line: line["loss"])["player"] == 1


def saved_game(name, moves, **changes):
    game = {"name": name, "version": 1, "options": {}}
    record = {"format": "pypolygames game", "format_version": 1, "game": game}
    return json.dumps(record | {"players": ["A", "B"], "moves": moves.split()} | changes, indent=1)


def test_a_review_marks_the_move_that_lost(cli, trained):
    # An edge is the one kind of answer to the centre that loses.
    games = [saved_game("TicTacToe", "b2 b1 a1 c3 a3 a2 c1"), saved_game("TicTacToe", "b2")]
    Path("games.json").write_text("\ufeff" + "\n".join(games), newline="\r\n")
    flags = ["--checkpoint", trained, "--review=games.json", "--num_rollouts=5000"]
    judged = cli.json("analyze", *flags, "--game_number=1")
    assert [line["mark"] for line in judged] == ["", "??", "", "", "", "", ""]
    assert judged[1]["best"] in ("a1", "a3", "c1", "c3")
    assert "ply 2, White's b1" in cli("analyze", *flags, "--game_number=1")
    assert "No move lost much" in cli("analyze", *flags)
    assert "no game 3" in cli.refusal("analyze", *flags, "--game_number=3")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("b2 b9", "game.json, line 1: 'b9' is not a legal move"),
        ('{"a": ' + "[" * 100_000, "not a saved game"),
        ("", "holds no saved game"),
        (saved_game("TicTacToe", "b2 b2"), "move 2: 'b2' is not a legal move"),
        (saved_game("TicTacToe", "", format_version=1000), "newer release"),
        (saved_game("TicTacToe", "", game=3), "damaged"),
        (saved_game("Hex7", "a1"), "does not fit Hex7"),
    ],
    ids=range(7),
)
def test_a_bad_record_is_refused(cli, trained, text, cause):
    Path("game.json").write_text(text)
    assert cause in cli.refusal("analyze", "--checkpoint", trained, "--review=game.json")


def test_the_report_shows_a_proven_line(cli, connect4):
    Path("positions.txt").write_text("4 4 3 3")
    out = cli(
        "analyze", "--checkpoint", connect4, "--positions=positions.txt", "--num_rollouts=9999"
    )
    assert re.search(r"best [25], value \+1.00", out) and "win in 3" in out
    assert "1   2   3   4   5   6   7" in out and "[O]" in out


def test_a_person_may_type_the_dice(cli, monkeypatch):
    flags = ["--game=DiceShogi", "--human_first", "--type_chance", *QUICK]
    out = converse(cli, monkeypatch, "7\n3\nhistory\n", "human", *flags)
    assert "'7' is not a legal move" in out and "die: 3" in out and "your move> 3\n" in out


def test_the_channel_plays_too(cli, monkeypatch):
    stirred("Hex5", "net.pt.gz", blocks=1, channels=8)
    flags = ["--init_checkpoint=net.pt.gz", "--evaluator=channel", "--num_rollouts=100"]
    assert "after 100 simulations" in converse(cli, monkeypatch, "hint\n", "human", *flags)


def test_an_engine_must_be_named(cli, trained):
    assert "--pure_mcts" in cli.refusal("human", "--game=Hex5")
    assert "either" in cli.refusal("human", "--pure_mcts", "--checkpoint", trained)


@pytest.mark.parametrize("share", [0.035, 0.5, 1])
@pytest.mark.parametrize("clock", [(0.5,), (60,), (0, 5, 1), (2, 10, 5)])
def test_a_clock_is_never_overrun(clock, share):
    clock, overhead = Clock(*clock), 0.001
    for _ in range(100):
        seconds = clock.allowance(share) + overhead
        in_main_time = clock.stones and not clock.stones_left
        assert overhead < seconds < clock.left + (clock.period if in_main_time else 0)
        clock.spend(seconds)


def test_the_clock_sets_the_think_and_is_charged_for_it(cli, monkeypatch):
    flags = ["--game=Hex11", "--pure_mcts", "--total_time=1000", "--time_ratio=0.0001"]
    out = converse(cli, monkeypatch, "", "human", *flags)
    assert float(re.search(r"\((\S+) s left", out)[1]) <= 999.9


@pytest.mark.parametrize("name", FAMILIES)
def test_coordinates_cover_no_cell_and_moves_name_real_cells(name):
    game = _core.load_game(name)
    labels = layout.coordinates(game)
    assert labels or name.startswith("WeakSchur")
    for state in random_states(game, 30):
        board, legal = state.board(), state.legal_moves()
        places = [(round(2 * thing.x), round(2 * thing.y)) for thing in [*labels, *board.cells]]
        assert len(set(places)) == len(places)
        text = diagram(board, labels).plain
        assert len(text.split()) >= len(places)
        for move, cells in zip(legal, layout.cells_of(state, legal), strict=True):
            assert len(re.findall(r"[a-z]+[0-9]+", move)) <= len(cells) or "shogi" in name.lower()


@pytest.mark.parametrize("name", ["Connect4", "Hex5pie", "Havannah4", "Breakthrough", "Othello6"])
def test_a_peer_plays_a_whole_game_by_tp(name):
    game = _core.load_game(name)
    state, pipes = _core.State(game), dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    pipes["stderr"] = subprocess.DEVNULL
    line = command_line("tp", "--game", name, "--human_first", *QUICK)
    with subprocess.Popen(line, text=True, bufsize=1, **pipes) as engine:
        last = (0, 0, 0)
        while True:
            comment = engine.stdout.readline()
            for move in comment.partition(": ")[2].replace("none", "").split():
                last = place_of(game, state, move)
                state.play(move)
            if state.player == _core.NOBODY:
                break
            assert tuple(int(engine.stdout.readline()) for _ in range(3)) == last
            assert engine.stdout.readline().startswith("#")
            for mistake in "99\n0\n0\n", "x\n":
                engine.stdin.write(mistake)
                assert "not" in engine.stdout.readline()
            move = state.random_move(len(state.moves()))
            engine.stdin.write("".join(f"{number}\n" for number in place_of(game, state, move)))
            state.play(move)
        assert engine.stdout.read() == f"# your result: {state.returns[0]:g}\n"
    assert engine.returncode == 0


def test_tp_has_the_original_coordinates(cli, monkeypatch):
    converse(cli, monkeypatch, "2\n0\n0\n", "tp", "--game=Connect4", "--human_first", *QUICK)
    bottom_row = [line for line in cli.err.splitlines() if "X" in line][-1]
    assert bottom_row.index("X") == cli.err.splitlines()[0].index("3")


@pytest.mark.parametrize("name", FAMILIES)
def test_no_two_moves_share_a_place(name):
    game = _core.load_game(name)
    for state in random_states(game, 3):
        moves = state.legal_moves()[:100]
        assert len({place_in_policy(game, state, move) for move in moves}) == len(moves)
