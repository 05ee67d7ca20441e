"""Table networks, and the runs and players that have them. tests/cpp has the search itself."""

import shutil
from pathlib import Path

import chess
import chess.engine
import numpy as np
import pytest
import torch

import pypolygames
from pypolygames import _core
from pypolygames.checkpoint.format import Checkpoint, write_checkpoint
from pypolygames.cli import main
from pypolygames.games.pieces import pieces_of
from pypolygames.models import torchscript
from pypolygames.models.arrays import weights_blob
from pypolygames.models.choice import choose_spec
from pypolygames.models.table_layout import design_layout
from pypolygames.models.tables import NativeTables
from pypolygames.training.learner.loss import losses
from pypolygames.training.recipe.method import choose_method
from tests.helpers import (
    ROOT,
    analyses,
    command_line,
    converse,
    largest_gap,
    newest,
    prepare,
    process,
    random_lines,
    random_states,
    raw_results,
    read_lines,
    torchrun,
)

DRAUGHTS, KALAH = ROOT / "examples/draughts.py", ROOT / "examples/by_hand/kalah.py"
NIM = ROOT / "tests/user_games/nim.py"
BRIEF = ["--devices=cpu", "--batchsize=64", "--epoch_len=5", "--sync_period=5", "--num_rollouts=2"]
BRIEF += ["--eval_share=0", "--num_epoch=1", "--checkpoint_dir=run"]


def core_game(name):
    return pypolygames.load_game(name)._core


def arbitrary(name):
    game = core_game(name)
    made = Checkpoint.untrained(choose_spec(game, game.encoders[0], {"model_name": "tables"}), 1)
    generator = torch.Generator().manual_seed(0)
    for key, tensor in made.weights.items():
        if not key.startswith(("layout.", "value.gains")):
            spread = 0.3 if key.startswith("moves.") else 0.001 if key == "value.planes" else 0.01
            tensor += spread * torch.randn(tensor.shape, generator=generator)
    return made


def model_of(checkpoint, kernels=""):
    model = _core.TableModel(checkpoint.spec.game, checkpoint.spec.encoder, kernels)
    model.update(weights_blob(checkpoint.weights))
    return model


def assembler_of(checkpoint):
    params = _core.AssemblerParams()
    params.lockstep, params.simulations, params.warmup = True, 2, 100
    params.self_play.inner_nodes, params.self_play.random_plies = 3, 4
    params.targets = checkpoint.spec.labels()
    assembler = _core.ChannelAssembler(model_of(checkpoint), params)
    assembler.start()
    assert assembler.wait_for_batch(1, 60.0)
    return assembler


