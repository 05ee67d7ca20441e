"""No resume, and no flag, costs a run its best network or any of its data."""

import collections
import errno
import fcntl
import hashlib
import shlex
import shutil
import signal
import tempfile
from contextlib import chdir
from pathlib import Path

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pypolygames
from pypolygames import _core
from pypolygames.checkpoint import replay
from pypolygames.checkpoint.folder import RunFolder, load_checkpoint
from pypolygames.checkpoint.locking import claim_folder
from pypolygames.notation.files import GameFile, as_game
from pypolygames.training import run as training
from pypolygames.training import speed
from pypolygames.training.learner.learner import Learner
from pypolygames.training.saving import rating
from tests.helpers import ROOT, TINY, latest, process, torchrun, user_game, wait_until

TRAIN = ["train", "--checkpoint_dir=run", *TINY, "--eval_share=0", "--deterministic"]
RUIN = ["--num_epoch=1", "--epoch_len=20", "--num_rollouts=1"]


@pytest.fixture
def unhurried(monkeypatch):
    monkeypatch.setattr(rating, "MOST_LAST_SECONDS", (600, 600))


@pytest.fixture
def ruinous(monkeypatch):
    """The 20th step turns the heads round. A high learning rate might diverge, and be undone."""
    plain, steps = Learner.step, collections.Counter()

    def step(learner, batch, _, annealing):
        steps[learner] += 1
        for head in (learner.module.policy, learner.module.value) * (steps[learner] == 20):
            head.weight.data.neg_()
        return plain(learner, batch, 0.0, annealing)

    monkeypatch.setattr(Learner, "step", step)


def digest(source):
    return load_checkpoint(source).weights_digest()


@pytest.mark.parametrize("pauses", [False, True])
def test_a_ruined_network_replaces_neither_the_best_nor_the_folders_player(
    cli, unhurried, ruinous, pauses
):
    start = ["train", "--checkpoint_dir=run", "--init_checkpoint=pretrained:Hex9", "--devices=cpu"]
    if pauses:
        cli(*start, "--num_epoch=0")
    cli(*start, *RUIN)
    assert digest("run") == digest("run/best.pt.gz") == digest("pretrained:Hex9")
    assert digest("run/checkpoint_1.pt.gz") != digest("run")
    cli("analyze", "--checkpoint=run", "--num_rollouts=0")
    assert "best.pt.gz, which clearly beat" in cli.err
    cli(*start, "--num_epoch=1", "--eval_share=0")  # of which the run has shown nothing
    assert "resuming from epoch 1" in cli.err and digest("run") == digest("run/checkpoint_2.pt.gz")


def test_a_last_match_with_no_game_promotes_nothing(cli, monkeypatch, ruinous, trained):
    monkeypatch.setattr(rating, "MOST_LAST_SECONDS", (0, 0))
    shutil.copytree(trained, "run")
    cli("train", "--checkpoint_dir=run", "--eval_share=0.0001", *RUIN)
    assert digest("run/best.pt.gz") == digest(trained)


def test_a_run_that_is_stopped_just_after_growing_leaves_its_best(
    cli, monkeypatch, unhurried, ruinous
):
    def stop_after_growth(run):
        def has_grown():
            run.signals.received = signal.SIGINT if run.state.step >= 30 else None
            return run.signals.received

        run.controller._stop_if = [has_grown]
        go_on(run)

    go_on = training.go_through_stages
    monkeypatch.setattr(training, "go_through_stages", stop_after_growth)
    flags = ["--epoch_len=16", "--grow_after=0.001", "--devices=cpu", "--eval_share=0.0001"]
    cli("train", "--checkpoint_dir=run", "--init_checkpoint=pretrained:Connect4", *flags)
    assert "Next stage" in cli.err and RunFolder("run").epochs() == [0, 1, 2]
    assert load_checkpoint("run").counters.epoch < 2


