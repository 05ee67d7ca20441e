import io
import itertools
import json
import shutil
import signal
from html.parser import HTMLParser
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from pypolygames import _core, load_game
from pypolygames.checkpoint.folder import RunFolder
from pypolygames.evaluation.openings import random_openings
from tests.helpers import TINY, process, read_lines, wait_until

QUICK = ["--num_game_eval=10", "--num_rollouts_eval=4", "--num_rollouts_opponent=4"]


def test_a_network_is_even_with_itself_over_distinct_games(cli, connect4):
    flags = ["--num_game_eval=200", "--num_rollouts_eval=16"]
    (match,) = cli.json("eval", "--checkpoint", connect4, "--checkpoint_opponent", connect4, *flags)
    assert match["wins"] == match["losses"] and match["distinct_games"] >= 90
    assert match["same_player"] and match["elo"] == 0
    assert [sum(seat.values()) for seat in match["by_seat"]] == [100, 100]


@pytest.mark.parametrize("evaluator", ["native", "channel"])
def test_networks_of_different_sizes_meet(cli, trained, evaluator):
    cli("train", "--game=TicTacToe", "--checkpoint_dir=small", *TINY, "--num_epoch=0")
    flags = ["--opponent=small@0", "--evaluator", evaluator]
    (match,) = cli.json("eval", "--checkpoint", f"{trained}@8", *flags)
    assert match["elo_low"] > 50


def test_the_result_does_not_depend_on_the_threads(cli):
    command = ["eval", "--game=Einstein", "--checkpoint=mcts:50", "--opponent=mcts:10"]
    assert cli.json(*command, "--num_threads=1") == cli.json(*command, "--num_threads=3")


def test_a_budget_may_be_in_seconds(cli):
    flags = ["--checkpoint=mcts@0.005s", "--opponent=random", "--num_game_eval=10"]
    assert "mcts@0.005s against random: 10 games" in cli("eval", "--game=Connect4", *flags)


def test_the_users_openings_are_played_from_both_seats(cli):
    Path("openings").write_text("a1 b2\nc3\n")
    flags = ["--checkpoint=mcts:9", "--opponent=random", "--num_game_eval=4", "--out=games"]
    cli("eval", "--game=Hex4", "--openings=openings", *flags)
    games = read_lines("games/games.jsonl")
    assert {(*game["moves"][: game["opening_plies"]], game["players"][0]) for game in games} == {
        (*moves, first) for moves in [("a1", "b2"), ("c3",)] for first in ["mcts:9", "random"]
    }


def test_one_game_played_over_and_over_is_little_evidence(cli, connect4):
    flags = ["--checkpoint", f"{connect4}@0", "--opponent", f"{connect4}@8", "--opening_plies=0"]
    (match,) = cli.json("eval", *flags, "--num_game_eval=200")
    assert match["distinct_games"] <= 2 and match["elo_low"] < -100 and match["elo_high"] > 100


def test_a_long_match_does_not_run_out_of_openings():
    openings = random_openings(_core.load_game("Connect4"), 1)
    assert len({state.hash for state in itertools.islice(openings, 3000)}) == 3000


@pytest.mark.parametrize(("player", "accepted"), [("mcts:200", "H1"), ("mcts:2", "H0")])
def test_sprt_stops_once_the_answer_is_clear(cli, player, accepted):
    flags = ["--checkpoint", player, "--opponent=mcts:20", "--sprt", "-20", "30"]
    (match,) = cli.json("eval", "--game=Connect4", *flags)
    assert match["sprt"]["accepted"] == accepted and match["games"] < 200


def test_a_game_for_one_reports_mean_returns(cli):
    (alone,) = cli.json("eval", "--game=Minesweeper_4_4_4", "--checkpoint=random")
    assert -1 <= alone["mean_return_low"] <= alone["mean_return"] < alone["mean_return_high"] < 0
    assert "mean return" in cli("eval", "--game=Minesweeper_4_4_4", "--checkpoint=random")
    (table,) = cli.json("tournament", "--game=WeakSchur_3_23", "random", "mcts:200")
    best, worst = table["ratings"]
    assert best["name"] == "mcts:200" and best["mean_return"] > worst["mean_return"]


def test_each_checkpoint_of_a_run_is_evaluated_and_plotted(cli, connect4):
    shutil.copytree(connect4, "run")
    matches = cli.json("eval", "--checkpoint_dir=run", "--plot_enabled", *QUICK)
    assert [match["epoch"] for match in matches] == [0, 1, 2]
    plotted = EventAccumulator("run/stat.tb/eval").Reload().Scalars("eval/elo")
    assert [event.value for event in plotted] == pytest.approx([match["elo"] for match in matches])


