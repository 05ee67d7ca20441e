"""Who sees what: how it is declared, how it is noticed, and what gives it away."""

import itertools
import logging
import random
from pathlib import Path

import pytest

import pypolygames
from pypolygames import Flag, PerPlayer, _core
from pypolygames.games import checking, loading
from pypolygames.rules import hidden_information
from pypolygames.rules.hidden_information import find_hidden_fact
from tests.helpers import ROOT
from tests.hidden_games import DECK, Jumble, Recall, Tricks, played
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


@pytest.mark.parametrize("rules", [Kuhn, Pennies, Guess, ROOT / "tests/user_games/rps.py"])
def test_rules_that_hide_something_without_saying_so_are_never_searched_with_open_cards(rules):
    game = pypolygames.load_game(rules)
    assert game.hides_information
    with pytest.raises(ValueError, match="which this search would see"):
        _core.ParallelSearch(_core.RolloutModel(game._core), 1, 1, 1 << 20, 0)


def hidden_fact(rules, seed):
    adapter = loading.adapter_of(pypolygames.load_game(rules)._core)
    return find_hidden_fact(adapter, random.Random(seed), lambda: None)


@pytest.mark.parametrize("rules", [Kuhn, Pennies, Guess])
def test_hidden_information_is_found(rules):
    assert all(hidden_fact(rules, seed).is_secret for seed in range(5))


@pytest.mark.parametrize(
    "rules", [OpenKuhn, Dice, Count, Boxes, *sorted(ROOT.glob("examples/by_hand/*.py"))]
)
def test_a_game_of_perfect_information_passes(rules):
    assert hidden_fact(rules, 0) is None and not pypolygames.load_game(rules).hides_information


class OpenCoin(Guess):
    def draw(self):
        return str(self.chosen)


class BlindRace(Race):
    die = 1  # the first is not rolled

    def planes(self, player):
        return [self.turns]


class OpenRace(Race):
    hides_information = False


@pytest.mark.parametrize("rules", [Race, BlindRace])
def test_a_roll_that_no_planes_show_may_be_a_secret_and_is_kept_as_one(rules):
    assert pypolygames.load_game(rules).hides_information


@pytest.mark.parametrize("rules", [OpenCoin, OpenRace])
def test_what_the_rules_draw_or_call_open_is_no_secret(rules):
    assert not any(hidden_fact(rules, seed).is_secret for seed in range(3))
    assert not pypolygames.load_game(rules).hides_information


def test_a_secret_that_loading_misses_is_refused_with_an_example(cli, monkeypatch):
    monkeypatch.setattr(hidden_information, "_SHARE_AT_LOADING", 0)
    Path("poker.py").write_text(KUHN.format(False))
    message = cli.refusal("train", "--game=poker.py")
    assert "set hides_information = True" in message and message.count("goes on to end") == 2
    Path("poker.py").write_text(KUHN.format(True))
    assert "what planes() leaves out" in cli("check_game", "poker.py")


class Peeking(Tricks):
    def legal_moves(self):
        return [*super().legal_moves(), *["steal"] * ("5a" in self.hand[(self.player + 1) % 3])]

    def play(self, card):
        super().play(super().legal_moves()[0] if card == "steal" else card)


class Blurting(Tricks):
    def draw(self, player):
        return f"{self.hand[player]} {self.away}"


class Sorting(Tricks):
    def legal_moves(self):
        return sorted(super().legal_moves(), reverse="5a" in self.stock)


class OpenPlanes(Tricks):
    def planes(self, player):
        return [card in self.hand[player - 1] for card in DECK]


class PeekingKuhn(Kuhn):
    def legal_moves(self):
        return self.all_moves[: 1 if self.cards[1] == "K" and len(self.bets) == 2 else 2]


@pytest.mark.parametrize(
    ("rules", "fault"),
    [
        (Peeking, "also has steal"),
        (Blurting, "draw() shows it more"),
        (Sorting, "in another order"),
        (OpenPlanes, "planes() shows it more"),
        (PeekingKuhn, "also has bet"),
    ],
)
def test_a_leak_is_explained_by_two_short_games_with_their_difference_marked(rules, fault):
    with pytest.raises(ValueError, match="gives a secret away") as refusal:
        checking.check_game(pypolygames.load_game(rules)._core, 2)
    _, *games = str(refusal.value).splitlines()[:3]
    assert fault in str(refusal.value) and max(map(len, games)) < 80
    one, other = (own.split("   ")[0].split() for own in games)
    assert [a != b for a, b in zip(one, other, strict=True)] == [a.startswith("[") for a in one]


@pytest.mark.parametrize("rules", [Tricks, Jumble, Recall, ROOT / "examples/liars_dice.py"])
def test_views_that_keep_their_secrets_pass(rules):
    assert pypolygames.load_game(rules).hides_information
    checking.check_game(pypolygames.load_game(rules)._core, 2)


def test_fields_that_only_planes_hide_are_not_drawn_and_an_option_of_draw_hides_nothing():
    class Coin(Recall):
        card, hides_information = pypolygames.Choice("xyz"), True

        def planes(self, player):
            return [self.turn]

    class Labelled(Count):
        def draw(self, labels=True):
            return ""

    game = pypolygames.load_game(Coin)
    assert played(game, "x").seen_by(0) == played(game, "y").seen_by(0)
    assert not pypolygames.load_game(Labelled).hides_information


def test_each_field_shows_what_it_is_declared_to():
    state = played(pypolygames.load_game(Jumble), "3 1-2 0 2-2")
    own, partner, other = (state.seen_by(seat) for seat in (0, 2, 1))
    assert "cup: [1] [2]" in own and "cup: 2 hidden" in own and "[1] [2]" not in partner + other
    assert "brow: 3" in own and "brow: 3" in partner and "brow: 3" not in other
    assert "talon: ? ?" in own and "talon: v u" in str(state)


@pytest.mark.parametrize(
    ("field", "fault"),
    [
        (lambda: Flag(seen_by="owner"), "secret has no owner"),
        (lambda: PerPlayer(Flag(), seen_by="team"), "name their teams"),
        (lambda: Flag(seen_by="me"), "seen_by must be one of 'all', 'nobody'"),
    ],
)
def test_a_viewer_that_makes_no_sense_is_refused(field, fault):
    class Odd(Recall):
        def __init__(self):
            self.secret = field()

    with pytest.raises(ValueError, match=fault):
        pypolygames.load_game(Odd)


def test_a_slow_check_shows_progress_and_stops_in_time(monkeypatch, caplog):
    clock = itertools.count()
    monkeypatch.setattr(checking, "time", type("Clock", (), {"monotonic": clock.__next__}))
    monkeypatch.setattr(logging.getLogger("pypolygames"), "propagate", True)
    with caplog.at_level(logging.INFO, "pypolygames"):
        checking.check_quickly(pypolygames.load_game(Boxes)._core, max_time=300)
    assert "Checking the rules: 4 plies" in caplog.text and "stops here" in caplog.text
    assert next(clock) < 40