@pytest.fixture(scope="module")
def kyoto(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kyoto")
    flags = [*BRIEF, "--epoch_len=60", "--batchsize=256", "--sample_ratio=1.5", "--deterministic"]
    assert main(["train", "--game=KyotoShogi", *flags, f"--checkpoint_dir={folder}"]) == 0
    return folder


# Bits; a board of several words; numbers on cells; moves of several terms; and no board.
@pytest.mark.parametrize("name", ["Chess", "Minishogi", "Hex9", KALAH, DRAUGHTS, NIM], ids=str)
def test_integers_give_the_answers_of_torch_on_every_instruction_set(name):
    checkpoint = arbitrary(name)
    spec, states = checkpoint.spec, random_states(checkpoint.spec.game, 30)
    planes = torch.tensor(np.stack([own.planes(spec.encoder) for own in states]))
    with torch.no_grad():
        outputs = torchscript.script(spec.build(checkpoint.weights))(planes.permute(0, 3, 1, 2))
    answers = [
        [(own.value, [c.policy for c in own.candidates]) for own in raw_results(model, states)]
        for model in (model_of(checkpoint, own) for own in _core.supported_kernels())
    ]
    assert all(own == answers[0] for own in answers)
    assert outputs["value"].std() > 0.005
    for i, (value, policy) in enumerate(answers[0]):
        terms = torch.tensor(states[i].logits(spec.encoder)).view(len(policy), -1)
        assert policy == pytest.approx(outputs["policy"][i][terms].sum(1).softmax(0), abs=0.005)
        assert value == pytest.approx(outputs["value"][i].tanh().item(), abs=0.025)


@pytest.mark.parametrize("lane", [-300.0, -12.0, 12.0, 300.0])
def test_a_lanes_sum_may_be_far_larger_than_any_row(lane):
    checkpoint = arbitrary("Othello8")
    spec, weights = checkpoint.spec, checkpoint.weights
    rows, half = weights["value.rows"], weights["value.rows"].shape[1] // 2
    each = lane / len(weights["layout.tuple_salts"])
    rows[:, :3] += each  # three gates are shut, or wide open
    rows[:, half + 1] += each  # and two of them pass large sums, which cancel
    rows[:, half + 2] -= each
    states = random_states(spec.game, 30)
    planes = torch.tensor(np.stack([own.planes(spec.encoder) for own in states]))
    wanted = spec.build(weights)(planes.permute(0, 3, 1, 2))["value"].tanh().flatten().tolist()
    for kernels in _core.supported_kernels():
        values = [own.value for own in raw_results(model_of(checkpoint, kernels), states)]
        assert values == pytest.approx(wanted, abs=0.025)


@pytest.mark.parametrize("name", ["Minishogi", "Othello8", KALAH, DRAUGHTS], ids=str)
def test_the_native_step_has_the_losses_and_gradients_of_torch(name):
    checkpoint = arbitrary(name)
    spec, module = checkpoint.spec, checkpoint.spec.build(checkpoint.weights)
    dense, packed = (
        {key: torch.from_numpy(array) for key, array in arrays.items()}
        for arrays in (
            assembler_of(checkpoint).sample(200),
            assembler_of(checkpoint).sample_packed(200),
        )
    )
    assert {-1, 0, 1} == set(packed["bound"].tolist())

    def with_gradients(parts):
        total = 2 * parts["policy_loss"] + 3 * parts["value_loss"]
        return parts, torch.autograd.grad(total, list(module.parameters()))

    wanted = with_gradients(
        losses(module(dense["planes"].permute(0, 3, 1, 2)), dense, spec.targets)
    )
    for kernels in _core.supported_kernels():
        found = with_gradients(NativeTables(module, spec.encoder, kernels)(packed))
        torch.testing.assert_close(found, wanted, atol=2e-5, rtol=1e-3)


@pytest.mark.parametrize(
    "name", ["tuple_places", "move_rays", "code_keys", "anchors", "surroundings", "way_keys"]
)
def test_a_layout_that_points_astray_is_refused(name):
    checkpoint = arbitrary("Minishogi")
    checkpoint.weights[f"layout.{name}"].view(-1)[0] = 2**24
    with pytest.raises(ValueError, match=f"see layout.{name}"):
        model_of(checkpoint)


def test_a_cells_gradient_is_shared_with_near_and_mirrored_cells_of_its_plane():
    checkpoint = arbitrary("Chess")
    value = checkpoint.spec.build(checkpoint.weights).value
    rows = value.train().input_rows()
    assert rows.equal(value.eval().input_rows())
    (gradient,) = torch.autograd.grad(rows[64 + 8 * 3 + 1, 5], value.placed)
    shares = gradient[64:128, 5].view(8, 8)
    assert gradient.count_nonzero() == shares.count_nonzero()
    assert shares[3, 1] > shares[3, 6] > shares[4, 1] > shares[4, 6] > shares[7, 4] > 0


@pytest.mark.parametrize(("name", "codes"), [("Minishogi", 20), ("Chess", 0)])
def test_an_anchor_reads_the_nearest_codes_or_where_those_are_many_the_pieces(name, codes):
    game = core_game(name)
    layout, side = design_layout(game, game.encoders[-1]), game.encoders[-1].width
    centre = 2 * side + 2
    square = {row * side + column for row in range(5) for column in range(5)}
    wanted = square - {centre, 0, 4, 4 * side, 4 * side + 4}
    places = layout["surroundings"][0, centre]
    assert set((places % side**2).tolist()) == wanted
    assert (places < side**2).tolist() == [True] * codes + [False] * (20 - codes)
    assert len(layout["way_keys"][:, centre].unique()) == 2 * 12  # left is as right


def test_a_network_keeps_the_layout_that_it_was_made_with(cli, monkeypatch):
    monkeypatch.setattr("pypolygames.models.table_layout.MOST_PLACED", 0)
    cli("train", "--game=TicTacToe", "--method=alphabeta", *BRIEF)
    first = newest("run").weights["layout.tuple_salts"]
    monkeypatch.setattr("pypolygames.models.table_layout.MOST_PLACED", 10**6)
    cli("train", *BRIEF)
    assert torch.equal(newest("run").weights["layout.tuple_salts"], first)
    assert len(arbitrary("TicTacToe").weights["layout.tuple_salts"]) > len(first)


@pytest.mark.parametrize(
    ("name", "planes", "kinds"),
    [("Chess", [*range(6), *range(12, 18)], 13), ("Othello8", [0, 1], 3)],
)
def test_pieces_are_told_from_planes_that_follow_from_them(name, planes, kinds):
    game = core_game(name)
    pieces = pieces_of(game, game.encoders[-1])
    assert (pieces.planes, pieces.kinds) == (planes, kinds)


def test_the_traits_choose_the_method():
    def method(name, *, on_cpu=True, **given):
        return choose_method(core_game(name), given, on_cpu=on_cpu).name

    tactical = "Chess", "Minishogi", "KyotoShogi", "Surakarta", "Othello8"
    assert {method(name) for name in tactical} == {"alphabeta"}
    others = (
        "Othello10",
        "Connect4",
        "Hex9",
        "Go9",
        "DiceShogi",
        "Amazons",
        "Breakthrough",
        "BlockGo",
        "ChineseCheckers",
        KALAH,
    )
    assert {method(name) for name in others} == {"mcts"}
    assert method("Chess", on_cpu=False) == method("Chess", blocks=2) == "mcts"
    assert method("Othello8", no_self_play=True) == "mcts"
    assert method("Hex9", inner_nodes=2) == method("Hex9", method="alphabeta") == "alphabeta"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--game=Einstein --method=alphabeta", "as the game has chance"),
        ("--game=Mastermind --inner_nodes=2", "--inner_nodes asks for it, but"),
        ("--game=Chess --method=alphabeta --blocks=2", "and --blocks for MCTS"),
        ("--game=Chess --method=mcts --model_name=tables", "--model_name tables is for alpha-beta"),
    ],
)
def test_a_method_that_cannot_be_is_refused(cli, flags, cause):
    assert cause in cli.refusal("train", *flags.split(), "--num_epoch=0")


