"""Rules that declare their state, and list only their legal moves."""

import dataclasses
import random
import re
import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import torch

import pypolygames
from pypolygames import Cell, Number, Rules, _core
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.games import loading
from pypolygames.games.checking import check_game
from pypolygames.models.spec import ModelSpec
from pypolygames.players import Budget
from pypolygames.training import speed
from pypolygames.training.recipe import traits
from tests import open_spiel_twins
from tests.helpers import (
    ROOT,
    TINY,
    analyses,
    largest_gap,
    latest,
    newest,
    read_lines,
    write_checkpoint,
)

EXAMPLES = ROOT / "examples"
BRIEF = [*TINY, "--num_epoch=1", "--num_threads=1", "--checkpoint_dir=run", "--eval_share=0"]


def example(name, **options):
    return pypolygames.load_game(EXAMPLES / f"{name}.py", options)


def untrained(game):
    write_checkpoint(
        Path("net.pt.gz"), Checkpoint.untrained(ModelSpec.default(game._core, 1, 8), 1)
    )
    return pypolygames.load_agent("net.pt.gz", game=game)


def random_states(game, seed=0, plies=60):
    state, rng = game.new_state(), random.Random(seed)
    while not state.is_over and len(state.moves) < plies:
        yield state
        state.play(rng.choice(state.legal_moves()))


@pytest.mark.parametrize("play", open_spiel_twins.TWINS, ids=lambda play: play.__name__)
def test_an_example_agrees_with_open_spiel(play):
    assert any([play(random.Random(seed)) for seed in range(3)])  # noqa: C419 - all are played


@pytest.mark.parametrize("name", ["connect_four", "yavalath", "kalah"])
def test_an_example_agrees_with_its_twin_by_hand(name):
    for seed in range(10):
        own, twin = (example(file).new_state() for file in (name, f"by_hand/{name}"))
        rng = random.Random(seed)
        while not own.is_over:
            moves = own.legal_moves(), twin.legal_moves()
            moves = [sorted(each) for each in moves] if name != "kalah" else moves
            assert len(moves[0]) == len(moves[1]) and own.player == twin.player
            index = rng.randrange(len(moves[0]))
            own.play(moves[0][index]), twin.play(moves[1][index])
        assert own.returns == twin.returns


@pytest.mark.parametrize("kind", ["board", "dice", "cards"])
def test_a_new_game_is_checked_played_and_never_overwritten(cli, kind):
    assert "Wrote my game.py" in cli("new", "my game", "--kind", kind)
    report = cli("check_game", "my game.py", "--num_games=3")
    assert "MyGame (own rules)" in report and "microseconds" in report
    assert cli.err in ("", "Compiling the rules of MyGame\n")
    assert not re.search("logit|planes", report)
    assert "exists" in cli.refusal("new", "my game.py")
    assert "must begin with a letter" in cli.refusal("new", "7 wonders")
    for name in "card", "dice", "rules", "none":
        cli("new", name, "--kind", kind)
        assert pypolygames.load_game(f"{name}.py").players == 2


def test_a_playtest_reports_points_and_margins(cli):
    cli("new", "draft", "--kind=cards")
    (figures,) = cli.json("playtest", "--game=draft.py", "--max_time=1", "--devices=cpu")
    report = next(Path().glob("**/*.html")).read_text()
    assert "margin_median" in str(figures) and "The mean points are" in report


def test_easier_games_share_the_network_and_a_run_gives_its_positions(cli):
    game = ["--game", EXAMPLES / "quoridor.py", "--game_options", "size=7", "walls=2"]
    cli("train", *game, *BRIEF, "--num_epoch=2")
    assert "stages     Quoridor (own rules) size=5 walls=3" in cli.err and latest("step") == 10
    full = newest("run").spec.game
    (easier,) = loading.easier_games(full)
    assert (
        len({(own.encoders[0].channels, own.encoders[0].move_terms) for own in (full, easier)}) == 1
    )
    data = pypolygames.load_replay("run")
    batch = next(iter(torch.utils.data.DataLoader(data, batch_size=len(data))))
    assert batch["moves"].shape[:2] == batch["legal"].shape == batch["policy"].shape
    assert (batch["policy"] * batch["legal"]).sum(1).numpy() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    "name",
    ["backgammon", "pig"],  # with no symmetry to turn them
)
def test_a_moves_logit_is_the_sum_of_its_terms(name):
    game = example(name)
    agent = untrained(game)
    for state in random_states(game, plies=30):
        if state.is_chance:
            continue
        logits = agent.model(torch.tensor(state.planes())[None])["policy"][0].detach()
        sums = torch.stack([logits[terms].sum() for terms in state.policy_indices().values()])
        policy = agent.analyze(state, 0).policy
        assert [policy[move] for move in state.legal_moves()] == pytest.approx(
            sums.softmax(0).tolist(), abs=1e-4
        )


def test_mirror_images_get_mirrored_answers_from_the_cache():
    game = example("quoridor", size=5, walls=3)
    checkpoint = Checkpoint.untrained(ModelSpec.default(game._core, 1, 8), 1)
    model = _core.CachedModel(speed.native_model(checkpoint, _core.Precision.float32), 10**6)
    agent = _core.SearchAgent(model, _core.Algorithm.puct, *dataclasses.astuple(Budget(0)))

    def mirrored(move):
        return ("dcba" if "+" in move else "edcba")["abcde".index(move[0])] + move[1:]

    def policy(state):
        (result,) = _core.analyze(agent, [state._core], 0, lambda: None)
        return {own.move: own.prior for own in result.candidates}

    for state in random_states(game, plies=10):
        image = game.new_state()
        for move in state.moves:
            image.play(mirrored(move))
        if image != state:
            assert {mirrored(move): own for move, own in policy(state).items()} == pytest.approx(
                policy(image)
            )


