"""Rules with declared state, compiled: they mean what they do in Python, or are not used."""

import importlib.util
import logging
import random
import subprocess
import textwrap
from pathlib import Path

import numpy as np
import pytest

import pypolygames
from pypolygames.games import loading
from pypolygames.rules import own_game
from pypolygames.rules.compiler import building, comparison, entries, linker
from pypolygames.rules.positions import rules_watchdog
from tests import programs
from tests.helpers import ROOT, TINY

EXAMPLES = ["connect_four", "yavalath", "kalah", "pig", "quoridor", "morris", "backgammon"]
EXAMPLES += ["liars_dice", "hearts", "draughts"]

# Nim, with a line of the test's that runs only when a lone stone is left.
NIM = """
import itertools, random
from pypolygames import Number, Rules

SEEN = {}

class Nim(Rules):
    left = Number(0, 7, start=7)

    def legal_moves(self):
        return [take for take in (1, 2) if take <= self.left]

    def play(self, take):
        self.left -= take
        self.player = 1 - self.player
        if self.left == 1:
            LINE

    def result(self):
        return None if self.left else self.win_for(1 - self.player)
"""


@pytest.fixture(autouse=True)
def compiling(monkeypatch):
    monkeypatch.delenv("POLYGAMES_INTERPRET")
    monkeypatch.setattr(comparison, "_SECONDS", 0.2)


def nim(line="pass"):
    Path("nim.py").write_text(NIM.replace("LINE", line))
    return "nim.py"


def warnings_of(caplog, load):
    logging.getLogger("pypolygames").addHandler(caplog.handler)
    try:
        game = load()
    finally:
        logging.getLogger("pypolygames").removeHandler(caplog.handler)
    return game, list(dict.fromkeys(r.message for r in caplog.records if r.levelname == "WARNING"))


def play_alike(name, options=None, games=2):
    both = [pypolygames.load_game(name, options, interpret=own) for own in (False, True)]
    assert [game._core.in_python for game in both] == [False, True]
    assert both[0]._core.digest == both[1]._core.digest  # so checkpoints and replays serve both
    rng = random.Random(1)
    for _ in range(games):
        compiled, interpreted = (game.new_state() for game in both)
        for ply in range(150):
            assert compiled.legal_moves() == interpreted.legal_moves()
            assert (compiled.player, compiled.returns) == (interpreted.player, interpreted.returns)
            assert compiled._core.probabilities() == pytest.approx(
                interpreted._core.probabilities()
            )
            assert ply % 10 or str(compiled) == str(interpreted)
            if compiled.is_over:
                break
            if compiled.player is not None:
                assert np.array_equal(compiled.planes(), interpreted.planes())
                assert compiled.policy_indices() == interpreted.policy_indices()
            move = rng.choice(compiled.legal_moves())
            compiled.play(move)
            interpreted.play(move)


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_compiles_and_is_the_same_game(name):
    play_alike(ROOT / f"examples/{name}.py")


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(own, marks=pytest.mark.deep) for own in range(2, 10))]
)
def test_random_programs_agree_with_python_errors_included(seed):
    bodies, finished = programs.random_bodies(seed, 200), 0
    for body, (wanted, found) in zip(bodies, programs.both_ways(bodies), strict=True):
        if isinstance(wanted, Exception):
            assert isinstance(found, programs.Fault), body
            assert " is raised" not in found or type(wanted).__name__ in found, body
        else:
            assert found == wanted, body
            finished += 1
    assert 0.3 < finished / len(bodies) < 0.8


@pytest.mark.deep
@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_builds_are_clean_under_the_sanitizers():
    compiler = ["c++", "-std=c++20", f"-I{ROOT}", "-D_GLIBCXX_ASSERTIONS", "-w"]
    compiler += ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
    sources = [*ROOT.glob("games/compiled/*.cc"), ROOT / "tests/sanitized_rules.cc"]
    sources += [ROOT / f"cpp/bindings/{own}.cc" for own in ("hosted_game", "compiled_host")]
    core = "conformance", "encoder", "game", "planes", "state", "text"
    sources += [ROOT / f"games/core/{own}.cc" for own in core]
    Path("all.cc").write_text("".join(f'#include "{own}"\n' for own in sources))
    subprocess.run([*compiler, "-c", "all.cc"], check=True)
    builds = [(programs.translated(programs.random_bodies(1, 200))[1], ["steps"])]
    for name in EXAMPLES:
        adapter = own_game.from_file(ROOT / f"examples/{name}.py").adapter({})
        builds.append((linker.translate(adapter.rules, entries.standalone(adapter)), []))
    for translation, arguments in builds:
        Path("rules.cc").write_text(translation.source)
        Path("constants").write_bytes(translation.constants)
        subprocess.run([*compiler, "rules.cc", "all.o"], check=True)
        subprocess.run(["./a.out", "constants", *arguments], check=True)


