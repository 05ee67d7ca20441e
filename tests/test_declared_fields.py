"""The fields of a declared state: their odds, their changes and their copies."""

import collections
import copy
import dataclasses
import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pypolygames
from pypolygames import Cell, Dice, Number, Pile, Rules, Stack, _core
from pypolygames.games import loading
from pypolygames.rules.copying import deep_copy


class Lottery(Rules):
    players, bag, dice, total = 1, Pile({1: 3, 5: 1}, full=True), Dice(2, sides=3), Number(0, 99)

    def legal_moves(self):
        return ["go"]

    def play(self, move):
        self.total = sum(self.bag.draw(2)) + sum(self.dice.roll()) + self.roll({0: 3, 20: 1})

    def result(self):
        return [self.total / 100] if self.total else None


def test_dice_and_draws_have_their_exact_odds():
    found, wanted = collections.Counter(), collections.Counter()

    def walk(state, odds):
        if state.player == _core.NOBODY:
            found[round(100 * state.returns[0])] += odds
        for move, share in zip(state.legal_moves(), state.probabilities() or [1], strict=False):
            (following := state.copy()).play(move)
            walk(following, odds * share)

    walk(pypolygames.load_game(Lottery).new_state()._core, 1)
    for cards, a, b, bonus in np.ndindex(2, 3, 3, 4):
        wanted[(2, 6)[cards] + a + b + 2 + 20 * (bonus == 0)] += Fraction(1, 72)
    assert found == pytest.approx({total: float(odds) for total, odds in wanted.items()})


def test_a_long_deal_runs_once_in_a_search_and_keeps_its_odds():
    referee = loading.adapter_of(pypolygames.load_game(Lottery)._core).referee
    totals = []
    for seed in range(400):
        position = referee.after(referee.after(referee.start(), "go"), 5)
        again = copy.copy(position)
        while position.mover == _core.CHANCE:
            outcome = position.options[referee.foresee(position, seed)]
            position, again = referee.after(position, outcome), referee.after(again, outcome)
            assert position.rules == again.rules and list(position.numbers) == list(again.numbers)
        totals.append(position.rules.total)
    assert np.mean(totals) == pytest.approx(6 + 4 + 5, abs=1.5)


class Holder(Rules):
    pile, stack = Pile("aabbbc"), Stack(4, pypolygames.Choice("abc"))
    legal_moves = play = result = None


@given(st.lists(st.tuples(st.sampled_from(["append", "remove", "clear"]), st.sampled_from("abcd"))))
@settings(max_examples=150)
def test_piles_and_stacks_do_as_lists_do_or_refuse(changes):
    for name, fits, order in [
        ("pile", lambda own: collections.Counter(own) <= collections.Counter("aabbbc"), sorted),
        ("stack", lambda own: len(own) <= 4 and "d" not in own, list),
    ]:
        rules, model = Holder(), []
        for method, card in changes:
            before, arguments, wanted = rules.copy(), [card][: method != "clear"], list(model)
            is_allowed = method != "remove" or card in model
            if is_allowed:
                getattr(wanted, method)(*arguments)
            if is_allowed and fits(wanted):
                getattr(getattr(rules, name), method)(*arguments)
            else:
                with pytest.raises(ValueError, match=name):
                    getattr(getattr(rules, name), method)(*arguments)
                wanted = model
            assert list(getattr(before, name)) == order(model) and (before == rules) == (
                order(model) == order(wanted)
            )
            assert list(getattr(rules, name)) == order(wanted)
            model = wanted
        for twin in pickle.loads(pickle.dumps(rules)), copy.deepcopy(rules):
            assert twin == rules and hash(twin) == hash(rules)


@dataclasses.dataclass
class Thing:
    held: object


ATOMS = (
    st.none() | st.integers() | st.text(max_size=2) | st.builds(Cell, st.integers(), st.integers())
)
THINGS = st.recursive(
    ATOMS | st.sets(ATOMS) | st.builds(bytearray, st.binary(max_size=2)),
    lambda inner: (
        st.lists(inner)
        | st.tuples(inner, inner)
        | st.dictionaries(ATOMS, inner)
        | st.builds(Thing, inner)
        | st.lists(inner).map(collections.deque)
    ),
    max_leaves=12,
)


@given(THINGS)
def test_a_copy_is_equal_and_shares_nothing_that_can_change(thing):
    def changeable(own):
        parts = (
            vars(own).values()
            if isinstance(own, Thing)
            else own.values()
            if isinstance(own, dict)
            else own
            if isinstance(own, list | tuple | collections.deque)
            else ()
        )
        is_fixed = isinstance(own, int | str | tuple | None)
        return {id(own)} - ({id(own)} if is_fixed else set()) | {
            i for part in parts for i in changeable(part)
        }

    whole = Thing([thing, thing])
    whole.array, whole.itself = np.ones(2), whole
    twin = deep_copy(whole)
    assert twin.held == whole.held and not changeable(twin.held) & changeable(whole.held)
    assert twin.itself is twin and changeable(twin.held[0]) == changeable(twin.held[1])
    assert twin.array.tolist() == [1, 1] and not np.shares_memory(twin.array, whole.array)


def test_directions_add_up():
    down, right = pypolygames.Direction(1, 0), pypolygames.Direction(0, 1)
    assert (down + right, down - right) == ((1, 1), (1, -1))
    assert type(down + right) is type(down) and type(down + Cell(1, 1)) is Cell
