"""Positions, replay data, recorded games, own players and own losses, from Python."""

import copy
import json
import pickle
import random
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.data import DataLoader

import pypolygames
from pypolygames.models import own_model
from tests.helpers import ROOT, TINY, latest, newest, read_lines, stirred
from tests.own_games import Boxes

SMALL = {"blocks": 1, "channels": 8, "batchsize": 16, "replay_warmup": 32, "devices": "cpu"}
SMALL |= {"epoch_len": 10, "num_epoch": 1, "eval_share": 0, "num_rollouts": 8}


def after(game, moves):
    state = (
        game if isinstance(game, pypolygames.Game) else pypolygames.load_game(game)
    ).new_state()
    for move in moves.split():
        state.play(move)
    return state


def random_game(game, rng):
    state = game.new_state()
    while not state.is_over:
        state.play(rng.choice(state.legal_moves()))
    return state


@pytest.mark.deep
def test_the_notebook_runs():
    notebook = nbformat.read(ROOT / "examples/research.ipynb", 4)
    nbclient.NotebookClient(notebook, timeout=600).execute()
    printed = "".join(
        out.get("text", "") for cell in notebook.cells for out in cell.get("outputs", ())
    )
    assert "['3', '2', '4'] True True" in printed and printed.count("fullness_loss") == 2
    assert "centre" in printed and "'planes': (256," in printed


def test_states_are_equal_if_their_positions_are():
    state = after("Connect4", "1 2 3")
    assert state == after("Connect4", "3 2 1") and len({state, after("Connect4", "3 2 1")}) == 1
    assert state != after("Connect4", "2 1 3") and state != after("Connect4_8_8", "1 2 3")
    assert after("Go5", "") != pypolygames.load_game("Go5", {"komi": 1}).new_state() != "start"
    assert state.moves == ["1", "2", "3"] and copy.deepcopy([state]) == [state]


def test_states_pickle_into_another_process():
    chess = pypolygames.load_game("Chess").new_state("4k3/8/8/8/8/8/4P3/4K3 w - - 0 1")
    chess.play("e2e4")
    kalah = pypolygames.load_game(ROOT / "examples/kalah.py", {"seeds": 2})
    states = [chess.copy(), after(kalah, "a2 b1"), after(Boxes, "a1-h"), after("Hex3", "")]
    echo = "import pickle, sys; pickle.dump(pickle.load(sys.stdin.buffer), sys.stdout.buffer)"
    there_and_back = subprocess.check_output(
        [sys.executable, "-c", echo], input=pickle.dumps(states), cwd=ROOT
    )
    assert [(s, s.moves) for s in pickle.loads(there_and_back)] == [(s, s.moves) for s in states]


@pytest.mark.parametrize("flags", [{}, {"history": 2}])
def test_the_model_on_the_planes_gives_the_raw_policy(flags):
    stirred("Hex4", "net.pt.gz", blocks=1, channels=8, **flags)
    agent, state = pypolygames.load_agent("net.pt.gz"), after("Hex4", "a2 c3 d1")
    assert np.array_equal(agent.planes(state), state.planes()) == (not flags)
    logits, indices = (
        agent.model(torch.from_numpy(agent.planes(state))[None])["policy"][0],
        state.policy_indices(),
    )
    policy = dict(zip(indices, logits[list(indices.values())].softmax(0).tolist(), strict=True))
    assert policy == pytest.approx(agent.analyze(state, 0).policy, abs=1e-5)


@pytest.mark.parametrize("rules", ["Connect4", Boxes])
def test_a_list_gives_the_answers_that_its_states_do(rules):
    run = pypolygames.train(rules, **SMALL | {"num_epoch": 0})
    agent, states = pypolygames.load_agent(run, game=rules), []
    for seed in range(40):
        moves = random_game(agent.game, random.Random(seed)).moves
        states.append(after(agent.game, " ".join(moves[: seed % 7])))
    assert agent.analyze(states, 20) == [agent.analyze(state, 20) for state in states]
    assert agent.analyze([]) == []
    with pytest.raises(ValueError, match="state 1 of the list"):
        agent.analyze([states[0], random_game(agent.game, random.Random(0))])
    with pytest.raises(ValueError, match="a state or a list"):
        agent.analyze(["4"])


