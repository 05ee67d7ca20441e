"""Seats and teams in matches, and matches under rules in Python."""

import os
from pathlib import Path

import psutil
import pytest

import pypolygames
from tests.helpers import ROOT, TINY, latest, read_lines
from tests.own_games import Count, Dice

SMALL = {"blocks": 1, "channels": 8, "batchsize": 16, "replay_warmup": 32, "devices": "cpu"}


def test_partners_are_the_same_player():
    match = pypolygames.evaluate("mcts:60", "random", game=Count, num_game_eval=20, out=".")
    assert {tuple(game["players"]) for game in read_lines("games.jsonl")} == {
        ("mcts:60", "random") * 2,
        ("random", "mcts:60") * 2,
    }
    assert match["score"] > 0.8 and match["by_seat"][0] == match["by_seat"][2]


def test_players_who_share_one_score_are_rated_by_mean_return():
    game = pypolygames.load_game(Count, {"shared": True})
    match = pypolygames.evaluate("mcts:60", game=game, num_game_eval=20, opening_plies=0)
    assert match["mean_return_low"] > 0.3 and match["elo"] is None
    best, _ = pypolygames.tournament(["mcts:60", "random"], game=game, num_game_eval=20)["ratings"]
    assert best["name"] == "mcts:60" and best["elo_low"] > 0
    with pytest.raises(ValueError, match="no one to train against"):
        pypolygames.train(game, tournament_mode=True)


def test_a_run_of_a_shared_score_gets_a_rating():
    def stop_once_rated(metrics):
        if "elo" in metrics:
            raise InterruptedError(metrics["elo"])

    game = pypolygames.load_game(Count, {"shared": True})
    flags = {"epoch_len": 50, "saving_period": 1, "eval_share": 0.5, "max_time": 120, **SMALL}
    with pytest.raises(InterruptedError) as stopped:
        pypolygames.train(game, on_epoch=stop_once_rated, num_rollouts=8, **flags)
    assert isinstance(stopped.value.args[0], float)


@pytest.mark.parametrize("teams", [("red", "blue"), [(0, 1), (1, 2)], [(0, 1)]])
def test_teams_that_do_not_hold_each_player_once_are_refused(teams):
    with pytest.raises(ValueError, match="teams must hold each player once"):
        pypolygames.load_game(type("Other", (Dice,), {"teams": teams}), {"players": 3})


def test_a_player_against_itself_has_no_elo_and_each_seat_an_interval(cli):
    command = ["eval", "--game=Hex4", "--checkpoint=mcts:200", "--opponent=MCTS@200"]
    text = cli(*command)
    assert "no Elo" in text and "openings are random" in text
    (match,) = cli.json(*command, "--opening_plies=0")
    assert match["same_player"] and match["elo_low"] == match["elo"] == match["elo_high"] == 0
    first, second = match["seats"]
    assert match["openings"] == "none" and second["score"] < 0.5
    for seat in first, second:  # each from 50 games of its own
        assert seat["low"] < seat["score"] < seat["high"] < seat["low"] + 0.3


def test_a_match_under_rules_in_python_has_a_process_for_each_core():
    class Noting(Dice):
        def result(self):
            if (returns := super().result()) is not None:
                Path(f"{os.getpid()}.pid").touch()
            return returns

    before, match = psutil.Process().children(), {"game": Noting, "num_game_eval": 12}
    spread = pypolygames.evaluate("mcts:4", "random", num_threads=3, **match)
    assert len({path.stem for path in Path().glob("*.pid")} - {str(os.getpid())}) == 3
    assert spread == pypolygames.evaluate("mcts:4", "random", num_threads=1, **match)
    assert psutil.Process().children() == before


@pytest.mark.parametrize(
    ("fault", "cause"), [(lambda: 1 / 0, "ZeroDivisionError"), (lambda: os._exit(3), "has died")]
)
def test_a_fault_in_such_a_process_is_reported(fault, cause):
    parent = os.getpid()

    class Failing(Dice):
        def play(self, move):
            super().play(move) if os.getpid() == parent else fault()

    with pytest.raises(ValueError, match=cause):
        pypolygames.evaluate("mcts:4", "random", game=Failing)


def test_games_cut_off_in_self_play_get_a_warning(cli):
    source = (ROOT / "examples/by_hand/pig.py").read_text()
    Path("pig.py").write_text(source.replace("max_plies = 2000", "max_plies = 8"))
    flags = [*TINY, "--num_epoch=8", "--num_threads=1", "--checkpoint_dir=run", "--eval_share=0"]
    cli("train", "--game=pig.py", *flags)
    assert cli.err.count("cut off at the limit of 8 plies") == 1
    cli("train", "--game=TicTacToe", *flags, "--checkpoint_dir=drawn", "--deterministic")
    assert "cut off" not in cli.err and latest("cut_off_rate", "drawn") == 0
