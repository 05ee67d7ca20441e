import itertools
import logging
import random
from pathlib import Path

import pytest

import pypolygames
from pypolygames.games import checking, loading
from pypolygames.rules.hidden_information import find_hidden_fact
from tests.helpers import ROOT, TINY, user_game
from tests.own_games import Boxes, Count, Dice, Kuhn

KUHN = "from tests import own_games\n\nclass Poker(own_games.Kuhn):\n    hides_information = {}\n"


class Pennies(pypolygames.Rules):
    """Both choose at once."""

    all_moves, chosen = (0, 1), ()

    def legal_moves(self):
        return self.all_moves

    def play(self, move):
        self.chosen, self.player = (*self.chosen, move), 1 - self.player

    def result(self):
        if len(self.chosen) == 2:
            return [1, -1] if self.chosen[0] == self.chosen[1] else [-1, 1]
        return None

    def planes(self, player):
        return [self.chosen[player : player + 1] == (move,) for move in self.all_moves]


class Guess(Pennies):
    """A coin that no one sees."""

    players = 1

    def chances(self):
        return None if self.chosen else {0: 0.5, 1: 0.5}

    def play(self, move):
        self.chosen += (move,)

    def result(self):
        return (returns := super().result()) and returns[:1]

    def planes(self, player):
        return [len(self.chosen)]


class OpenKuhn(Kuhn):
    def planes(self, player):
        return super().planes(player) + super().planes(1 - player)


class Race(pypolygames.Rules):
    """All see the die, but the planes leave it out."""

    all_moves, die = ("go", "hinder"), None

    def __init__(self):
        self.places, self.turns = [0, 0], 0

    def legal_moves(self):
        return self.all_moves

    def chances(self):
        return None if self.die else dict.fromkeys([1, 2, 3], 1 / 3)

    def play(self, move):
        if self.die is None:
            self.die = move
            return
        self.places[self.player ^ (move == "hinder")] += self.die if move == "go" else -self.die
        self.die, self.player, self.turns = None, 1 - self.player, self.turns + 1

    def result(self):
        if self.turns == 8:
            return [1, -1] if self.places[0] > self.places[1] else [-1, 1]
        return None

    def planes(self, player):
        return [self.places[player], self.places[1 - player]]  # nor do they count the turns


@pytest.mark.parametrize("command", ["playtest", "train", "check_game"])
def test_a_move_that_no_planes_show_is_hidden(cli, command):
    assert "hidden information" in cli.refusal(command, "--game", user_game("rps"))


def test_no_playtest_is_made_of_a_game_that_says_it_hides_something(cli):
    Path("poker.py").write_text(KUHN.format(True))
    assert "hidden information" in cli.refusal("playtest", "--game=poker.py")


def hidden_fact(rules, seed):
    adapter = loading.adapter_of(pypolygames.load_game(rules)._core)
    return find_hidden_fact(adapter, random.Random(seed), lambda: None)


@pytest.mark.parametrize("rules", [Kuhn, Pennies, Guess])
def test_hidden_information_is_found(rules):
    assert all(hidden_fact(rules, seed).is_certain for seed in range(5))


@pytest.mark.parametrize(
    "rules", [OpenKuhn, Dice, Count, Boxes, *sorted(ROOT.glob("examples/by_hand/*.py"))]
)
def test_a_game_of_perfect_information_passes(rules):
    assert hidden_fact(rules, 0) is None


def test_planes_that_leave_out_a_public_die_are_not_refused():
    assert not any(hidden_fact(Race, seed).is_certain for seed in range(3))


class OpenCoin(Guess):
    def draw(self):
        return str(self.chosen)


class BlindRace(Race):
    die = 1  # the first is not rolled

    def planes(self, player):
        return [self.turns]


@pytest.mark.parametrize("rules", [OpenCoin, BlindRace])
def test_what_is_drawn_or_rolled_in_play_gets_only_a_warning(rules):
    assert not any(hidden_fact(rules, seed).is_certain for seed in range(3))


def test_it_is_refused_with_an_example_unless_the_class_knows(cli):
    Path("poker.py").write_text(KUHN.format(False))
    flags = ["--game=poker.py", *TINY, "--num_epoch=0", "--deterministic"]
    for command in ["check_game", "poker.py"], ["train", *flags], ["playtest", "--game=poker.py"]:
        cli(*command, status=2)
        assert "has hidden information" in cli.err and "the same planes and moves after" in cli.err
    Path("poker.py").write_text(KUHN.format(True))
    cli("train", *flags)
    Path("poker.py").write_text(KUHN.format(False))
    cli("train", *flags)  # a run that exists goes on
    assert "warning: Poker has hidden information" in cli.err


def test_a_slow_check_shows_progress_and_stops_in_time(monkeypatch, caplog):
    clock = itertools.count()
    monkeypatch.setattr(checking, "time", type("Clock", (), {"monotonic": clock.__next__}))
    monkeypatch.setattr(logging.getLogger("pypolygames"), "propagate", True)
    with caplog.at_level(logging.INFO, "pypolygames"):
        checking.check_quickly(pypolygames.load_game(Boxes)._core, max_time=300)
    assert "Checking the rules: 4 plies" in caplog.text and "stops here" in caplog.text
    assert next(clock) < 40