def test_an_analysis_has_visits_values_and_a_line(cli, trained):
    Path("positions").write_text("a1 a2 b2\n")
    (found,) = cli.json("analyze", "--checkpoint", trained, "--positions=positions")
    assert (
        found["principal_variation"][0] == found["move"] and len(found["principal_variation"]) > 1
    )
    assert found["values"][found["move"]] == -1 and sum(found["visits"].values()) > 0
    assert found["visits"].keys() == found["values"].keys() == found["policy"].keys()
    raw = pypolygames.load_agent(trained).analyze(after("TicTacToe", ""), 0)
    assert set(raw.values.values()) == {None} and set(raw.visits.values()) == {0}


def test_replay_data_is_every_position_as_it_was_played(trained):
    data = pypolygames.load_replay(trained)
    assert (
        len(data)
        == json.loads((trained / "replay.bin").read_bytes().partition(b"\n")[0])["positions"]
    )
    batch = next(iter(DataLoader(data, batch_size=500)))
    assert batch.keys() == {"planes", "legal", "policy", "value"}
    assert batch["planes"].shape[1:] == data.game.new_state().planes().shape
    assert torch.equal(batch["legal"], batch["planes"][:, [0, 5]].sum(1).flatten(1) == 0)
    assert not batch["policy"][~batch["legal"]].any()
    for target in "policy", "value":
        assert batch[target].sum(1).tolist() == pytest.approx([1] * 500, abs=1e-3)
    assert torch.equal(data[-1]["planes"], data[len(data) - 1]["planes"])
    with pytest.raises(IndexError):
        data[len(data)]


@pytest.mark.filterwarnings("ignore:.*(fork|worker processes)")
def test_replay_data_serves_workers_and_outlasts_the_next_save():
    run = pypolygames.train(Boxes, **SMALL)
    data = pypolygames.load_replay(run, game=Boxes)
    expected, pickled = torch.stack([item["policy"] for item in data]), pickle.dumps(data)
    assert torch.equal(pickle.loads(pickled)[5]["policy"], expected[5])
    pypolygames.train(Boxes, **SMALL)
    loaded = torch.cat([batch["policy"] for batch in DataLoader(data, batch_size=8, num_workers=2)])
    assert torch.equal(loaded, expected)
    with pytest.raises(ValueError, match="saved again"):
        pickle.loads(pickled)[0]


def test_replay_data_of_a_smaller_board_and_of_none():
    def stop(metrics):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        pypolygames.train("Hex9", on_epoch=stop, **SMALL | {"num_epoch": None})
    data = pypolygames.load_replay(run := Path("runs/hex9"), game="Hex5")
    assert data.game.name == "Hex5" and data[0]["planes"].shape[1:] == (5, 5)
    replay = run / "replay.bin"
    replay.write_bytes(replay.read_bytes()[:-20])
    with pytest.raises(ValueError, match="cut short"):
        pypolygames.load_replay(run)
    replay.unlink()
    with pytest.raises(ValueError, match="saved replay data"):
        pypolygames.load_replay(run)


def leftmost(state):
    return state.legal_moves()[0]


def central(state):
    return min(state.legal_moves(), key=lambda column: abs(int(column) - 4))


def test_a_network_imitates_recorded_games(cli):
    pypolygames.evaluate(central, central, game="Connect4", num_game_eval=200, out=".")
    flags = ["--game=Connect4", *TINY, "--init_games=games.jsonl", "--checkpoint_dir=run"]
    cli("train", *flags, "--no_self_play", "--epoch_len=100", "--eval_share=0")
    assert "Read 200 games" in cli.err and latest("num_add") == latest("simulations") == 0
    assert latest("num_sample") == 16 * latest("step") > 0
    states = [after("Connect4", moves) for moves in ("3 5 7 2", "6 6 4 4 2", "4 4 4 4 4 4 1")]
    moves = [own.move for own in pypolygames.load_agent("run").analyze(states, 0)]
    assert moves[:2] == ["4", "4"] and moves[2] in ("3", "5")


def test_a_damaged_file_of_games_costs_only_itself(cli):
    Path("a.sgf").write_text("(;SZ[5]RE[B+R];B[cc];W[dd])(;SZ[5]RE[B+R];B[cc];B[bb];W[dd])")
    Path("b.sgf").write_text("(;SZ[5]RE[B+R];B[cc];W[dd")
    cli("train", "--game=Go5", *TINY, "--num_epoch=0", "--init_games", "a.sgf", "b.sgf")
    assert (
        "Read 2 games" in cli.err and "b.sgf" in cli.err and "1 games lack their first" in cli.err
    )