def test_pieces_are_found_by_whatever_equals_them():
    setup = "self.men[0, 0] = self.men[1, 1] = 1, 'king'\nself.men[0, 1] = 0, 'man'\n"
    counts = {"(1, 'king')": 2, "(True, 'ki' + 'ng')": 2, "(0.0, 'man')": 1, "self.men[0, 1]": 1}
    counts |= {"None": 1, "(1, 'man')": 0, "[1, 'king']": 0, "([], 1)": 0, "Anything()": 3}
    bodies = [f"{setup}return self.men.count({own}), self.men.where({own})" for own in counts]
    for (wanted, found), count in zip(programs.both_ways(bodies), counts.values(), strict=True):
        assert found == wanted and f"(({count}, [" in wanted


def test_what_would_hang_or_crash_is_a_fault():
    faults = {
        "x = 1\nwhile x < 2**200:\n    x *= 3": "over 127 bits",
        "def down(n):\n    return down(n + 1)\ndown(0)": "too deep",
        "a = []\na.append(a)\nb = []\nb.append(b)\na == b": "too deep",
        "if self.count:\n    x = 1\nreturn x": "before it has a value",
        "TABLE[0].append(1); TABLE[0].pop()": "a constant",
        "a = [0] * 99\nfor _ in range(19):\n    a = a + a": "a list has over|over 256 MB",
        "return self.board[3, 0]": "KeyError",
        "self.count = 21": "ValueError",
    }
    found = [own for _, own in programs.both_ways([*faults], in_python=False)]
    for fault, causes in zip(found, faults.values(), strict=True):
        assert any(cause in fault for cause in causes.split("|")), fault


def test_rules_may_write_their_planes_list_their_moves_and_give_chances():
    source = """
        from pypolygames import Flag, Number, Rules

        class Race(Rules):
            far, is_rolling = Number(0, 12), Flag()
            all_moves = ["walk", "roll"]

            def legal_moves(self):
                return self.all_moves

            def chances(self):
                return {0: 0.25, 3: 0.75} if self.is_rolling else None

            def play(self, move):
                self.is_rolling = move == "roll"
                if not self.is_rolling:
                    self.far += 1 if move == "walk" else move
                    self.player = 1 - self.player

            def result(self):
                return self.win_for(1 - self.player) if self.far >= 9 else None

            def planes(self, player):
                return [self.far / 9, self.is_rolling, player == self.player]
    """
    Path("race.py").write_text(textwrap.dedent(source))
    play_alike("race.py", games=5)


def test_one_build_serves_all_options_and_outlasts_a_comment():
    def source(path, options):
        adapter = own_game.from_file(Path(path)).adapter(options)
        return linker.translate(adapter.rules, entries.for_play(adapter)).source

    quoridor = ROOT / "examples/quoridor.py"
    Path("noted.py").write_text(f"# A note\n{quoridor.read_text()}")
    assert source(quoridor, {"size": "5"}) == source("noted.py", {"size": "3", "walls": "1"})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("print(end='')", "they use print, at line 17 of nim.py"),
        ("random.random()", "they use Random.random, at line 17 of nim.py"),
        ("with open(__file__): pass", r"they use `with open(__file__):`, at line 17"),
        ("SEEN[take] = 1", "a constant, or a cached result, is changed, at line 17 of nim.py"),
        ("'a'.casefold()", "they use str.casefold, at line 17 of nim.py"),
    ],
)
def test_rules_outside_the_subset_are_interpreted_with_one_line(caplog, line, cause):
    game, (warning,) = warnings_of(caplog, lambda: pypolygames.load_game(nim(line)))
    assert game._core.in_python
    assert "run in the interpreter" in warning and "times slower" in warning and cause in warning