def test_real_time_follows_a_run_from_before_it_starts_to_its_end(cli):
    flags = ["--game=Hex4", "--checkpoint_dir=run", *TINY, "--num_epoch=3", "--epoch_len=100"]
    with process("train", *flags):
        matches = cli.json("eval", "--checkpoint_dir=run", "--real_time", *QUICK)
    assert [match["epoch"] for match in matches] == [0, 1, 2, 3]


@pytest.mark.parametrize("flags", [[], ["--real_time"]])
def test_traineval_evaluates_what_it_trains(cli, flags):
    command = ["traineval", "--game=Hex4", *TINY, *QUICK, "--num_epoch=2", *flags]
    assert [match["epoch"] for match in cli.json(*command)] == [0, 1, 2]
    assert [match["epoch"] for match in cli.json(*command)] == [3, 4]
    assert len(EventAccumulator("runs/hex4/stat.tb/eval").Reload().Scalars("eval/score")) == 5


def test_a_tournament_ranks_its_players_by_the_names_typed(cli, trained):
    (table,) = cli.json("tournament", "random", f"{trained}/", "MCTS:8", "--anchor=random")
    rows = table["ratings"]
    assert [row["name"] for row in rows] == [f"{trained}/", "MCTS:8", "random"]
    assert [row["games"] for row in rows] == [200] * 3 and rows[2]["elo"] == 0
    assert 0 < rows[0]["elo_low"] < rows[0]["elo"] < rows[0]["elo_high"]
    assert (
        json.loads(Path("runs/tournaments/tictactoe/ratings.json").read_text())["ratings"] == rows
    )


def test_a_gauntlet_of_every_other_checkpoint(cli, trained):
    flags = ["--gauntlet", "--every=2", "--num_game_eval=10"]
    (table,) = cli.json("tournament", "random", f"{trained}@4", *flags)
    entered = {f"{RunFolder(trained).checkpoint(epoch)}@4": 10 for epoch in (0, 4, 6)}
    assert {row["name"]: row["games"] for row in table["ratings"]} == entered | {"random": 30}


def test_a_killed_tournament_resumes_and_a_newcomer_plays_only_its_own_games(cli):
    command = ["tournament", "--game=Hex5", "--num_game_eval=40", "mcts:3000", "mcts:50"]
    store = Path("kept/games.jsonl")
    with process(*command, "--out=kept") as child:
        wait_until(lambda: store.exists() and store.read_text().count("\n") >= 2, child)
        child.send_signal(signal.SIGKILL)
    store.write_bytes(store.read_bytes()[:-10])
    kept = store.read_text().count("\n")

    resumed = cli.json(*command, "--out=kept")
    assert f"held {kept} of these games" in cli.err and "not a whole game" in cli.err
    assert resumed == cli.json(*command, "--out=fresh")
    cli(*command, "random", "--out=fresh")
    games = read_lines("fresh/games.jsonl")
    assert len(games) == 120 and all("random" in game["players"] for game in games[40:])
    for game in games:
        state = load_game(game["game"]["name"]).new_state()
        for move in game["moves"]:
            state.play(move)
        assert state.is_over and state.returns == game["returns"]


def test_a_run_that_has_trained_on_is_a_new_player(cli, connect4):
    shutil.copytree(connect4, "run")
    command = ["tournament", "run", "random", *QUICK[:2], "--out=kept"]
    cli(*command)
    Path("run/checkpoint_2.pt.gz").unlink()
    cli(*command)
    assert len(read_lines("kept/games.jsonl")) == 20


def test_results_from_a_newer_release_are_refused(cli):
    Path("games.jsonl").write_text('{"format_version": 1000}\n')
    assert "newer release" in cli.refusal(
        "tournament", "--game=Hex3", "random", "mcts:2", "--out=."
    )


def test_the_report_shows_names_as_text(cli, connect4):
    name = "<img src=x onerror=alert(1)>\"'&amp;<script>"
    shutil.copytree(connect4, name)
    cli("tournament", name, "random", "--every=1", *QUICK[:2], "--out=kept")
    tags, text = [], io.StringIO()
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    parser.handle_data = text.write
    parser.feed(Path("kept/report.html").read_text())
    assert not {"img", "script", "src", "href", "onerror"} & set(tags)
    assert tags.count("circle") == 3 and tags.count("table") == 2
    assert text.getvalue().count(f"{name}/checkpoint_1.pt.gz") == 3
