"""What a run does with its own checkpoints: rate them, train against them, and thin them out."""

import dataclasses
import itertools
import shutil
import time
from pathlib import Path

import pytest

from pypolygames.checkpoint import retention
from pypolygames.checkpoint.folder import RunFolder
from pypolygames.training.saving import rating
from pypolygames.training.selfplay import league
from tests.helpers import TINY, newest, prepare, read_lines

TRAIN = ["train", "--game=Hex4", "--checkpoint_dir=run", *TINY]


def make_rater(**values):
    config, resources, state = prepare({"checkpoint_dir": "run"} | values)
    return rating.CheckpointRater(config.settings, config.folder, resources, state)


@pytest.fixture
def rater(trained, monkeypatch):
    """A rater with all the time in the world, whose matches have a fixed length."""
    shutil.copytree(trained, "run")
    monkeypatch.setattr(rating, "OPENINGS", (50, 50))
    monkeypatch.setattr(rating, "SIMULATIONS", 4)
    monkeypatch.setattr(rating, "LAST_MATCH_SECONDS", 600)
    monkeypatch.setattr(rating, "MOST_LAST_SECONDS", (600, 600))
    monkeypatch.setattr(rating, "LAST_SIMULATIONS", 4)
    monkeypatch.setattr(rating.CheckpointRater, "_credit", lambda self: 1e6)
    return make_rater(eval_share=0.1, patience=2, init_epoch=0)


def test_the_best_is_replaced_only_by_a_better_network(rater):
    weak, strong = newest("run/checkpoint_0.pt.gz"), newest("run")
    ratings = []
    for checkpoint, best, stale in (weak, 0, 0), (strong, 6, 0), (weak, 6, 1), (strong, 6, 2):
        assert not rater.has_lost_patience()
        rater._rate(checkpoint)
        assert newest("run/best.pt.gz").counters.epoch == best
        assert rater.rating.stale == stale
        ratings.append(rater.rating.elo)
    assert rater.has_lost_patience()
    assert min(ratings[1], ratings[3]) > max(ratings[0], ratings[2]) + 30


def test_the_last_network_becomes_the_best_unless_it_is_worse(rater):
    weak, strong = newest("run/checkpoint_0.pt.gz"), newest("run")
    rater._rate(strong)
    later = dataclasses.replace(strong.counters, epoch=7)
    rater.finish(dataclasses.replace(weak, counters=later), in_haste=False)
    assert rater.best_epoch == 6
    rater.finish(dataclasses.replace(strong, counters=later), in_haste=False)
    assert rater.best_epoch == 7


def test_rating_rests_to_stay_within_its_share(trained):
    shutil.copytree(trained, "run")
    began = time.monotonic()
    rater = make_rater(eval_share=0.02, num_threads=1)
    rater._rate(newest("run"))
    assert rater._spent < 0.25 * (time.monotonic() - began)


@pytest.mark.deep
@pytest.mark.parametrize("game", ["Hex3", "Mastermind_3_2_2"])
def test_a_run_that_does_not_improve_says_so_and_patience_ends_it(cli, game):
    cli(*TRAIN, "--game", game, "--lr=0", "--eval_share=0.5", "--patience=5", "--max_time=100")
    assert "the run is not improving" in cli.err and "5 ratings in a row" in cli.err
    assert "elo" in read_lines("run/metrics.jsonl")[-1] and "Elo" in cli.err
    assert newest("run").strength["stale"] >= 5


def test_with_no_share_nothing_is_rated(cli):
    cli(*TRAIN, "--eval_share=0", "--num_epoch=2")
    assert not Path("run/best.pt.gz").exists()


def test_another_runs_best_is_set_aside(cli, connect4):
    Path("run").mkdir()
    shutil.copy(connect4 / "checkpoint_2.pt.gz", "run/best.pt.gz")
    cli(*TRAIN, "--num_epoch=1")
    assert newest("run/superseded/1/best.pt.gz").spec.game.name == "Connect4"
    assert newest("run/best.pt.gz").spec.game.name == "Hex4"


@pytest.mark.parametrize("share", [0, 0.05])
def test_going_back_sets_aside_a_best_that_came_later(cli, rater, share):
    rater._promote(newest("run"), 100.0)
    cli("train", "--checkpoint_dir=run", "--init_epoch=0", "--num_epoch=0", f"--eval_share={share}")
    (aside,) = Path("run/superseded").glob("*/best.pt.gz")
    assert newest(aside).counters.epoch == 6 and "best network rated" not in cli.err


def test_a_damaged_best_is_set_aside_with_the_cause(cli, connect4):
    shutil.copytree(connect4, "run")
    Path("run/best.pt.gz").write_bytes(b"\x1f\x8b")
    cli("train", "--checkpoint_dir=run", "--num_epoch=0")
    assert "best.pt.gz is not a checkpoint, or is cut or damaged; it is set aside" in cli.err
    assert Path("run/superseded/1/best.pt.gz").read_bytes() == b"\x1f\x8b"


@pytest.mark.parametrize("evaluator", ["native", "channel"])
def test_the_league_is_bounded_and_survives_a_resume(cli, evaluator):
    flags = ["--tournament_mode", "--keep_checkpoints=1", "--evaluator", evaluator]
    cli(*TRAIN, *flags, "--num_epoch=20", "--epoch_len=10")
    pool = newest("run").league
    assert len(pool) == league.POOL_SIZE and 20 in pool and len(set(pool.values())) > 1
    assert pool.keys() <= set(RunFolder("run").epochs())
    cli("train", "--checkpoint_dir=run", "--num_epoch=1")
    assert len(newest("run").league.keys() & pool.keys()) == league.POOL_SIZE - 1
    assert "warning" not in cli.err


def test_a_fixed_opponent_plays_every_game(cli, trained):
    flags = ["--game=TicTacToe", "--opponent_model_path", trained, "--lr=0", "--random_plies=0"]
    cli(*TRAIN, *flags, "--num_epoch=1", "--epoch_len=200", "--deterministic")
    (epoch,) = read_lines("run/metrics.jsonl")
    assert epoch["league_size"] == 1 and epoch["league_elo"] < -30


def test_thinning_keeps_a_spread_and_whatever_is_needed():
    kept = []
    for epoch in range(1000):
        kept.append(epoch)
        kept = sorted(set(kept) - set(retention.surplus(kept, 20, {333})))
    assert len(kept) == 20 and {0, 333, 996, 997, 998, 999} <= set(kept)
    assert max(b - a for a, b in itertools.pairwise(kept)) < 130


def test_a_run_deletes_only_checkpoints_that_it_wrote(cli):
    cli(*TRAIN, "--num_epoch=1", "--keep_checkpoints=all", "--saving_period=2", "--eval_share=0")
    cli(*TRAIN, "--num_epoch=15", "--saving_period=2")
    folder = RunFolder("run")
    assert folder.epochs() == [0, 1, *range(2, 17, 2)]
    shutil.copy(folder.checkpoint(2), folder.checkpoint(3))
    cli(*TRAIN, "--num_epoch=2", "--keep_checkpoints=5")
    assert folder.epochs() == [0, 3, 14, 16, 17, 18]
