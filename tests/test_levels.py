import collections
import itertools
from pathlib import Path

import pytest

import pypolygames
from pypolygames import _core
from pypolygames.checkpoint.format import write_checkpoint
from pypolygames.checkpoint.sources import pretrained_games
from pypolygames.evaluation import levels
from pypolygames.notation import record
from pypolygames.params.common import InferenceSettings
from pypolygames.players.budget import Budget
from pypolygames.players.searching import NetworkPlayer
from tests.helpers import converse, stirred


def strength(budget):
    return budget.simulations, -budget.temperature


@pytest.mark.parametrize("game", pretrained_games())
def test_each_shipped_network_has_its_levels_in_order(game):
    known = levels.known_levels(NetworkPlayer.read(f"pretrained:{game}", InferenceSettings()))
    assert len(known) == 10 and known[-1] == levels.TOP
    assert all(strength(a) < strength(b) for a, b in itertools.pairwise(known))


def test_levels_lie_evenly_in_elo():
    # Level 1 is 100 above the foot of the ladder, so here the levels are every 100.
    elos = [0, 100, 200, 300, 400, 500, 500.001, 500.002, 500.003, 600, 700, 800, 900, 1000]
    found = levels.space_evenly(elos)
    assert [own.temperature for own in found[:5]] == [12.5, 6.25, 4, 2.778, 2]
    assert [own.simulations for own in found[4:]] == [0, 6, 24, 96, 384, 1600]


def test_a_drawn_move_follows_the_policy_but_a_win_in_one_is_taken():
    player = NetworkPlayer.read("pretrained:Connect4", InferenceSettings()).load()
    game = player.checkpoint.spec.game

    def counts(moves, temperature):
        state, agent = record.replay(game, moves), player.with_budget(Budget(0)).search_agent(game)
        (result,) = _core.analyze(agent, [state], 0, lambda: None)
        drawn = (result.sampled(state, temperature, seed).best.move for seed in range(4000))
        return result, collections.Counter(drawn)

    assert counts("121212", 100)[1] == {"1": 4000}
    result, drawn = counts("44", 3)
    weights = {own.move: own.policy ** (1 / 3) for own in result.candidates}
    for move, weight in weights.items():
        assert drawn[move] / 4000 == pytest.approx(weight / sum(weights.values()), abs=0.025)


def test_a_level_names_a_player_whose_games_vary(cli):
    names = [f"pretrained:Connect4@level{level}" for level in (2, 7)]
    flags = ["--num_game_eval=20", "--opening_plies=0"]
    (match,) = cli.json("eval", "--checkpoint", names[1], "--opponent", names[0], *flags)
    assert match["wins"] >= 17 and match["distinct_games"] >= 18
    assert (
        pypolygames.evaluate("mcts@level6", "mcts@LEVEL1", game="Connect4", num_game_eval=10)[
            "wins"
        ]
        >= 8
    )
    for name, cause in ("mcts@level0", "from 1 to 10"), ("random@level2", "only a network"):
        assert cause in cli.refusal("eval", "--game=Hex3", "--checkpoint", name)


@pytest.mark.parametrize("game", ["TicTacToe", "WeakSchur_3_20"])
def test_a_network_is_calibrated_once(cli, monkeypatch, game):
    monkeypatch.setattr(levels, "_GAMES", (4, 10))
    stirred(game, "net.pt.gz", blocks=1, channels=8)
    command = ["tournament", "net.pt.gz@level4", "random", "--num_game_eval=4", "--out=."]
    first = cli(*command)
    assert "Calibrating" in cli.err
    assert cli(*command) == first and "Calibrating" not in cli.err


def test_engines_take_a_level(cli, monkeypatch):
    def first_moves(level):
        flags = [
            "--game=Connect4",
            "--num_rollouts=50",
            "--num_actor=1",
            f"--checkpoint=pretrained:Connect4@level{level}",
        ]
        return set(converse(cli, monkeypatch, "reg_genmove b\n" * 30, "gtp", *flags).split()) - {
            "="
        }

    assert len(first_moves(1)) > 3 > len(first_moves(10))
    typed = "uci\nsetoption name Skill Level value 2\ngo nodes 1000\n"
    out = converse(cli, monkeypatch, typed, "uci", "--game=Chess", "--pure_mcts", "--num_actor=1")
    assert (
        "Skill Level type spin default 10 min 1 max 10" in out
        and 30 < int(out.rpartition(" nodes ")[2].split()[0]) < 99
    )


def test_a_move_that_the_network_never_knew_is_searched():
    agent = pypolygames.load_agent("pretrained:Hex9", game="Hex5pie")
    state = agent.game.new_state()
    state.play("c3")
    assert agent.analyze(state, 100).move == "swap"
    state = agent.game.new_state()
    state.play("a1")
    assert agent.analyze(state, 1000).move != "swap"


@pytest.mark.parametrize("is_converted", [False, True])
def test_such_a_move_is_likely_however_far_the_other_logits_have_drifted(cli, is_converted):
    checkpoint = stirred("Hex5", blocks=1, channels=8)
    checkpoint.weights["policy.bias"] += 1000
    write_checkpoint(Path(name := "net.pt.gz"), checkpoint)
    if is_converted:
        cli("convert", "--checkpoint=net.pt.gz", "--game=Hex5pie", "--out", name := "pie.pt.gz")
    agent = pypolygames.load_agent(name, game="Hex5pie")
    (state := agent.game.new_state()).play("c3")
    policy = agent.analyze(state, 0).policy
    assert 0.3 < policy.pop("swap") / max(policy.values()) < 3


def test_pure_mcts_takes_a_win_in_one_at_its_lowest_level(cli, monkeypatch):
    typed = "ucinewgame\nposition startpos moves f2f3 e7e5 g2g4\ngo nodes 3\n" * 9
    out = converse(cli, monkeypatch, typed, "uci", "--game=Chess", "--pure_mcts", "--level=1")
    assert out.count("bestmove d8h4") == 9


def test_a_level_against_itself_plays_another_game_from_each_seat():
    player = "pretrained:Connect4@level5"
    match = pypolygames.evaluate(player, player, num_game_eval=20, opening_plies=0)
    assert match["distinct_games"] >= 18