def contents(folder="run"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_an_unused_line_costs_nothing_and_a_changed_rule_sets_the_games_aside(cli):
    command = [*TRAIN, "--game", user_game("nim")]
    cli(*command, "--num_epoch=2")
    before, positions = contents(), len(pypolygames.load_replay("run", game="nim.py"))
    Path("nim.py").write_text(Path("nim.py").read_text() + "VERBOSE = False\n")
    cli(*command, "--num_epoch=0")
    assert len(pypolygames.load_replay("run", game="nim.py")) == positions
    Path("nim.py").write_text(Path("nim.py").read_text().replace("player == 0", "player == 1"))
    cli(*command, "--num_epoch=0")
    assert Path("run/checkpoint_2.pt.gz").read_bytes() == before[Path("run/checkpoint_2.pt.gz")]
    assert replay.read_header(Path("run/superseded/1/replay.bin"))["positions"] == positions


@pytest.mark.parametrize("fault", ["first chunk", "last chunk", "disk"])
def test_every_whole_chunk_is_kept_and_the_file_set_aside(cli, monkeypatch, trained, fault):
    def failing(path):
        yield next(read_chunks(path))
        raise OSError(errno.EIO, "Input/output error")

    shutil.copytree(trained, "run")
    path, read_chunks, spec = (
        Path("run/replay.bin"),
        replay.read_chunks,
        load_checkpoint("run").spec,
    )
    codec, data = _core.RecordCodec(spec.game, spec.encoder), bytearray(path.read_bytes())
    sizes = [sum(count for _, count, _ in codec.index(chunk)) for chunk in read_chunks(path)]
    if fault == "disk":
        monkeypatch.setattr(replay, "read_chunks", failing)
    else:
        data[2000 if fault == "first chunk" else -50] ^= 1
        path.write_bytes(data)
    cli("train", "--checkpoint_dir=run", "--num_epoch=0")
    whole = {"first chunk": sizes[1:], "last chunk": sizes[:-1], "disk": sizes[:1]}[fault]
    assert len(sizes) > 2 and len(pypolygames.load_replay("run")) == sum(whole)
    assert Path("run/superseded/1/replay.bin").read_bytes() == data


def test_a_folder_of_another_program_keeps_its_model_and_settings(cli):
    Path("run").mkdir()
    theirs = ROOT / "tests/data/format1/networks/polygames_Connect4.pt.gz"
    shutil.copy(theirs, f"run/checkpoint_{load_checkpoint(theirs).counters.epoch}.pt.gz")
    Path("run/model.pt").write_text("theirs")
    Path("run/config.toml").write_text("# my notes")
    cli("train", "--checkpoint_dir=run", "--devices=cpu", "--num_epoch=0")
    assert sorted(contents("run/superseded").values()) == [b"# my notes", b"theirs"]


def stop_in_the_curriculum():
    def stop(metrics):
        raise InterruptedError

    small = {"blocks": 1, "channels": 8, "batchsize": 16, "epoch_len": 5, "num_rollouts": 2}
    with pytest.raises(InterruptedError):
        pypolygames.train("Hex7", checkpoint_dir="run", deterministic=True, on_epoch=stop, **small)


def games_in(folder):
    """Of every replay file, whole or not."""
    found = set()
    for path in Path(folder).rglob("replay*.bin"):
        data = b"".join(replay.read_chunks(path))
        magic = data[:4]
        found |= {hashlib.md5(game).digest() for game in data.split(magic)[1:]} if magic else set()
    return found


CHANGES = [
    {},
    {"tournament_mode": True},
    {"curriculum": False},
    {"curriculum": True, "tournament_mode": False},
    {"replay_capacity": 40, "replay_warmup": 20},
    {"batchsize": 2},
    {"optimizer": "sgd"},
    {"reset_optimizer_state": True},
    {"init_epoch": 0},
    {"do_not_save_replay_buffer": True},
    {"save_uncompressed": True},
]


@pytest.mark.deep
@settings(max_examples=12)
@given(st.lists(st.tuples(st.sampled_from(CHANGES), st.integers(0, 1)), min_size=1, max_size=4))
def test_no_sequence_of_resumes_loses_an_earlier_files_data(resumes):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        stop_in_the_curriculum()
        for flags, epochs in resumes:
            before, games = contents(), games_in("run")
            pypolygames.train(checkpoint_dir="run", num_epoch=0, eval_share=0, **flags)
            after = contents()
            assert games <= games_in("run")  # only playing on may push old games out
            for path, data in before.items():
                if path.name.startswith("checkpoint"):
                    assert data in after.values(), path
                elif path.name in ("metrics.jsonl", "train.log"):
                    assert any(own.startswith(data) for own in after.values()), path
            pypolygames.train(checkpoint_dir="run", num_epoch=epochs, eval_share=0)


def test_the_replay_of_an_easier_game_must_be_asked_for():
    stop_in_the_curriculum()
    with pytest.raises(ValueError, match=r"is of Hex5.*game=load_game\('Hex5'\)"):
        pypolygames.load_replay("run")
    assert pypolygames.load_replay("run", game="Hex5")[0]["planes"].shape[1:] == (5, 5)


def assembler_of(checkpoint, **self_play):
    params = speed.self_play_params(checkpoint.spec.game)
    params.lockstep, params.simulations, params.outbox = True, 8, True
    params.replay.value_lambda, params.replay.capacity = 1, 10**6
    for name, value in self_play.items():
        setattr(params.self_play, name, value)
    model = speed.native_model(checkpoint, _core.Precision.float32)
    (assembler := _core.ChannelAssembler(model, params)).start()
    return assembler


def test_a_game_that_is_given_up_has_no_result():
    assembler = assembler_of(
        load_checkpoint("pretrained:Go9").for_game(_core.load_game("Go19"), "")
    )
    while assembler.stats().positions < 3:
        assembler.wait_for_batch(1, 0.001)
    assembler.deliver_unfinished()
    assert assembler.buffer_size() >= 3 and assembler.stats().games == 0
    assert assembler.sample(8)["value"].max() < 1


def test_a_resigned_game_counts_as_lost_and_keeps_the_chance_of_a_draw():
    checkpoint = load_checkpoint("pretrained:Connect4")
    assembler = assembler_of(checkpoint, false_resignations=0.3)
    while assembler.stats().resignation.resigned < 20:
        assembler.wait_for_batch(1, 0.05)
    stats = assembler.stats()
    assert stats.returns[0] == stats.wins[0] - stats.wins[1]
    draws = assembler.sample(4096)["value"][:, 1]
    assert ((draws > 0) & (draws < 1)).any()  # a result alone gives 0 or 1


SGF = "(;GM[1]SZ[5]KM[0.5]RE[{}];B[cc];W[cb];B[bb])"


@pytest.mark.parametrize(
    ("result", "komi", "black"),
    [
        ("B+24.5", 30.5, -1),
        ("B+24.5", 20.5, 1),
        ("W+R", 30.5, -1),
        ("B+R", 0.5, 1),
        ("B+R", 7, None),
    ],
)
def test_a_recorded_result_is_that_under_the_runs_komi(result, komi, black):
    Path("a.sgf").write_text(SGF.format(result))
    found = as_game(GameFile.read("a.sgf").game(None), _core.load_game("Go5", {"komi": str(komi)}))
    assert (found.returns and found.returns[0]) == black


def test_games_played_at_another_komi_teach_this_one(cli):
    cli(
        "eval",
        "--game=Go5",
        "--game_options=komi=0.5",
        "--checkpoint=mcts:9",
        "--opponent=random",
        "--out=.",
    )
    flags = ["--game=Go5", "--game_options=komi=30.5", "--init_games=games.jsonl", "--no_self_play"]
    cli(*TRAIN, *flags, "--num_epoch=2", "--epoch_len=40")
    (start,) = cli.json("analyze", "--checkpoint=run", "--num_rollouts=0")
    assert start["value"] < -0.8
    Path("a.sgf").write_text(SGF.format("B+R"))
    refusal = cli.refusal(*TRAIN, *flags[:2], "--init_games=a.sgf", "--checkpoint_dir=other")
    assert "a result only under other --game_options" in refusal and "komi=0.5" in refusal


def test_the_printed_command_goes_on_with_an_imitation(cli):
    cli("eval", "--game=Hex4", "--checkpoint=mcts:9", "--opponent=random", "--out=my games")
    cli(
        *TRAIN,
        "--game=Hex4",
        "--init_games=my games/games.jsonl",
        "--no_self_play",
        "--num_epoch=1",
    )
    _, *more = shlex.split(cli.err.splitlines()[-1], comments=True)
    cli(*more)
    assert latest("step") > 5 and latest("num_add") == 0


def test_a_folder_that_cannot_be_locked_is_refused(cli, monkeypatch, connect4):
    def unsupported(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    shutil.copytree(connect4, "run")
    with claim_folder(Path("run")):
        assert "another run is using" in cli.refusal(*TRAIN, "--num_epoch=1")
    monkeypatch.setattr(fcntl, "flock", unsupported)
    assert "cannot lock run (No locks available)" in cli.refusal(*TRAIN, "--num_epoch=1")


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("train --game=Hex4 --checkpoint=x", "--init_checkpoint"),
        ("eval --game=Hex4 --pure_mcts --num_rollouts=50", "--num_rollouts_eval"),
        ("eval --game=Hex4 --pure_mcts --seed=5", "--seed_eval"),
        ("train --game=Hex4 --sampling_mcts=true", "not a flag"),
        ("train --game=Hex4 --exploration=2", "--search puct"),
        ("train --game=Hex4 --sample_before_step_idx=2", "--search puct"),
        ("train --game=Hex4 --search=puct --gumbel_scale=1", "--search gumbel"),
        ("train --game=Hex4 --model_name=default --nnks=5", "has no --nnks"),
        ("train --connect=tcp://127.0.0.1:1 --num_rollouts=5", "from its learner"),
        ("eval --game=Hex4 --checkpoint=random@50", "no budget"),
        ("eval --game=Hex4 --checkpoint=gtp:cat@50", "only in seconds"),
    ],
)
def test_a_flag_that_would_be_ignored_is_refused(cli, command, advice):
    assert advice in cli.refusal(*command.split())


def test_on_one_machine_ranks_listen_on_loopback_alone(monkeypatch):
    flags = [flag for flag in TRAIN if flag != "--deterministic"]
    launcher = ["env", "-u", "GLOO_SOCKET_IFNAME", *torchrun(2)]
    with process(*flags, "--game=Connect4", launcher=launcher) as job:
        wait_until(lambda: latest("epoch") > 0, job)
        members = [agent := psutil.Process(job.pid), *agent.children(recursive=True)]
        sockets = [own for member in members for own in member.net_connections()]
    assert {own.laddr.ip for own in sockets if own.status == "LISTEN"} == {"127.0.0.1"}


def test_slow_rules_are_surveyed_once_and_within_the_time(cli, monkeypatch):
    limits, survey = [], _core.Game.survey
    monkeypatch.setattr(_core.Game, "survey", lambda g, s: limits.append(s) or survey(g, s))
    cli(*TRAIN, "--game", user_game("cant_stop"), "--max_time=0.1")
    assert limits == [0.5] and "with no step of training" in cli.err
