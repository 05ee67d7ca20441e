import gzip
import io
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import torch

import pypolygames
from pypolygames import _core
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.games import loading
from pypolygames.models import own_model
from pypolygames.models.spec import ModelSpec
from tests.helpers import (
    ROOT,
    TINY,
    converse,
    free_port,
    latest,
    newest,
    process,
    read_lines,
    wait_until,
)
from tests.test_inference import assert_native_matches

EXAMPLES = ROOT / "examples"
CONNECT_FOUR = (EXAMPLES / "by_hand/connect_four.py").read_text()
BRIEF = [*TINY, "--num_epoch=1", "--num_threads=1", "--checkpoint_dir=run"]


@pytest.fixture(autouse=True)
def as_in_a_new_process(monkeypatch):
    monkeypatch.setattr(loading, "_own_rules", {})
    monkeypatch.setattr(own_model, "_loaded", {})


def variant(old="", new="", *, extra=""):
    assert old in CONNECT_FOUR
    Path("game.py").write_text(CONNECT_FOUR.replace(old, new, 1) + extra)
    return "game.py"


def test_the_commands_that_a_run_suggests_name_its_own_code(cli):
    network = f"--model_name={EXAMPLES}/squeeze_net.py:Net"
    cli("train", "--game", variant(), network, *TINY, "--num_epoch=0", "--checkpoint_dir=my run")
    limits = {"human": [], "eval": ["--num_game_eval=1", "--opponent=random"]}
    suggested = re.findall(r"(?m)^  pypolygames (.*)", cli.err)
    assert len(suggested) == 3
    for line in suggested:
        command, *flags = shlex.split(line, comments=True)
        flags += limits.get(command, ["--num_epoch=0"])
        with process(command, *flags, "--devices=cpu") as child:
            assert child.wait(120) == 0, child.output()


def test_the_tutorials_game_is_played_to_its_end(cli, monkeypatch):
    page = (ROOT / "docs/own-game.md").read_text()
    Path("square.py").write_text(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0])
    moves = "typo\n" + "".join(f"{column}{row}\n" for column in "abcde" for row in "12345")
    out = converse(
        cli, monkeypatch, moves, "human", "--game=square.py", "--pure_mcts", "--num_rollouts=20"
    )
    assert "not a legal move" in out and re.search("The game is (won|drawn)", out)


def test_connect_four_in_python_is_short_and_has_the_built_in_rules(cli):
    assert len(CONNECT_FOUR.splitlines()) < 60
    assert cli("perft", "--game", variant(), "--depth=4") == "2401\n"
    match = ["eval", "--checkpoint=random", "--opponent=random", "--num_game_eval=60"]
    cli(*match, "--game=game.py", "--out=.")
    for record in read_lines("games.jsonl"):
        state = pypolygames.load_game("Connect4").new_state()
        for move in record["moves"]:
            state.play(move)
        assert state.is_over and state.returns == record["returns"]


@pytest.mark.parametrize(
    ("file", "options"), [("kalah.py", []), ("pig.py", ["players=6"]), ("domineering.cc", [])]
)
def test_each_example_is_checked_trained_and_played(cli, file, options):
    game = ["--game", EXAMPLES / file]
    options = ["--game_options", *options] if options else []
    assert "keeps the contract" in cli("check_game", EXAMPLES / file, "--num_games=5", *options)
    cli("train", *game, *options, *BRIEF, "--tournament_mode", "--predict_end_state")
    assert ("1 processes" in cli.err) == file.endswith(".py") and latest("simulations") > 0
    assert_native_matches(newest("run"))
    flags = ["--num_game_eval=6", "--num_rollouts_eval=4", "--opponent=mcts:4"]
    (match,) = cli.json("eval", *game, "--checkpoint=run", *flags)
    assert len(match["by_seat"]) == (6 if options else 2)
    assert cli.json("analyze", *game, "--checkpoint=run")[0]["policy"]


@pytest.mark.parametrize(("blocks", "channels"), [(0, 5), (2, 32)])
def test_a_dense_policy_over_a_board_runs_natively(blocks, channels):
    game = loading.load("openspiel:pentago")
    assert game.encoders[0].policy_planes == 0
    assert_native_matches(Checkpoint.untrained(ModelSpec.default(game, blocks, channels), 1))