def test_a_run_says_its_method_keeps_it_and_resumes_with_every_position(cli, kyoto):
    assert "alpha-beta, as its pieces are of several kinds" in (kyoto / "train.log").read_text()
    shutil.copytree(kyoto, "run")
    assert "has --method alphabeta" in cli.refusal("train", *BRIEF, "--method=mcts")
    cli("train", "--config=run/config.toml", *BRIEF)
    assert f"with {read_lines(kyoto / 'metrics.jsonl')[-1]['buffer_size']:,} positions" in cli.err
    cli("train", *BRIEF, "--learner=torch", "--weight_averaging", "--tournament_mode")
    assert newest("run").counters.step == 70 and "warning" not in cli.err


def test_self_play_varies_its_moves_where_the_network_knows_nothing():
    game = core_game("Surakarta")
    spec = choose_spec(game, game.encoders[0], {"model_name": "tables"})
    params = _core.AssemblerParams()
    params.lockstep, params.simulations, params.warmup = True, 2, 400
    assembler = _core.ChannelAssembler(model_of(Checkpoint.untrained(spec, 1)), params)
    assembler.start()
    assert assembler.wait_for_batch(1, 60.0)
    positions = assembler.sample_fresh(400)["planes"][..., :2]
    assert len(np.unique(positions, axis=0)) > 300


def test_the_first_steps_wait_for_many_games():
    settings = prepare({"game": "Surakarta", "method": "alphabeta", "num_epoch": 1})[0].settings
    assert settings.replay_warmup == 32_768


@pytest.mark.parametrize(("game", "plies"), [("Minishogi", 6), ("Chess", 16)])
def test_a_small_board_opens_with_fewer_random_moves_and_decided_games_are_resigned(game, plies):
    settings = prepare({"game": game, "num_epoch": 1, "devices": ("cpu",)})[0].settings
    assert (settings.random_plies, settings.false_resignations) == (plies, 0.3)


def test_the_searches_deepen_as_a_run_goes_on(cli, monkeypatch):
    # So that the last step's are five times as deep as the first's.
    monkeypatch.setattr("pypolygames.training.recipe.traits.SHALLOW_SAMPLES", 4 * 64 / 42**2)
    flags = [own for own in BRIEF if "num_rollouts" not in own]
    cli("train", "--game=Connect4", "--method=alphabeta", *flags, "--epoch_len=20")
    assert read_lines("run/metrics.jsonl")[-1]["num_rollouts"] >= 15


def test_a_seed_gives_the_same_tables_twice(cli):
    for folder in "first", "second":
        flags = ["--method=alphabeta", "--deterministic", f"--checkpoint_dir={folder}"]
        cli("train", "--game=Connect4", *BRIEF, *flags)
    assert newest("first").weights_digest() == newest("second").weights_digest()


def test_it_learns_what_it_is_to_have_more_pieces(kyoto):
    agent = pypolygames.load_agent(kyoto)
    rich, poor = (
        agent.analyze(agent.game.new_state(f"{board} -"), num_rollouts=0).value
        for board in ("2k2/5/5/5/TSKGP b", "pgkst/5/5/5/2K2 b")
    )
    assert rich > poor + 0.3