@pytest.mark.parametrize("game", ["TicTacToe", ROOT / "examples/kalah.py"])
def test_self_play_follows_the_recorded_games_once(cli, game):
    lines = (random_game(pypolygames.load_game(game), random.Random(i)).moves for i in range(10))
    Path("games.txt").write_text("".join(" ".join(moves) + "\n" for moves in lines))
    flags = [
        "--game",
        game,
        *TINY,
        "--init_games=games.txt",
        "--checkpoint_dir=run",
        "--num_threads=1",
    ]
    cli("train", *flags, "--num_epoch=6", "--eval_share=0")
    epochs = read_lines("run/metrics.jsonl")
    assert "Next stage" in cli.err and epochs[0]["num_add"] == 0 < epochs[-1]["num_add"]
    assert epochs[-1]["num_sample"] == 16 * 30
    cli("train", *flags, "--num_epoch=0")
    assert "not read again" in cli.err


def test_games_that_are_skipped_are_counted_and_explained(cli):
    cli(
        "eval",
        "--game=Connect4",
        "--checkpoint=random",
        "--opponent=random",
        "--num_game_eval=2",
        "--out=.",
    )
    good = read_lines("games.jsonl")[0]
    changes = [
        {},
        {"moves": good["moves"][:-1]},
        {"moves": ["9"]},
        {"moves": ["1"], "returns": None},
    ]
    changes += [
        {"game": good["game"] | {"name": "Hex9"}, "moves": []},
        {"forfeit_seat": 0},
        {"moves": 7},
        {"format_version": 9},
    ]
    Path("bad.jsonl").write_text(
        "".join(json.dumps(good | own) + "\n" for own in changes) + '{"for'
    )
    Path("moves.txt").write_bytes("\ufeff1212121\r\n\r\n4 4 # begun\r\n1 8\r\n".encode())
    flags = ["train", "--game=Connect4", *TINY, "--num_epoch=0", "--init_games"]
    cli(*flags, "bad.jsonl", "moves.txt")
    for account in [
        "Read 3 games",
        "5 that cannot be read, or have an illegal move (first: bad.jsonl, line 3: move 1: ",
        "2 that are not finished",
        "1 that are of another game (first: bad.jsonl, line 5: it is a game of Hex9, not of",
        "1 that were forfeited",
    ]:
        assert account in cli.err
    assert "no game of Hex4" in cli.refusal(*flags, "games.jsonl", "--game=Hex4")
    assert "cannot read absent" in cli.refusal(*flags, "absent")
    assert "give --init_games" in cli.refusal("train", "--game=Hex4", "--no_self_play")
    limits = ["--replay_capacity=5", "--replay_warmup=5"]
    assert "more than the 5 positions" in cli.refusal(*flags, "moves.txt", *limits)


def test_agents_and_callables_enter_a_tournament(trained):
    agent, seen = pypolygames.load_agent(trained), []
    players = [
        agent,
        lambda state: seen.append(state) or leftmost(state),
        lambda s: s.legal_moves()[-1],
    ]
    flags = {"num_game_eval": 20, "num_rollouts_eval": 16, "anchor": players[1]}
    table = pypolygames.tournament([*players, trained], **flags)
    names = [row["name"] for row in table["ratings"]]
    assert set(names[:2]) == {str(trained), f"{trained} 2"} and table["anchor"] == "<lambda>"
    calls = len(seen)
    pypolygames.tournament([*players, trained], **flags)
    assert len(seen) == 2 * calls  # its code may have changed, so its games are played again
    with pytest.raises(ValueError, match="a name, an Agent or a callable, not 3"):
        pypolygames.evaluate(3, game="Hex3")