@pytest.mark.parametrize(
    ("old", "new", "explanation"),
    [
        ('("left_right",)', '("up_down",)', r"a symmetry does not map legal moves.*at the start"),
        ('("left_right",)', '("diagonal",)', "needs a square board"),
        ('("left_right",)', '("mirror",)', "choose from left_right"),
        (", (1, -1)]", "]", r"a symmetry .*, after \d( \d)+"),
        (
            "    def result",
            "    def copy(self):\n        return __import__('copy').copy(self)\n\n    def result",
            r"a copy shares state.*, after \d\n",
        ),
        ("return self.returns", "return None", r"no legal move, but result\(\) says"),
        ("return self.returns", "return 0", r"a list with a number .* not 0, at the start"),
        ("[-1, 1]\n", "{-1, 1}\n", r"a list with a number .* not \{"),
        ("[-1, 1]\n", "{0: -1, 1: 1}\n", r"a list with a number .* not \{"),
        ("[-1, 1]\n", "[0, 1]\n", "zero-sum returns do not sum to zero"),
        ("self.stones[::-1] if", "self.stones[:1] if", r"shape \(1, 6, 7\), not \(2, 6, 7\)"),
        ("self.stones[::-1] if player else self.stones", "[[1], [1, 2]]", "rows of equal length"),
        ("self.stones[::-1] if", "self.stones + np.nan if", "not finite"),
        ("1 - self.player", "self.player + 1", r"player is 2, not one of 0 to 1, after \d \d\n"),
        ("str(move[1] + 1)", "'drop'", "two moves share a name"),
        ("ndindex(ROWS, COLUMNS)", "ndindex(1, COLUMNS)", r"\(5, 0\) is not in all_moves"),
        ("row, column] = 1\n", "row, column] = np.random.rand()\n", "one move has two results"),
        ("[ROWS - 1] * COLUMNS", "[np.random.randint(6)] * COLUMNS", "start differently"),
        ("tuple(np.ndindex(ROWS, COLUMNS))", "np.ndindex(6, 7)", "all_moves must be a list"),
        ("row, column = move\n", "return\n", "has not ended in 1,000 plies.*set max_plies"),
        (
            "    def result",
            "    def chances(self):\n        return {1: 0.5, 2: 0.6}\n\n    def result",
            "not 2 that sum to 1.1",
        ),
        ("row, column = move\n", "row = move.row\n", r'(?s)after \d\n.*game.py", line 23, in play'),
        ("    def result(self)", "    def results(self)", "abstract method.* .?result"),
        ("(pypolygames.Rules)", "", "one subclass of pypolygames.Rules, not 0"),
        ("ROWS, COLUMNS = 6, 7", "ROWS, COLUMNS = 6 7", r"(?s)line 7.*SyntaxError"),
    ],
)
def test_each_fault_is_explained(cli, old, new, explanation):
    cli("check_game", variant(old, new), "--num_games=200", status=2)
    assert re.search(explanation, cli.err) and "rules_adapter" not in cli.err


@pytest.mark.parametrize(
    ("old", "new", "warning"),
    [
        ("self.player = 1 - self.player", "pass", "does play() set self.player?"),
        ("self.stones[::-1] if player else self.stones", "0 * self.stones", "never changed"),
    ],
)
def test_a_likely_slip_gets_a_warning(cli, old, new, warning):
    cli("check_game", variant(), "--num_games=4")
    assert not cli.err
    cli("check_game", variant(old, new), "--num_games=4")
    assert warning in cli.err


def test_a_board_that_the_class_holds_is_explained_by_any_command(cli):
    own = "    def __init__(self):\n        self.stones = np.zeros((2, ROWS, COLUMNS), np.float32)"
    shared = "    stones = np.zeros((2, ROWS, COLUMNS), np.float32)\n\n    def __init__(self):"
    game = variant(own, shared)
    assert "a copy shares state" in cli.refusal("perft", "--game", game, "--depth=1")


def test_training_checks_the_game_first_and_options_too(cli):
    assert "a symmetry" in cli.refusal("train", "--game", variant("left_right", "up_down"))
    kalah = ["train", "--game", EXAMPLES / "kalah.py", "--game_options"]
    assert "valid options: seeds" in cli.refusal(*kalah, "beans=3")
    assert "must be a whole number" in cli.refusal(*kalah, "seeds=many")


