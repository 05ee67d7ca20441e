"""A player as one file of C++, built as its users would build it."""

import ctypes
import json
import subprocess
import sys
from pathlib import Path

import pytest

import pypolygames
from pypolygames.evaluation import levels
from tests.helpers import ROOT, TINY, find_program, random_states

EXAMPLES = ROOT / "examples"
STRICT = ["-Wall", "-Wextra", "-Werror"]


@pytest.fixture(autouse=True)
def briefly(monkeypatch):
    monkeypatch.setattr(levels, "_MOST_SECONDS", 0.1)


def export(cli, game, *flags):
    new = ["--num_epoch=0", "--eval_share=0", "--checkpoint_dir=run"]
    cli("train", "--game", game, *(flags or TINY), *new)
    cli("export", "--game", game, "--checkpoint=run", "--out=bot.cc")
    return pypolygames.load_agent("run", game=str(game))


def build(compiler, level):
    flags = ["-std=c++20", level, *STRICT, "-fPIC", "-shared", "bot.cc", "-o", "libbot.so"]
    subprocess.run([find_program(compiler), *flags], check=True)
    library = str(Path("libbot.so").absolute())
    subprocess.run(
        ["cc", *STRICT, "-I.", EXAMPLES / "native/play.c", library, "-o", "play"], check=True
    )
    return library


def check_against(agent, library):
    states = random_states(agent.game._core, 60)
    lines = "".join(f"{' '.join(own.moves())}\n" for own in states)
    answers = subprocess.check_output(["./play", "0"], input=lines, text=True).splitlines()
    for own, answer in zip(states, answers, strict=True):
        found = agent.analyze(pypolygames.State(agent.game, own), num_rollouts=0)
        move, value = answer.split()
        assert float(value) == pytest.approx(found.value, abs=1e-3)
        assert (
            agent.game.hides_information or found.policy[move] > max(found.policy.values()) - 1e-4
        )
    for command in ["./play"], [sys.executable, "-I", "-S", EXAMPLES / "native/play.py", library]:
        moves, result = subprocess.check_output(command, text=True).splitlines()
        state = agent.game.new_state()
        for move in moves.split():
            state.play(move)
        assert float(result.split()[-1]) == pytest.approx(state.returns[0], abs=1e-4)


def test_rules_in_python_play_from_c_and_mistakes_are_told(cli):
    agent = export(cli, EXAMPLES / "pig.py")
    check_against(agent, path := build("g++", "-O0"))
    library = ctypes.CDLL(path)
    library.bot_new.restype, library.bot_policy.restype = ctypes.c_void_p, ctypes.c_double
    for name in "error", "legal_move", "think", "think_at_level", "roll":
        getattr(library, f"bot_{name}").restype = ctypes.c_char_p
    bot, no_limit = ctypes.c_void_p(library.bot_new(0)), ctypes.c_double(0)
    for call, failure, cause in [
        (lambda: library.bot_play(bot, b"nonsense"), -3, b"not a legal move"),
        (lambda: library.bot_play(bot, None), -3, b"NULL"),
        (lambda: library.bot_player(None), -3, b"NULL"),
        (lambda: library.bot_reset(bot, b"nonsense"), -3, b"position"),
        (lambda: library.bot_legal_move(bot, 99), None, b"index"),
        (lambda: library.bot_think(bot, -1, no_limit), None, b"negative"),
        (lambda: library.bot_think_at_level(bot, 11), None, b"1 to 10"),
        (lambda: library.bot_roll(bot), None, b"chance"),
    ]:
        assert call() == failure and cause in library.bot_error()
    legal = [library.bot_legal_move(bot, i) for i in range(library.bot_move_count(bot))]
    assert [own.decode() for own in legal] == agent.game.new_state().legal_moves()
    assert library.bot_think(bot, 50, no_limit) in legal
    assert sum(library.bot_policy(bot, own) for own in legal) == pytest.approx(1)
    library.bot_free(bot)


@pytest.mark.deep
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize(
    ("game", "flags"),
    [
        ("Go5", []),
        ("Minishogi", ["--method=alphabeta"]),
        (EXAMPLES / "domineering.cc", []),
        (EXAMPLES / "liars_dice.py", []),
    ],
    ids=lambda own: Path(own).name if isinstance(own, str | Path) else "",
)
def test_each_kind_of_player_builds_with_no_warning(cli, compiler, game, flags):
    check_against(export(cli, game, *flags), build(compiler, "-O2"))


@pytest.mark.deep
def test_no_name_clashes_with_one_of_any_family(cli):
    for number, game in enumerate(
        {own["family"]: own["name"] for own in json.loads(cli("games", "--json"))}.values()
    ):
        cli("train", "--game", game, *TINY, "--num_epoch=0", f"--checkpoint_dir={number}")
        cli("export", f"--checkpoint={number}", "--out=bot.cc")
        subprocess.run(["c++", "-std=c++20", *STRICT, "-fsyntax-only", "bot.cc"], check=True)
        subprocess.run(["cc", *STRICT, "-fsyntax-only", "-x", "c", "bot.cc"], check=True)


def test_what_cannot_run_there_is_refused(cli):
    flags = ["--num_epoch=0", "--checkpoint_dir=run", "--model_name=NanoFCLogitModel"]
    cli("train", "--game=TicTacToe", *flags)
    assert "run in C++" in cli.refusal("export", "--checkpoint=run", "--out=bot.cc")
