"""What users stored with a release opens in every later one. No file in data/ is ever rewritten."""

import json
import shutil
import zlib
from pathlib import Path

import numpy as np
import pytest

import pypolygames
from pypolygames import _core
from pypolygames.notation import record
from tests.helpers import ROOT, analyses, largest_gap, newest, read_lines


@pytest.fixture(
    autouse=True, params=sorted((ROOT / "tests/data").glob("format*")), ids=lambda p: p.name
)
def stored(request, in_scratch_folder):
    shutil.copytree(request.param, ".", dirs_exist_ok=True)


def test_a_checkpoint_gives_the_answers_that_it_gave(cli):
    flags = ["--positions=positions.txt", "--num_rollouts=0", "--precision=float32"]
    answers = cli.json("analyze", "--checkpoint=run", "--devices=cpu", *flags)
    assert largest_gap(answers, read_lines("answers.jsonl")) < 1e-4


def test_each_kind_of_network_planes_and_game_gives_the_answers_that_it_gave(cli, monkeypatch):
    monkeypatch.chdir("networks")
    for stored in read_lines("answers.jsonl"):
        name, lines = stored["checkpoint"], map(str.split, stored["positions"])
        answers = analyses(cli, name, [moves for _, *moves in lines], *stored["flags"])
        assert largest_gap(answers, stored["answers"]) < 1e-4, name
        assert "warning" not in cli.err, name


def test_a_run_resumes_with_its_optimiser_and_every_position(cli):
    before = newest("run")
    header = json.loads(Path("run/replay.bin").read_bytes().partition(b"\n")[0])
    cli("train", "--checkpoint_dir=run", "--devices=cpu", "--num_epoch=1")
    assert f"resuming from epoch 2, with {header['positions']:,} positions" in cli.err
    after = newest("run")
    assert after.optimizer["muon"]["state"][0]["step"] == after.counters.step > before.counters.step


def test_a_config_starts_the_same_run(cli):
    cli("train", "--config=run/config.toml", "--checkpoint_dir=again", "--num_epoch=0")
    first, again = newest("run").settings, newest("again").settings
    assert {name for name in first if first[name] != again[name]} <= {"checkpoint_dir", "num_epoch"}


@pytest.mark.parametrize(
    ("run", "stage"), [("curriculum", "Hex7, 1 blocks"), ("grown", "Connect4, 3 blocks")]
)
def test_a_run_resumes_in_its_stage(cli, run, stage):
    shutil.copytree(ROOT / "tests/data/stages" / run, run)
    before = newest(run)
    header = json.loads(Path(run, "replay.bin").read_bytes().partition(b"\n")[0])
    cli("train", f"--config={run}/config.toml", "--num_epoch=1")
    assert f"resuming from epoch 6, with {header['positions']:,} positions" in cli.err
    assert f"stages     {stage}" in cli.err and "warning" not in cli.err
    steps = [own.optimizer["muon"]["state"][0]["step"] for own in (before, newest(run))]
    assert steps[1] == steps[0] + 5


def test_a_tournament_keeps_its_games_and_one_can_be_reviewed(cli):
    games = Path("tournament/games.jsonl").read_text()
    players = ["random", "mcts:20"]
    pypolygames.tournament(players, game="Connect4", num_game_eval=4, out="tournament")
    assert Path("tournament/games.jsonl").read_text() == games
    flags = ["--review=tournament/games.jsonl", "--game_number=1", "--num_rollouts=2"]
    judged = cli.json("analyze", "--checkpoint=run", *flags)
    assert [line["move"] for line in judged] == read_lines("tournament/games.jsonl")[0]["moves"]


def as_a_network_sees(game, encoder, moves):
    """A sum that any change to the planes would move, and a checksum of each legal move's logit."""
    state, planes, logits = _core.State(game), 0.0, []
    for ply, move in enumerate(moves):
        if state.player >= 0:
            numbers = state.planes(encoder).ravel()
            planes += float(numbers @ np.cos(ply + np.arange(numbers.size)))
            logits += sorted(zip(state.legal_moves(), state.logits(encoder), strict=True))
        state.play(move)
    return planes, zlib.crc32(json.dumps(logits).encode())


def test_a_game_of_each_family_keeps_its_moves_result_planes_and_logits():
    for stored in read_lines("families.jsonl"):
        saved = record.from_content(stored)
        game, wanted = saved.game, stored["encoder"]
        assert saved.state.returns == pytest.approx(stored["returns"]), game.name
        (encoder,) = (e for e in game.encoders if {"name": e.name, "version": e.version} == wanted)
        planes, logits = as_a_network_sees(game, encoder, stored["moves"])
        assert planes == pytest.approx(stored["planes"], abs=1e-3), game.name
        assert logits == stored["logits"], game.name


def test_a_replay_file_from_a_newer_release_is_refused(cli):
    header, _, games = Path("run/replay.bin").read_bytes().partition(b"\n")
    newer = json.dumps(json.loads(header) | {"format_version": 1000}).encode()
    Path("run/replay.bin").write_bytes(newer + b"\n" + games)
    assert "format 1000, from a newer release" in cli.refusal("train", "--checkpoint_dir=run")


def test_a_replay_file_with_resigned_and_unfinished_games_keeps_its_values(cli):
    shutil.copytree(ROOT / "tests/data/replay2", "second")
    values = np.stack([item["value"] for item in pypolygames.load_replay("second")])
    assert values.sum(0) == pytest.approx(json.loads(Path("second/values.json").read_text()))
    cli("train", "--checkpoint_dir=second", "--devices=cpu", "--num_epoch=1")
    assert f"with {len(values):,} positions" in cli.err
