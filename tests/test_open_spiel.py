import math
import random

import pyspiel
import pytest

from pypolygames import load_agent, load_game, load_replay
from tests.helpers import TINY, latest

# Those in Python are registered only once some other test has imported them.
BUILT_IN = [
    kind
    for kind in pyspiel.registered_games()
    if not kind.short_name.startswith(("python_", "chat_"))
]
SUITABLE = sorted(
    kind.short_name
    for kind in BUILT_IN
    if (kind.dynamics.name, kind.information.name) == ("SEQUENTIAL", "PERFECT_INFORMATION")
    and kind.provides_observation_tensor
    and kind.default_loadable
)
REFUSED = {"stones_and_gems": "draws chance inside its moves"}
BRIEF = [*TINY, "--checkpoint_dir=run", "--num_epoch=1", "--num_rollouts=1", "--eval_share=0"]


def test_there_are_41():
    assert len(SUITABLE) == 41


@pytest.mark.deep
@pytest.mark.parametrize("name", SUITABLE)
def test_each_game_takes_training_steps_or_is_refused(cli, name):
    command = ["train", f"--game=openspiel:{name}", *BRIEF, "--deterministic"]
    if name in REFUSED:
        assert REFUSED[name] in cli.refusal(*command)
    else:
        cli(*command)
        assert latest("step") == 5 and latest("skipped_steps") == 0
        game, positions = pyspiel.load_game(name), load_replay("run")
        for item in map(positions.__getitem__, range(0, len(positions), 7)):
            assert 0 < item["legal"].sum() <= game.num_distinct_actions()
            assert item["policy"][item["legal"]].sum() == pytest.approx(1, abs=1e-3)
        # A network that has barely begun is no worse than twice a uniform guess.
        assert latest("policy_loss") < 2 * math.log(game.num_distinct_actions())


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("mfg_crowd_modelling", "mean-field"),
        ("bridge_uncontested_bidding", "inside its moves"),
        ("chekers", "the nearest are checkers"),
        ("y(size=3)", "board_size"),
        ("efg_game(filename=x)", "read a file"),
    ],
)
def test_other_games_are_refused_with_the_reason(cli, name, reason):
    assert reason in cli.refusal("train", f"--game=openspiel:{name}")


@pytest.mark.parametrize(
    "name", ["pig(players=3,winscore=10)", "y(board_size=4)", "checkers", "catch"]
)
def test_the_contract_is_kept(cli, name):
    assert "keeps the contract" in cli("check_game", f"openspiel:{name}", "--num_games=4")


def test_a_checkpoint_needs_no_game_and_cells_are_found_where_actions_are_cells(cli):
    cli("train", "--game=OpenSpiel:Y(board_size=4)", *BRIEF, "--num_threads=1")
    (match,) = cli.json("eval", "--checkpoint=run@2", "--opponent=mcts:2", "--num_game_eval=4")
    assert match["games"] == 4
    planes = {"hex": 1, "go": 1, "othello": 1, "twixt": 0, "connect_four": 0}
    assert {
        n: load_game(f"openspiel:{n}")._core.encoders[0].policy_planes for n in planes
    } == planes


def test_moves_that_differ_only_in_case_are_told_apart():
    state = load_game("openspiel:chess").new_state()
    for move in "b3", "c5", "e3", "c4":
        state.play(move)
    pawn, bishop, stored = state.copy(), state.copy(), state.copy()
    pawn.play("bxc4")
    bishop.play("Bxc4")
    stored.play(f"bxc4:{state.policy_indices()['bxc4']}")  # as the first release named it
    assert pawn == stored != bishop
    with pytest.raises(ValueError, match="differ only in case"):
        state.play("BXC4")


@pytest.mark.parametrize(
    ("name", "move", "shape", "cell", "earlier"),
    [
        ("hex(num_rows=3,num_cols=5)", "b2", (3, 5), (1, 1), (5, 3)),
        ("gomoku", "2_7", (15, 15), (2, 7), (1, 1)),
    ],
)
def test_a_board_has_its_true_shape_and_older_networks_keep_theirs(
    name, move, shape, cell, earlier
):
    state = load_game(f"openspiel:{name}").new_state()
    before = state.planes()[:-2]
    state.play(move)
    assert before.shape[1:] == shape
    changes = state.planes()[:-2] != before
    changed = changes[~changes.all((1, 2))].any(0)  # a whole plane may tell the turn
    assert list(zip(*changed.nonzero(), strict=True)) == [cell]
    new, old = state.game._core.encoders
    assert (new.version, new.policy_planes, old.version) == (2, 1, 1)
    assert state._core.planes(old).shape[:2] == earlier


@pytest.mark.parametrize("players", [2, 4])
def test_a_win_in_maedn_is_a_whole_one(players):
    state, rng = load_game(f"openspiel:maedn(players={players})").new_state(), random.Random(0)
    while not state.is_over:
        state.play(rng.choice(state.legal_moves()))
    assert sorted(state.returns) == [-1] * (players - 1) + [1]


HIDDEN = sorted(
    kind.short_name
    for kind in BUILT_IN
    if kind.dynamics.name != "MEAN_FIELD"
    and (kind.dynamics.name, kind.information.name) != ("SEQUENTIAL", "PERFECT_INFORMATION")
    and kind.default_loadable
)


@pytest.mark.deep
@pytest.mark.parametrize("name", HIDDEN)
def test_each_game_that_hides_information_trains_and_searches_or_is_refused(cli, name):
    try:
        game = load_game(f"openspiel:{name}")
    except ValueError as refusal:
        pytest.skip(str(refusal))
    cli("train", f"--game=openspiel:{name}", *BRIEF, "--deterministic")
    assert latest("step") == 5 and latest("skipped_steps") == 0
    if name == "bridge":
        pytest.xfail("a search takes minutes")
    state, rng = game.new_state(), random.Random(0)
    while state.is_chance:
        state.play_chance(rng)
    assert load_agent("run").analyze(state, num_rollouts=2).move in state.legal_moves()
    assert state.seen_by(state.player)