def test_with_no_compiler_the_line_says_what_to_install(caplog, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    assert not pypolygames.load_game(nim("'with zig'"))._core.in_python
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    game, (warning,) = warnings_of(caplog, lambda: pypolygames.load_game(nim("'with none'")))
    assert game._core.in_python and "pip install ziglang" in warning


def test_a_build_that_differs_from_python_is_not_used(caplog):
    # Python makes two such tuples, and compiled rules hold each as the same word.
    line = "self.left -= (take, take) is (take + 0, take)"
    game, (warning,) = warnings_of(caplog, lambda: pypolygames.load_game(nim(line)))
    assert game._core.in_python and "their build differs in the state, after" in warning


@pytest.fixture
def unsampled(monkeypatch):
    """As if the last line were too rare for any random game to reach it."""
    monkeypatch.setattr(comparison, "first_difference", lambda *_: None)
    monkeypatch.setattr(own_game.RulesAdapter, "_sample_of_moves", lambda _: [(0, 1), (0, 2)])


def test_an_error_gives_the_authors_traceback_with_the_moves(unsampled):
    game = pypolygames.load_game(nim("[][take]"))
    assert not game._core.in_python
    state = game.new_state()
    state.play("2")
    state.play("2")
    with pytest.raises(ValueError, match=r'(?s)after 2 2 2\n.*nim.py", line 17.*IndexError'):
        state.play("2")
    with pytest.raises(ValueError, match=r"(?s)your code failed after [12 ]+\n.*IndexError"):
        pypolygames.evaluate("mcts:50", "mcts:50", game=game, num_game_eval=2)


def test_an_endless_loop_is_reported(unsampled, monkeypatch):
    monkeypatch.setattr(pypolygames.Rules, "max_call_seconds", 1)
    monkeypatch.setattr(rules_watchdog(), "limit", 1)
    state = pypolygames.load_game(nim("while True: pass")).new_state()
    with pytest.raises(ValueError, match=r"play\(\) does not return, after 2 2 2"):
        for move in "222":
            state.play(move)


def test_beyond_a_limit_of_compiled_code_the_interpreter_goes_on(unsampled, caplog):
    name = nim("self.left = 2**200 // 2**200")

    def match():
        return pypolygames.evaluate("mcts:200", "random", game=name, num_game_eval=4)

    result, (warning,) = warnings_of(caplog, match)
    assert result["wins"] >= 2 and result["draws"] == 0
    assert "falls back on the interpreter" in warning and "127 bits, at line 17" in warning


def test_a_run_goes_on_with_its_data_whether_it_is_compiled_or_not(cli):
    flags = ["--game", ROOT / "examples/pig.py", *TINY, "--eval_share=0", "--checkpoint_dir=run"]
    cli("train", *flags, "--num_epoch=1", "--deterministic", "--interpret")
    stored = len(pypolygames.load_replay("run", game=ROOT / "examples/pig.py"))
    cli("train", *flags, "--num_epoch=2", "--num_threads=2")
    assert "warning" not in cli.err
    assert len(pypolygames.load_replay("run", game=ROOT / "examples/pig.py")) >= stored > 0


def test_check_game_says_whether_the_rules_are_compiled(cli):
    for flags, compiled in ([], True), (["--interpret"], False):
        assert cli.json("check_game", nim(), "--num_games=2", *flags)[0]["compiled"] is compiled


def test_a_search_proves_with_compiled_rules_that_are_cheap():
    game = loading.load(str(ROOT / "examples/connect_four.py"), interpret=False)
    costly = loading.load(str(ROOT / "examples/morris.py"), interpret=False)
    assert (game.costly_moves, costly.costly_moves) == (False, True)


def test_a_page_refuses_a_drawing_that_does_not_compile():
    Path("nim.py").write_text(
        NIM.replace("LINE", "pass") + "\n    def draw(self):\n        return ascii(self.left)\n"
    )
    game = loading.load("nim.py", interpret=False)
    assert not game.in_python
    with pytest.raises(building.NotCompiledError, match="they use ascii, at line 23"):
        building.standalone_source(loading.adapter_of(game), game)
