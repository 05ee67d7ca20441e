"""The input features of the second encoders, against their definitions."""

import itertools
import random
import tomllib
from pathlib import Path

import numpy as np
import pytest

from pypolygames import _core, load_game
from pypolygames.notation import record
from tests.games.helpers import play
from tests.helpers import ROOT, TINY, newest, random_states, read_lines
from tests.test_stored import as_a_network_sees

WITH_FEATURES = "Connect4", "Minishogi", "Othello8"
FIXED_INPUTS = """
from torch import nn

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.policy, self.value = nn.Linear(7 * 6 * 7, 42), nn.Linear(7 * 6 * 7, 3)

    def forward(self, planes):
        return {"policy": self.policy(planes.flatten(1)), "value": self.value(planes.flatten(1))}
"""


def cells(plane):
    return {(int(row), int(column)) for row, column in np.argwhere(plane)}


@pytest.mark.parametrize("name", WITH_FEATURES)
def test_they_follow_the_planes_of_the_first_version(name):
    game = _core.load_game(name)
    new, old = game.encoders
    assert (new.version, old.version, old.feature_planes) == (2, 1, 0)
    kept = [*range(old.bit_planes), *range(new.bit_planes, new.bit_planes + old.number_planes)]
    states = random_states(game, 400)
    for state in states:
        assert np.array_equal(state.planes(new)[..., kept], state.planes(old))
    features = np.delete([state.planes(new) for state in states], kept, axis=-1)
    assert np.ptp(features, axis=(0, 1, 2)).all()  # none is left unwritten


def test_trained_networks_go_on_seeing_what_they_saw():
    sums = {"Connect4": -14.35388, "Minishogi": 51.11372, "Othello8": 46.79248}
    for stored in read_lines(ROOT / "tests/data/format1/families.jsonl"):
        game = record.from_content(stored).game
        if game.encoders[0].feature_planes:
            planes, logits = as_a_network_sees(game, game.encoders[0], stored["moves"])
            assert planes == pytest.approx(sums.pop(game.name), abs=1e-3), game.name
            assert logits == stored["logits"]
    assert not sums


@pytest.mark.parametrize(("width", "height"), [(7, 6), (8, 7), (12, 9)])
def test_connect4s_are_those_of_its_lines_taken_one_by_one(width, height):
    board = set(itertools.product(range(height), range(width)))
    lines = [
        ({(row + i * up, column + i * right) for i in range(4)}, right == 0)
        for row, column in board
        for up, right in [(1, 0), (0, 1), (1, 1), (-1, 1)]
    ]
    for state in random_states(_core.load_game(f"Connect4_{width}_{height}"), 60):
        planes = state.planes().transpose(2, 0, 1)
        for side in 0, 1:
            own, other, threats = (cells(planes[i]) for i in (side, 1 - side, 2 + side))
            rows = {cell for cell in board if cell[0] % 2 == state.player ^ side}
            by_threats = {(row + up, column) for row, column in threats for up in (1, -1)}
            gaps = [(line - own, upright) for line, upright in lines if line <= board - other]
            pairs = [
                pair for gap, _ in gaps if len(gap) == 2 for pair in itertools.permutations(gap)
            ]
            slanted = [(cell, threat) for cell, threat in set(pairs) if cell[1] != threat[1]]
            wanted = [
                {cell for gap, _ in gaps for cell in gap},
                {cell for gap, upright in gaps if gap <= rows and not upright for cell in gap},
                {cell for cell, _ in pairs},
                {a for a, b in pairs if any(c == a and d != b for c, d in pairs)},
                {cell for cell, threat in slanted if threat in rows},
                {cell for cell, threat in slanted if threat not in rows},
                {cell for cell, threat in slanted if threat in by_threats},
                {(row, column) for low, column in threats for row in range(low + 1, height)},
            ]
            assert [cells(plane) for plane in planes[6 + 8 * side :][:8]] == wanted


@pytest.mark.parametrize("size", [6, 8, 10])
def test_othellos_say_what_playing_on_shows(size):
    rng, state = random.Random(0), load_game(f"Othello{size}").new_state()
    stable, corners = [set(), set()], set(itertools.product([0, size - 1], repeat=2))
    while not state.is_over:
        planes, flipped = state.planes(), set()
        for side, player in enumerate([state.player, 1 - state.player]):
            assert stable[player] <= cells(planes[side] * planes[5])
            stable[player] = cells(planes[side] * planes[5])
        for move, logit in state.policy_indices().items():
            (after := state.copy()).play(move)
            if move == "pass":
                continue
            seen = after.planes()  # by the first player, once the game is over
            discs, replies = seen[1 - state.player if after.is_over else 0], seen[2]
            flipped |= cells(planes[1]) - cells(discs)
            assert planes[8].flat[logit] == bool(cells(replies) & corners)
            assert planes[10].flat[logit] == (replies.sum() < planes[3].sum())
        assert cells(planes[7]) == flipped
        state.play(rng.choice(state.legal_moves()))
    assert len(stable[0] | stable[1]) > size * size / 2


def test_minishogis_show_a_hanging_piece_and_a_threat_of_mate():
    # Black's silver hangs, and White would mate by a gold on 5d, which its pawn defends.
    planes = play("Minishogi", position="3Sk/5/p4/5/K4 b g").planes()
    hanging, drop_checks, threat = planes[25], planes[38], planes[-1]
    assert cells(hanging) == {(4, 3)}
    assert cells(drop_checks) == {(1, 0), (1, 1), (0, 1)}
    assert threat.all() and not play("Minishogi", position="3Sk/5/5/5/K4 b g").planes()[-1].any()


@pytest.mark.parametrize(
    ("flags", "version"),
    [
        ([], 2),
        (["--input_features=false"], 1),
        (["--model_name=ResConvConvLogitModel"], 1),
        (["--model_name=net.py:Net"], 1),
        ([f"--model_name={ROOT}/examples/squeeze_net.py:Net"], 2),
    ],
)
def test_a_network_gets_features_unless_it_counts_on_the_first_planes(cli, flags, version):
    Path("net.py").write_text(FIXED_INPUTS)
    cli("train", "--game=Connect4", *TINY, "--num_epoch=1", "--eval_share=0", *flags)
    assert newest("runs/connect4").spec.encoder.version == version
    config = tomllib.loads(Path("runs/connect4/config.toml").read_text())
    assert config["input_features"] == (version == 2)


@pytest.mark.parametrize("command", ["convert --out=new.pt.gz", "train --num_epoch=0"])
@pytest.mark.parametrize("has", [False, True])
@pytest.mark.parametrize("asked", [False, True])
def test_a_checkpoint_keeps_its_planes_and_says_so(cli, command, has, asked):
    flags = ["--game=Connect4", "--num_epoch=0", "--checkpoint_dir=old"]
    cli("train", *flags, f"--input_features={has}")
    flags = ["--init_checkpoint=old", f"--input_features={asked}"]
    cli(*command.split(), *flags, status=2 * (asked != has))
    assert ("leave out --input_features" in cli.err) == (asked != has)


@pytest.mark.parametrize(
    ("flags", "blocks"),
    [([], 2), (["--grow_after=0"], 4), (["--channels=32"], 4), (["--game=Hex7"], 4)],
)
def test_a_network_with_features_starts_shallow_if_it_will_grow(cli, flags, blocks):
    cli(
        "train", "--game=Connect4", "--devices=cpu", "--checkpoint_dir=run", "--num_epoch=0", *flags
    )
    assert newest("run").spec.model.blocks == blocks
