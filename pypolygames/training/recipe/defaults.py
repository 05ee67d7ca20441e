"""The defaults that depend on the game's shape and the machine, and never on the game's name."""

from typing import Any

import torch

from pypolygames import _core
from pypolygames.games.survey import survey_of
from pypolygames.machine import used_memory
from pypolygames.models.spec import ModelSpec
from pypolygames.params.model import SIZES
from pypolygames.params.train import LearnerSettings
from pypolygames.training.learner.optimizers import usual_learning_rate
from pypolygames.training.recipe.traits import (
    alphabeta_random_plies,
    learns_from_quick_games,
    random_plies,
    value_lambda,
)

DETERMINISTIC_SAVING_PERIOD = 10
MOST_SMALL_BOARD_CELLS = 121
POSITIONS_PER_PARAMETER = 16.0
FALSE_RESIGNATIONS = 0.05
QUICK_GAMES = {"fast_moves": 0.5, "sample_ratio": 1.5, "value_weight": 2.0, "auxiliary_weight": 4.0}
QUICK_VALUE_LAMBDA = 0.9
ON_POLICY_BATCH, ON_POLICY_BATCHES, ON_POLICY_SYNC_PERIOD = 512, 64, 10
ON_POLICY_LR_SHARE, ON_POLICY_WEIGHTS_AGE = 0.25, 500
TABLE_BATCH, TABLE_REPLAY_POSITIONS, INNER_NODES = 2048, 400_000, 2.0
# About one sample's gradient, so that Adam does not take long steps for rows that are seldom read.
TABLE_EPSILON = 2e-5
TABLE_FALSE_RESIGNATIONS = 0.3  # short searches often spoil a won game, which is no lesson
REPLAY_BYTES = 1 << 30
REPLAY_MEMORY_SHARE = 0.25  # of what is not yet in use
LEAST_REPLAY_POSITIONS, MOST_REPLAY_POSITIONS = 1000, 2_000_000


def automatic_settings(
    spec: ModelSpec, device: torch.device, memory: int, given: dict[str, Any]
) -> dict[str, Any]:
    """A value for each setting whose default is AUTO."""
    game, encoder = spec.game, spec.encoder
    large_board = encoder.width * encoder.height > MOST_SMALL_BOARD_CELLS
    batchsize = given.get("batchsize") or (4 if device.type == "cuda" else 1) * (
        64 if large_board else 128
    )
    replay_bytes = min(REPLAY_BYTES, int(REPLAY_MEMORY_SHARE * (memory - used_memory())))
    capacity = min(replay_bytes // position_bytes(game, encoder), MOST_REPLAY_POSITIONS)
    capacity = _capacity(max(capacity, LEAST_REPLAY_POSITIONS), given)
    sized = given.keys() & {*SIZES, "init_checkpoint"}
    on_cpu = {device.type, *given.get("devices", ())} == {"cpu"}
    from_results = given.get("value_lambda") == 1 or given.get("num_rollouts") == 0
    usual = {
        "grow_after": POSITIONS_PER_PARAMETER * (spec.family.grows and on_cpu and not sized),
        "false_resignations": 0.0 if from_results else FALSE_RESIGNATIONS,
        # Saves feed the league, so where the clock must not matter they go by steps.
        "saving_period": DETERMINISTIC_SAVING_PERIOD if given.get("deterministic") else None,
        "batchsize": batchsize,
        "lr": usual_learning_rate(given.get("optimizer", LearnerSettings.optimizer)),
        "scheduler": "trapezoid",
        "sample_ratio": 2.0,
        "value_lambda": value_lambda(game),
        "replay_capacity": capacity,
        "replay_warmup": min(8 * batchsize, capacity),
        "random_plies": random_plies(game),
        "amp": _gains_from_amp(device, spec.model.channels),
        "inner_nodes": 0.0,
        "fast_moves": 0.0,
        "rewind": 0,
        "value_weight": 1.0,
        "auxiliary_weight": 1.0,
    }
    if spec.family.has_tables:
        return usual | _for_alpha_beta(usual, game, given)
    if game.hides_information:
        return usual | _for_mirror_descent(usual, device, given)
    if learns_from_quick_games(spec) and not from_results:
        return usual | _for_quick_games(usual, game)
    return usual


def _for_quick_games(usual: dict[str, Any], game: _core.Game) -> dict[str, Any]:
    """A light search knows little more than the network, so results count for more."""
    return QUICK_GAMES | {
        "value_lambda": max(usual["value_lambda"], QUICK_VALUE_LAMBDA),
        "rewind": int(not survey_of(game).has_chance),  # there an upset may be mere luck
    }


def _for_alpha_beta(
    usual: dict[str, Any], game: _core.Game, given: dict[str, Any]
) -> dict[str, Any]:
    """Positions come by the ten thousand a second, and each step reads the whole of the tables."""
    batchsize = given.get("batchsize") or TABLE_BATCH
    capacity = _capacity(min(usual["replay_capacity"], TABLE_REPLAY_POSITIONS), given)
    is_adam = given.get("optimizer", LearnerSettings.optimizer).lower() in ("muon", "adamw", "adam")
    return {
        "batchsize": batchsize,
        "scheduler": "root",  # results are few and noisy, so ever more must be averaged
        "sample_ratio": 2.5,
        "replay_capacity": capacity,
        # After a few games it may take captures to be bad, then draw every game, and never learn.
        "replay_warmup": min(16 * batchsize, capacity),
        "false_resignations": usual["false_resignations"] and TABLE_FALSE_RESIGNATIONS,
        "inner_nodes": INNER_NODES,
        "random_plies": alphabeta_random_plies(game),
        "eps": TABLE_EPSILON if is_adam else None,
        "amp": False,
    }


def _for_mirror_descent(
    usual: dict[str, Any], device: torch.device, given: dict[str, Any]
) -> dict[str, Any]:
    """Positions are cheap, noisy, and of use only while the policy that played them is recent."""
    batchsize = given.get("batchsize") or (4 if device.type == "cuda" else 1) * ON_POLICY_BATCH
    capacity = _capacity(min(usual["replay_capacity"], ON_POLICY_BATCHES * batchsize), given)
    return {
        "grow_after": 0.0,
        "batchsize": batchsize,
        "lr": usual["lr"] * ON_POLICY_LR_SHARE,
        "sample_ratio": 1.0,
        "sync_period": ON_POLICY_SYNC_PERIOD,
        "replay_capacity": capacity,
        "replay_warmup": min(2 * batchsize, capacity),
        "max_weights_age": ON_POLICY_WEIGHTS_AGE,
        "amp": False,  # it would blur a mixed strategy
    }


def _capacity(usual: int, given: dict[str, Any]) -> int:
    """The one given, or else room for the warm-up that was."""
    return int(given.get("replay_capacity") or max(usual, given.get("replay_warmup", 0)))


def position_bytes(game: _core.Game, encoder: _core.Encoder) -> int:
    """About what one takes in the replay buffer."""
    logits = survey_of(game).choices * max(encoder.move_terms, 1)
    secrets = 4 * game.secret_channels * encoder.width * encoder.height
    return round(encoder.packed_bytes + secrets + 4 * logits + 64)


def _gains_from_amp(device: torch.device, channels: int) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (7, 0)
    # With fewer channels the casts cost more than the faster arithmetic saves.
    return (
        device.type == "cpu"
        and channels >= 32
        and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    )
