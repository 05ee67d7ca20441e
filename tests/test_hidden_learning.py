"""Mirror descent, its critic, and the measures of what it has learnt."""

import json
import random
import shutil
from pathlib import Path

import pyspiel
import pytest
import torch

import pypolygames
from benchmarks.exploitability import exploitability, policy_of
from pypolygames.notation import record
from pypolygames.training import exploitability as measures
from pypolygames.training.learner.critic import lambda_returns
from tests.helpers import ROOT, TINY, newest, process, read_lines, torchrun, user_game
from tests.hidden_games import Jumble, Recall, played

STORED = ROOT / "tests/data/hidden"
QUICK = {"devices": "cpu", "deterministic": True, "eval_share": 0, "blocks": 1, "channels": 32}


def test_the_returns_of_a_batch_are_those_of_going_back_through_each_game():
    for seed in range(20):
        torch.manual_seed(seed)
        rows = random.Random(seed).randint(1, 40)
        values, expected, returns = torch.randn(3, rows, 3)
        traces, is_last = torch.rand(rows, 1), torch.rand(rows, 1) < 0.15
        wanted = expected.clone()
        for row in reversed(range(rows)):
            if is_last[row]:
                wanted[row] = returns[row]
            elif (later := row + 1) < rows:
                wanted[row] = values[later] + traces[later] * (wanted[later] - expected[later])
        torch.testing.assert_close(
            lambda_returns(values, expected, traces, is_last, returns), wanted
        )


def test_it_learns_a_sound_mixed_strategy_and_measures_that_as_open_spiel_does(one_torch_thread):
    game = "openspiel:kuhn_poker"
    folder = pypolygames.train(game, num_epoch=4, epoch_len=150, batchsize=128, lr=0.003, **QUICK)
    theirs = exploitability(
        pyspiel.load_game("kuhn_poker"), policy_of(pypolygames.load_agent(folder))
    )
    ours = pypolygames.evaluate(folder, exploitability=True)
    assert ours["exact"] and ours["exploitability"] == pytest.approx(theirs, abs=1e-5)
    assert theirs < 0.05  # no strategy that never mixes gets under 1/18


@pytest.mark.parametrize(
    ("game", "wanted"),
    [("kuhn_poker", 0.458333), ("leduc_poker", 2.373611), ("kuhn_poker(players=3)", 0.6875)],
)
def test_the_exploitability_of_random_play_is_the_known_one(cli, game, wanted):
    (found,) = cli.json(
        "eval", f"--game=openspiel:{game}", "--checkpoint=random", "--exploitability"
    )
    assert found["exploitability"] == pytest.approx(wanted, abs=1e-5)


def test_a_trained_response_gives_a_bound_below_the_exact_answer(cli, monkeypatch):
    cli("train", "--game=openspiel:kuhn_poker", *TINY, "--num_epoch=0", "--checkpoint_dir=run")
    (exact,) = cli.json("eval", "--checkpoint=run", "--exploitability")
    monkeypatch.setattr(measures, "MOST_NODES", 10)
    train, steps = (
        measures.train,
        {"num_epoch": 1, "batchsize": 128, "lr": 0.01, "deterministic": True},
    )
    monkeypatch.setattr(measures, "train", lambda flags, command: train(flags | steps, command))
    (bound,) = cli.json("eval", "--checkpoint=run", "--exploitability")
    assert not bound["exact"] and 0.5 < bound["lower_bound"] / exact["exploitability"] < 1
    assert "hides nothing" in cli.refusal(
        "eval", "--checkpoint=pretrained:Hex9", "--exploitability"
    )


def test_a_seat_remembers_what_it_no_longer_sees(one_torch_thread):
    folder = pypolygames.train(Recall, num_epoch=1, epoch_len=150, batchsize=64, lr=0.005, **QUICK)
    agent = pypolygames.load_agent(folder, game=Recall)
    states = {card: played(agent.game, [card, "wait", "wait"]) for card in "xyz"}
    assert len({state.seen_by(0) for state in states.values()}) == 1
    assert all(agent.analyze(state, 0).policy[card] > 0.8 for card, state in states.items())


@pytest.mark.parametrize(
    "flags", [{}, {"tournament_mode": True, "evaluator": "channel", "history": 1}]
)
def test_a_game_with_a_board_and_teams_trains_and_resumes(flags):
    settings = QUICK | flags | {"num_epoch": 1, "epoch_len": 4, "batchsize": 16}
    critics = [newest(pypolygames.train(Jumble, **settings)).optimizer["critic"] for _ in range(2)]
    assert [own["optimizer"]["muon"]["state"][0]["step"] for own in critics] == [4, 8]
    assert all(line["critic_loss"] > 0 for line in read_lines("runs/jumble/metrics.jsonl"))


@pytest.mark.deep
def test_two_ranks_learn_it_together():
    flags = ["--game=openspiel:kuhn_poker", *TINY, "--num_epoch=2", "--checkpoint_dir=run"]
    with process("train", *flags, launcher=torchrun(2)) as launcher:
        assert launcher.wait(200) == 0, launcher.output()
    assert newest("run").counters.step == 10


def test_a_playtest_calls_rock_paper_scissors_even_and_without_skill(cli):
    flags = ["--game", user_game("rps")]
    cli("train", *flags, *TINY, "--num_epoch=1", "--deterministic", "--checkpoint_dir=run")
    (found,) = cli.json("playtest", *flags, "--checkpoint=run", "--max_time=1000")
    said = " ".join(found["findings"])
    assert "about even" in said and "No skill was found" in said and "no luck of the deal" in said
    assert found["skill"]["games_to_show"] is None and found["luck"]["low"] == 0


def test_a_playtest_tells_luck_from_skill(cli):
    (found,) = cli.json("playtest", "--checkpoint", STORED / "kuhn", "--max_time=1000")
    assert found["skill"]["low"] > 0.05 and 0.6 < found["luck"]["share"] < 1
    assert "the luck of the deal explains" in Path(found["report"]).read_text()


def test_a_stored_run_and_a_sealed_game_open(cli):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    game = pypolygames.load_game("coins.py")
    saved = record.from_line(Path("sealed.jsonl").read_text())
    answers = json.loads(Path("answers.json").read_text())
    assert saved.state.moves() == answers["moves"]
    found = pypolygames.load_agent("coins", game=game).analyze(played(game, answers["moves"]), 0)
    assert found.policy == pytest.approx(answers["policy"], abs=1e-4)
    positions = len(pypolygames.load_replay("coins", game=game))
    cli("train", "--game=coins.py", "--checkpoint_dir=coins", "--num_epoch=1")
    assert f"with {positions:,} positions" in cli.err and "warning" not in cli.err


def test_a_network_that_was_trained_by_cheating_opens_is_called_so_and_trains_on(cli):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    agent = pypolygames.load_agent("cheat", game="secret.py")
    policies = [agent.analyze(played(agent.game, [card]), 40).policy for card in "12"]
    assert policies[0] == policies[1]
    games = Path("cheat/replay.bin").read_bytes()
    assert len(pypolygames.load_replay("cheat", game="secret.py")) > 0
    pypolygames.logs.warn_once.cache_clear()
    cli("train", "--game=secret.py", "--checkpoint_dir=cheat", "--num_epoch=1")
    assert "trained by cheating" in cli.err and "critic" in newest("cheat").optimizer
    assert games in [path.read_bytes() for path in Path("cheat").rglob("replay.bin")]