def test_the_replay_data_has_the_positions_that_were_played(kyoto):
    data = pypolygames.load_replay(kyoto)
    assert 0 < len(data) < read_lines(kyoto / "metrics.jsonl")[-1]["buffer_size"] / 2
    for item in (data[i] for i in range(0, len(data), 7)):
        assert item["policy"][item["legal"]].max() == 1 == item["policy"].sum()


def test_an_analysis_ranks_every_move_and_keeps_to_its_budget(kyoto):
    agent = pypolygames.load_agent(kyoto)
    found = agent.analyze(state := agent.game.new_state(), num_rollouts=200)
    assert found.policy.keys() == set(state.legal_moves())
    assert sum(found.policy.values()) == pytest.approx(1)
    assert found.move == max(found.policy, key=found.policy.get)
    assert found.value == found.values[found.move] == max(found.values.values())
    assert 200 <= sum(found.visits.values()) <= 200 + len(found.visits)
    for move in found.principal_variation:
        state.play(move)
    assert len(state.moves) > 2


def test_the_line_is_kept_wherever_the_budget_ends(kyoto):
    agent = pypolygames.load_agent(kyoto)
    for simulations in range(60, 400, 7):
        found = agent.analyze(agent.game.new_state(), num_rollouts=simulations)
        assert len(found.principal_variation) > 1


def test_it_plays_in_each_way_that_a_network_does(cli, monkeypatch, kyoto):
    monkeypatch.setattr("pypolygames.evaluation.levels._MOST_SECONDS", 0.3)
    players = [f"{kyoto}@level1", f"{kyoto}@50", "random"]
    (table,) = cli.json("tournament", *players, "--num_game_eval=6")
    assert table["ratings"][0]["name"] == players[1]
    answer = converse(
        cli, monkeypatch, "genmove b\n", "gtp", f"--checkpoint={kyoto}", "--num_rollouts=5"
    )
    assert answer.split()[1] in _core.State(core_game("KyotoShogi")).legal_moves()
    cli("export", f"--checkpoint={kyoto}", "--out=net.pt")
    assert torchscript.from_bytes(Path("net.pt").read_bytes())
    (speeds,) = cli.json("bench", f"--checkpoint={kyoto}", "--seconds=0.01")
    assert speeds["train_samples_per_cpu_s"] > 0 < speeds["selfplay_sims_per_cpu_s"]
    (picture,) = cli.json("draw_model", f"--checkpoint={kyoto}", "--out=net")
    assert sum(own["parameters"] for own in picture["layers"]) == picture["parameters"]
    convert = ["convert", f"--checkpoint={kyoto}", "--out=bare.pt.gz"]
    assert "nothing moves" in cli.refusal(*convert, "--game=Minishogi")
    cli(*convert)
    lines = random_lines("KyotoShogi")
    assert analyses(cli, "bare.pt.gz", lines) == analyses(cli, kyoto, lines)


def test_uci_gives_depths_lines_and_mates():
    write_checkpoint(Path("net.pt.gz"), arbitrary("Chess"))
    command = command_line("uci", "--checkpoint=net.pt.gz", "--num_actor=2")
    with chess.engine.SimpleEngine.popen_uci(command, timeout=60) as engine:
        mate = engine.analyse(chess.Board("k7/8/2K5/8/8/8/8/7R w - -"), chess.engine.Limit(mate=2))
        lines = engine.analyse(chess.Board(), chess.engine.Limit(nodes=500), multipv=3)
    assert mate["score"].white().mate() == 2 and len(mate["pv"]) == 3
    assert len({own["pv"][0] for own in lines}) == 3 and lines[0]["depth"] > 3


def test_rules_in_the_interpreter_learn_by_it_in_workers(cli):
    cli("train", f"--game={KALAH}", "--method=alphabeta", *BRIEF)
    assert newest("run").counters.step == 5 and "processes" in cli.err


@pytest.mark.deep
def test_two_ranks_train_tables():
    with process("train", "--game=KyotoShogi", *BRIEF, launcher=torchrun(2)) as child:
        assert child.wait(200) == 0, child.output()
    assert newest("run").counters.num_sample == 2 * 5 * 64


def test_a_stored_run_gives_its_answers_and_trains_on(cli):
    shutil.copytree(ROOT / "tests/data/tables", "run")
    stored = read_lines("run/answers.jsonl")
    answers = analyses(cli, "run", [own["moves"] for own in stored])
    assert largest_gap(answers, stored) < 1e-6
    positions = read_lines("run/metrics.jsonl")[-1]["buffer_size"]
    cli("train", *BRIEF)
    assert f"with {positions:,} positions" in cli.err