@pytest.mark.parametrize("flags", [[], ["--deterministic"]])
def test_an_exception_in_the_rules_is_shown_and_the_run_saves(cli, flags):
    trap = "if __import__('os').path.exists('run/checkpoint_2.pt.gz'): raise KeyError('late')"
    game = variant("row, column = move\n", f"row, column = move\n        {trap}\n")
    cli("train", "--game", game, *BRIEF, "--num_epoch=100000", "--eval_share=0", *flags, status=2)
    assert re.search(r'(?s)failed after \d.*game.py", line 24, in play.*KeyError: .late.', cli.err)
    Path("run").rename("saved")  # which springs the trap no more
    assert newest("saved").counters.step == latest("step", "saved") >= 10


def test_a_checkpoint_names_its_file_but_never_runs_it(cli):
    cli("train", "--game", variant(), *BRIEF, "--num_epoch=0")
    loading._own_rules.clear()
    variant(extra="open('ran', 'w').close()\n")
    assert "give --game game.py" in cli.refusal("analyze", "--checkpoint=run")

    content = torch.load(io.BytesIO(gzip.decompress(Path("run/checkpoint_0.pt.gz").read_bytes())))
    content["game"] = {"name": "game.py", "version": 1, "options": {}}
    torch.save(content, forged := io.BytesIO())
    Path("forged").write_bytes(gzip.compress(forged.getvalue()))
    assert "unknown game" in cli.refusal("analyze", "--checkpoint=forged")

    cli("analyze", "--checkpoint=run", "--game=game.py", "--num_rollouts=0")
    assert "game.py has changed" in cli.err and Path("ran").exists()
    variant("self.stones[::-1] if player else self.stones", "self.stones[:1]")
    assert "no longer those" in cli.refusal("analyze", "--checkpoint=run", "--game=game.py")


FROM_SETS = """
import enum, pypolygames

Suit = enum.Enum("Suit", "clubs hearts spades")
WORDS = {"one", "two", "three", "four"}


class Cards(pypolygames.Rules):
    all_moves = list({*WORDS, *Suit, *((0, 1, w) for w in WORDS), *map(frozenset, WORDS), 7, None})
    played = ()

    def legal_moves(self):
        return set(self.all_moves) - set(self.played)

    def chances(self):
        return dict.fromkeys(WORDS, 1 / 4) if len(self.played) % 2 else None

    def play(self, move):
        self.played += (move,)

    def result(self):
        return [0, 0] if len(self.played) == 8 else None

    def planes(self, player):
        return [[self.played.count(word), len(self.played)] for word in sorted(WORDS)]

    def move_name(self, move):
        return "".join(sorted(move)) + "!" if type(move) is frozenset else super().move_name(move)
"""


def test_moves_from_a_set_have_the_same_logits_in_every_process():
    Path("cards.py").write_text(FROM_SETS)
    program = (
        "import pypolygames; game = pypolygames.load_game('cards.py'); state = game.new_state()\n"
        "print(game._core.digest, sorted(zip(state.legal_moves(), state._core.logits())))"
    )
    seen = {
        subprocess.check_output([sys.executable, "-c", program], env={"PYTHONHASHSEED": seed})
        for seed in "123"
    }
    assert len(seen) == 1


def test_planes_that_change_under_an_unchanged_file_are_noticed(cli, monkeypatch):
    # As when they are read from a set, or from a module that the file imports.
    flip = "player != ('FLIP' in __import__('os').environ) else"
    game = ["--game", variant("player else", flip)]
    cli("train", *game, *BRIEF, "--deterministic")
    cli("analyze", *game, "--checkpoint=run", "--num_rollouts=0")
    assert not cli.err
    monkeypatch.setenv("FLIP", "1")
    cli("train", *game, *BRIEF, "--deterministic")
    assert "game.py is unchanged, but its planes" in cli.err and "Set aside" in cli.err


def test_a_game_object_takes_other_options_from_python():
    game = pypolygames.load_game(EXAMPLES / "kalah.py")
    match = {"num_game_eval": 2, "game_options": {"seeds": 1}, "out": "."}
    pypolygames.evaluate("random", "random", game=game, **match)
    assert read_lines("games.jsonl")[0]["game"]["options"] == {"seeds": "1"}