def test_a_player_in_a_file_plays_and_its_faults_show_the_position(cli):
    flags = ["eval", "--game=Connect4", "--opponent=random", "--num_game_eval=40", "--checkpoint"]
    (match,) = cli.json(*flags, f"py:{ROOT}/examples/greedy.py:greedy")
    assert match["score"] > 0.7
    Path("own.py").write_text("def fails(state):\n    return 1 / 0\n\nillegal = lambda state: 9\n")
    Path("opening").write_text("4 5\n")
    cli(*flags, "py:own.py:fails", "--openings=opening", status=2)
    assert "failed after 4 5" in cli.err and 'own.py", line 2' in cli.err
    assert "not a legal move" in cli.refusal(*flags, "py:own.py:illegal", "--openings=opening")
    assert "after 4 5" in cli.err
    assert "called absent" in cli.refusal(*flags, "py:own.py:absent")
    assert "py:FILE:NAME" in cli.refusal(*flags, "py:own.py")


class Net(nn.Module):
    def __init__(self, inputs, height, width, logits, values):
        super().__init__()
        features = inputs * height * width
        self.policy, self.value = nn.Linear(features, logits), nn.Linear(features, values)
        self.last = nn.Conv2d(inputs, inputs, 1)

    def forward(self, planes):
        outputs = {"policy": self.policy(planes.flatten(1)), "value": self.value(planes.flatten(1))}
        if self.training:
            outputs["last"] = self.last(planes)
        return outputs

    def extra_losses(self, outputs, batch):
        return {"last": (outputs["last"] - batch["end_state"]) ** 2}


@pytest.mark.parametrize("game", ["TicTacToe", ROOT / "examples/kalah.py"])
def test_a_class_trains_with_a_loss_of_its_own(game, monkeypatch):
    epochs, weights = [], {"value_weight": 0.5, "auxiliary_weight": 2, "per_thread_batchsize": 2}
    run = pypolygames.train(game, model=Net, on_epoch=epochs.append, **SMALL | weights)
    (own,) = epochs
    total = own["policy_loss"] + own["value_loss"] / 2 + 2 * own["last_loss"]
    assert own["loss"] == pytest.approx(total, rel=1e-4)
    first = newest(run / "checkpoint_0.pt.gz").weights["last.weight"]
    monkeypatch.setattr(own_model, "_loaded", {})
    with pytest.raises(ValueError, match="its class as model="):
        pypolygames.load_agent(run, game=game)
    model = pypolygames.load_agent(run, game=game, model=Net).model
    assert isinstance(model, Net) and not torch.equal(model.last.weight, first)


@pytest.mark.parametrize(
    ("losses", "cause"),
    [
        (lambda outputs: outputs["absent"], "(?s)failed in extra_losses.*KeyError"),
        (lambda outputs: outputs["last"], "a dict of tensors"),
        (lambda outputs: {"policy": outputs["last"]}, "cannot call a loss 'policy'"),
        (lambda outputs: {}, "never uses its weight last"),
    ],
)
def test_a_fault_in_own_losses_is_refused_at_the_start(losses, cause):
    class Faulty(Net):
        def extra_losses(self, outputs, batch):
            return losses(outputs)

    with pytest.raises(ValueError, match=cause):
        pypolygames.train("TicTacToe", model=Faulty, **SMALL)
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("shared", "change"),
    [
        ({}, {"gumbel_candidates": 2}),
        ({}, {"gumbel_scale": 1}),
        ({"search": "puct"}, {"exploration": 5}),
    ],
)
def test_each_constant_of_the_search_changes_the_targets(shared, change):
    def targets(name, flags):
        run = pypolygames.train(
            "Hex4", checkpoint_dir=name, deterministic=True, **SMALL | shared | flags
        )
        return pypolygames.load_replay(run)[0]["policy"]

    usual = targets("usual", {})
    assert torch.equal(usual, targets("again", {})) and not torch.equal(
        usual, targets("other", change)
    )


def test_only_a_runs_own_config_may_hold_a_constant_that_its_search_does_not_read(cli):
    Path("run.toml").write_text(typed := 'search = "gumbel"\nexploration = 2')
    assert "--search puct" in cli.refusal("train", "--game=Hex4", "--config=run.toml")
    Path("run.toml").write_text(f"format_version = 1\n{typed}")
    cli("train", "--game=Hex4", *TINY, "--num_epoch=0", "--config=run.toml", "--search=puct")
    assert newest("runs/hex4").settings["exploration"] == 2
    cli("train", "--game=Hex4", *TINY, "--num_epoch=0", "--config=run.toml")
    assert "from 2 to" in cli.refusal("train", "--game=Hex4", "--gumbel_candidates=1")
