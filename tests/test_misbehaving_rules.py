"""Rules that loop for ever, exit, print, or give their moves awkward names."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import pypolygames
from pypolygames.rules.positions import rules_watchdog
from tests.helpers import TINY, command_line, latest, process, wait_until

RULES = """
import os, pathlib, sys, threading
import pypolygames

class Count(pypolygames.Rules):
    all_moves = [1, 2]
    total = 0

    def legal_moves(self):
        return self.all_moves

    def play(self, move):
        {play}
        self.total, self.player = self.total + move, 1 - self.player

    def result(self):
        return None if self.total < 9 else [1, -1] if self.player else [-1, 1]

    def planes(self, player):
        return [self.total == count for count in range(11)]

    def move_name(self, move):
        return {name}
"""
STUCK_IF_TOLD = "while os.path.exists('stick'): pathlib.Path('stuck').touch()"
TRAIN = [
    "train",
    "--game=own.py",
    "--checkpoint_dir=run",
    *TINY,
    "--eval_share=0",
    "--num_threads=1",
]
EVAL = ["eval", "--game=own.py", "--checkpoint=mcts:20", "--opponent=random", "--num_game_eval=4"]


def write(play="pass", name="str(move)"):
    Path("own.py").write_text(RULES.format(play=play, name=name))


@pytest.mark.parametrize("command", [["check_game", "own.py"], EVAL, [*EVAL, "--num_threads=1"]])
def test_a_method_that_does_not_return_is_named_with_its_position(cli, monkeypatch, command):
    monkeypatch.setattr(rules_watchdog(), "limit", 0)
    monkeypatch.setattr(pypolygames.Rules, "max_call_seconds", 1)
    write("while self.total == 2 and move == 1: pass")  # which the first check of a game misses
    cli(*command, status=2)
    assert "play() does not return, after " in cli.err and "own.py" in cli.err


@pytest.mark.parametrize("wait", ["__import__('time').sleep(1e6)", "input()"])
@pytest.mark.parametrize("command", [["check_game", "own.py"], EVAL])
def test_so_is_one_that_blocks(command, wait):
    write(f"self.total == 2 and move == 1 and {wait}")
    Path("own.py").write_text(Path("own.py").read_text() + "    max_call_seconds = 1\n")
    with subprocess.Popen(command_line(*command), stdin=-1, stderr=-1, text=True) as child:
        assert child.wait(100) == 2
        assert "play() does not return" in (said := child.stderr.read()) and "own.py" in said


@pytest.mark.parametrize("killed", [False, pytest.param(True, marks=pytest.mark.deep)])
def test_a_stuck_self_play_process_is_reported_and_outlives_nothing(killed):
    write(STUCK_IF_TOLD)
    with process(*TRAIN) as run:
        wait_until(lambda: latest("epoch") > 0, run)
        (worker,) = psutil.Process(run.pid).children()
        Path("stick").touch()
        wait_until(Path("stuck").exists, run)
        if killed:
            run.kill()
        else:
            since = Path("stuck").stat().st_mtime
            wait_until(lambda: Path("stuck").stat().st_mtime > since + 3, run)
            run.terminate()
            assert run.wait(60) == 2 and "play() does not return" in run.output()
            assert "Saved run/checkpoint_" in run.output()
        wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)


@pytest.mark.parametrize("command", [["check_game", "own.py"], EVAL])
def test_an_exit_is_no_success(cli, command):
    write("if self.total == 2 and move == 1: sys.exit(0)")
    cli(*command, status=2)
    assert "your code failed after " in cli.err and "SystemExit" in cli.err


def test_what_rules_print_stays_out_of_json_and_gtp():
    write("print('noise'); os.write(1, b'noise')")

    def output(*arguments, typed=""):
        done = subprocess.run(command_line(*arguments), input=typed, capture_output=True, text=True)
        assert done.returncode == 0 and "noise" in done.stderr
        return done.stdout

    assert json.loads(output(*EVAL, "--json"))["wins"] >= 0
    assert output("gtp", "--game=own.py", "--pure_mcts", typed="play b 1\n").strip() == "="


def test_names_with_quotes_are_read_back_and_escapes_never_reach_the_terminal(cli):
    write(name="""['a"b', "c;\\x1b[2Jd\\x07"][move - 1]""")
    cli(*TRAIN, "--num_epoch=0")
    Path("positions.txt").write_text('a"b c;\x1b[2Jd\x07 a"b\n')
    out = cli("analyze", "--game=own.py", "--checkpoint=run", "--positions=positions.txt")
    assert out.startswith('a"b c;d a"b, with O to move')
    cli(*EVAL, "--eval_verbosity=1")
    assert "c;d" in cli.err and not {"\x1b", "\x07"} & set(out + cli.err)


def test_ctrl_c_ends_a_match_that_is_stuck_in_the_rules():
    write("while self.total == 2 and move == 1: pathlib.Path('stuck').touch()")
    Path("own.py").write_text(Path("own.py").read_text() + "    max_call_seconds = 1000\n")
    with process(*EVAL, "--num_threads=1") as match:
        wait_until(Path("stuck").exists, match)
        match.send_signal(signal.SIGINT)
        assert match.wait(60) == 130


def test_a_stop_sent_to_the_whole_job_in_its_warm_up_keeps_the_games_in_play():
    in_worker = "os.getsid(0) == os.getpid()"
    in_actor = "threading.current_thread() is not threading.main_thread()"
    write(f"self.total == 8 and {in_worker} and {in_actor} and pathlib.Path('begun').touch()")
    with process(*TRAIN, "--replay_warmup=100000", "--num_rollouts=0") as run:
        wait_until(Path("begun").exists, run)
        for member in *psutil.Process(run.pid).children(), run:
            member.terminate()
        assert run.wait(60) == 0, run.output()
    assert len(pypolygames.load_replay("run", game="own.py")) > 0


# A collection on the watchdog's thread lets the main one leave the frames that are being walked.
COLLECTING = """
import gc, threading, time
from pypolygames.rules import watchdog

def descend(depth):
    return descend(depth - 1) if depth else time.sleep(0.0003)

watchdog._TICK_SECONDS, main = 0.0005, threading.get_ident()
gc.callbacks.append(lambda *_: threading.get_ident() != main and time.sleep(0.001))
gc.set_threshold(30)
watchdog.Watchdog(set())
for _ in range(300):
    descend(800)
    time.sleep(0.002)
"""


def test_a_collection_cannot_crash_the_watchdog():
    assert subprocess.run([sys.executable, "-c", COLLECTING]).returncode == 0