def test_players_who_face_each_other_see_the_same_board():
    (state := example("kalah").new_state()).play("a2")
    seeds = state.planes()[: state.game._core.encoders[0].bit_planes - 1].sum(
        0
    )  # the last marks moves
    assert seeds.tolist() == [[4, 5, 5, 5, 5, 0], [4] * 6]  # North's own pits are nearest


class Code(NamedTuple):
    first: int
    second: int
    third: int


class Safe(Rules):
    """Of a million moves, twenty are legal. The one whose parts are all even wins."""

    players = 1
    offer, won = Number(-1, 999, start=-1), Number(-1, 1)

    def setup(self):
        self.offer = self.roll(range(1000))

    def legal_moves(self):
        rng = random.Random(self.offer)
        odd = [
            [2 * rng.randrange(50) + 1, rng.randrange(100), rng.randrange(100)] for _ in range(19)
        ]
        return {Code(*(2 * rng.randrange(50) for _ in range(3))), *map(Code._make, odd)}

    def play(self, move):
        self.won = -1 if move.first % 2 else 1

    def result(self):
        return [self.won] if self.won else None


def test_a_million_possible_moves_are_learnt_by_their_parts():
    game = pypolygames.load_game(Safe)
    assert game._core.encoders[0].logits < 5000
    flags = {"num_epoch": 1, "epoch_len": 60, "batchsize": 32, "blocks": 1, "channels": 16}
    pypolygames.train(
        Safe, deterministic=True, devices="cpu", num_rollouts=20, eval_share=0, **flags
    )
    match = pypolygames.load_agent("runs/safe", game=Safe)
    states = [next(s for s in random_states(game, seed) if not s.is_chance) for seed in range(40)]
    evens = [int(own.move.split("-")[1]) % 2 == 0 for own in match.analyze(states, 0)]
    assert sum(evens) > 30  # of which chance would give 2


class Tagged(Rules):
    """By hand, with a label before each cell."""

    all_moves = [("place", cell) for cell in np.ndindex(2, 2)]  # noqa: RUF012
    symmetries, taken = ("left_right",), ()

    def legal_moves(self):
        return [move for move in self.all_moves if move[1] not in self.taken]

    def play(self, move):
        self.taken, self.player = (*self.taken, move[1]), 1 - self.player

    def result(self):
        return [0, 0] if len(self.taken) == 4 else None

    def planes(self, player):
        return [[(row, column) in self.taken for column in (0, 1)] for row in (0, 1)]


def test_a_cell_may_stand_anywhere_in_a_move_and_dice_are_no_cells(cli):
    game = pypolygames.load_game(Tagged)
    assert game._core.find_breach(4, 0) is None and game.new_state().legal_moves()[1] == "place-b1"
    state = pypolygames.load_game(ROOT / "tests/user_games/cant_stop.py").new_state()
    state.play("f2-5-6")  # as stored games have it
    assert state.moves == ["1-5-5-6"]


def test_fields_are_drawn():
    state = example("backgammon").new_state()
    state.play("6-1")
    assert str(state).split()[:6] == ["X2", ".", ".", ".", ".", "O5"]
    assert "dice: [1] [6]\nWhite (X)  bar: 0; scores: 0" in str(state) and state.scores == [0, 0]
    state = example("quoridor").new_state()
    state.play("a1+-h")
    (wall,) = state._core.board().segments
    assert (wall.x1, wall.y1, wall.x2, wall.y2) == (-0.5, 0.5, 1.5, 0.5)


@pytest.mark.parametrize("run", ["by_hand", "board", "cards"])
def test_a_stored_run_of_an_own_game_answers_as_it_did_and_resumes(cli, run):
    shutil.copytree(ROOT / "tests/data/own_games" / run, "run")
    (stored,) = read_lines("run/answers.jsonl")
    answers = analyses(cli, "run", stored["positions"], "--game=run/game.py", "--precision=float32")
    assert largest_gap(answers, stored["answers"]) < 1e-4 and not cli.err
    cli("train", "--checkpoint_dir=run", "--game=run/game.py", "--devices=cpu", "--num_epoch=1")
    assert f"with {stored['replay']:,} positions" in cli.err and "warning" not in cli.err


class Sowing(Rules):
    board = pypolygames.Grid(3, 3)
    symmetries = ("left_right",)

    class Sow(NamedTuple):
        cell: Cell
        seeds: tuple[int, ...]

    def legal_moves(self):
        return [self.Sow(cell, (1, 0)) for cell in self.board.where(None)]

    def play(self, move):
        self.board[move.cell], self.player = self.player, 1 - self.player

    def result(self):
        return None if self.board.count(None) else [0, 0]


def test_a_row_of_two_numbers_in_a_move_is_no_cell():
    game = pypolygames.load_game(Sowing)
    assert game.new_state().legal_moves()[0] == "a1-1-0"
    check_game(game._core, 2)


@pytest.mark.parametrize(
    ("name", "least", "most"), [("backgammon", 0.9, 0.98), ("kalah", 0.8, 0.8), ("pig", 0.8, 0.8)]
)
def test_results_reach_further_back_only_in_a_long_game_of_chance(name, least, most):
    assert least <= traits.value_lambda(example(name)._core) <= most
