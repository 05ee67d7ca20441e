"""Polygames' flags that are not settings here, or not settings of every command that took them."""

import argparse
import logging
from collections.abc import Collection, Mapping
from typing import Any

from pypolygames.errors import UserError
from pypolygames.setting import settings_of

log = logging.getLogger(__name__)

COMMANDS = ("train", "eval", "traineval", "human", "tp", "convert", "draw_model")
FLAGS = """
    game_options history random_features geometric_features one_feature turn_features
    turn_features_mc out_features predict_end_state predict_n_states
    init_checkpoint pure_mcts nb_nets nb_layers_per_net nnks fcsize nnsize bn pooling
    batchnorm_momentum activation_function global_pooling init_method
    num_epoch epoch_len batchsize lr eps grad_clip reset_optimizer_state
    num_rollouts replay_capacity replay_warmup sync_period num_game per_thread_batchsize num_threads
    num_actor sample_before_step_idx randomized_rollouts rewind sampling_mcts act_batchsize
    bsfinder_max_bs bsfinder_max_ms train_channel_timeout_ms train_channel_num_slots rnn_interval
    rnn_seqlen
    checkpoint_dir save_dir saving_period max_time devices device seed save_uncompressed
    do_not_save_replay_buffer listen connect tournament_mode opponent_model_path human_first
    total_time time_ratio
    checkpoint real_time checkpoint_opponent num_game_eval num_parallel_games_eval num_rollouts_eval
    num_rollouts_opponent num_actor_eval num_actor_opponent device_eval device_opponent seed_eval
    eval_verbosity plot_enabled plot_server plot_port
    out skip auto_tune_nnsize zero_shot state_source_channels move_source_channels
""".split()  # noqa: SIM905
# Those that can change no result, and so may go unheeded.
_HARMLESS = """
    num_game per_thread_batchsize num_threads num_actor num_actor_eval num_actor_opponent
    num_parallel_games_eval act_batchsize bsfinder_max_bs bsfinder_max_ms train_channel_timeout_ms
    train_channel_num_slots rnn_interval rnn_seqlen devices device device_eval device_opponent
    eval_verbosity plot_server plot_port
""".split()  # noqa: SIM905
_OFF = (["false"], ["no"], ["off"], ["n"])
_IDLE = "idle_"  # before their names, among the parsed values


def add_flags(parser: argparse.ArgumentParser, settings: type) -> None:
    """Accepts, and hides from the help, each that the command does not have."""
    taken = {name for own in settings_of(settings).values() for name in (own.name, *own.aliases)}
    for flag in FLAGS:
        if flag not in taken:
            parser.add_argument(f"--{flag}", dest=_IDLE + flag, nargs="*", help=argparse.SUPPRESS)
    parser.add_argument("--player", choices=["mcts", "forward"], help=argparse.SUPPRESS)


def translate(values: Mapping[str, Any], known: Collection[str]) -> dict[str, Any]:
    """The parsed values, as settings that are among those `known`."""
    settings = {}
    for name, value in values.items():
        if not name.startswith(_IDLE):
            settings[name] = value
        elif value is not None:
            _pass_over(name.removeprefix(_IDLE), value, known)
    if settings.pop("player", None) == "forward":
        settings |= {name: 0 for name in ("num_rollouts", "num_rollouts_eval") if name in known}
    return settings


def _pass_over(flag: str, words: list[str], known: Collection[str]) -> None:
    if flag in _HARMLESS or [word.lower() for word in words] in _OFF:
        log.warning("--%s has no effect here", flag)
        return
    alike = [own for own in known if f"_{flag}_" in f"_{own}_" or f"_{own}_" in f"_{flag}_"]
    hint = f": give {' or '.join(f'--{own}' for own in alike)}" if alike else ""
    raise UserError(f"--{flag} is not a flag of this command{hint}")