def test_a_far_worker_needs_the_same_files(cli):
    address = f"tcp://127.0.0.1:{free_port()}"
    shutil.copy(variant(extra="# changed\n"), "other.py")
    flags = [*TINY, "--checkpoint_dir=run", "--num_threads=1", "--epoch_len=50", "--eval_share=0"]
    Path("net.py").write_text((EXAMPLES / "squeeze_net.py").read_text().replace("relu", "tanh"))
    network = f"--model_name={EXAMPLES}/squeeze_net.py:Net"
    with process("train", "--game", variant(), network, *flags, "--listen", address) as learner:
        wait_until(lambda: latest("step"), learner)
        for code, cause in [
            ([], "give --game game.py"),
            (["--game=game.py", "--model_name=net.py:Net"], "net.py is not the code that"),
            (["--game=other.py", network], "other.py has changed"),
        ]:
            cli("train", "--connect", address, *code, "--max_time=60", status=2)
            assert cause in cli.err.splitlines()[-1]
        with process("train", "--connect", address, "--game=game.py", network) as worker:
            wait_until(lambda: "plays ConnectFour" in worker.output(), learner, worker)


def test_cpp_is_compiled_once_and_its_faults_are_shown(cli):
    source = (EXAMPLES / "domineering.cc").read_text()
    for text, cause in [
        (
            "int main() { oops; }",
            r"game.cc:1:14: error: .oops. was not declared|undeclared identifier",
        ),
        ("", "one Registration, not 0"),
        (source.replace(".contract = 1", ".contract = 99"), "written for version 99"),
        (source.replace("return cell; }", "return cell / 2; }"), "share a logit, at the start"),
    ]:
        Path("game.cc").write_text(text)
        cli("check_game", "game.cc", status=2)
        assert re.search(cause, cli.err)
    shutil.copy("game.cc", "copy.cc")
    assert cli("perft", "--game=copy.cc", "--depth=1") == "56\n" and "Compiling" not in cli.err
    assert "Domineering" not in [family.name for family in _core.families()]


def test_a_class_trains_from_python_and_a_callback_can_stop_it():
    class Nim(pypolygames.Rules):
        all_moves, left = (1, 2, 3), 10

        def legal_moves(self):
            return self.all_moves[: self.left]

        def play(self, move):
            self.left, self.player = self.left - move, 1 - self.player

        def result(self):
            return None if self.left else [2 * self.player - 1, 1 - 2 * self.player]

        def planes(self, player):
            return [self.left == count for count in range(11)]

    def stop_at_three(metrics):
        if metrics["epoch"] == 3:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        pypolygames.train(
            Nim, on_epoch=stop_at_three, epoch_len=30, deterministic=True, devices="cpu"
        )
    agent = pypolygames.load_agent("runs/nim", game=Nim)
    assert newest("runs/nim").counters.step == 90
    assert agent.analyze(agent.game.new_state(), num_rollouts=0).move == "2"
    assert pypolygames.evaluate("runs/nim@0", "random", game=Nim, opening_plies=0)["score"] > 0.8
    with pytest.raises(ValueError, match="unknown setting: epochs"):
        pypolygames.train(Nim, epochs=3)


@pytest.mark.parametrize("name", [*(f.examples[0] for f in _core.families()), EXAMPLES / "pig.py"])
def test_a_state_draws_itself_in_a_notebook(name):
    state = pypolygames.load_game(name).new_state()
    picture = ElementTree.fromstring(state._repr_svg_())
    board = state._core.board()
    assert len(picture.findall(".//{*}circle")) == len(board.cells)
    assert all(note in list(picture.itertext()) for note in board.notes if note)


@pytest.mark.parametrize(
    ("name", "cell", "fill"), [("Chess", "e1", "#ffffff"), ("Othello", "e4", "#222222")]
)
def test_the_first_players_pieces_have_their_own_colour(name, cell, fill):
    picture = ElementTree.fromstring(pypolygames.load_game(name).new_state()._repr_svg_())
    assert picture.find(f".//{{*}}g[{{*}}title='{cell}']/{{*}}circle").get("fill") == fill
