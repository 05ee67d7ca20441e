"""Plays a new run's first games while torch is imported. This module must not import it."""

import secrets
from collections.abc import Mapping
from typing import Any, NamedTuple

from pypolygames import _core
from pypolygames.games.loading import is_built_in
from pypolygames.machine import usable_cores
from pypolygames.params.common import GameSettings, describe_game
from pypolygames.params.model import MCTS, PlaneSettings
from pypolygames.params.train import TrainSettings
from pypolygames.setting import check_values, settings_of, values_for
from pypolygames.training.recipe.method import choose_method
from pypolygames.training.recipe.stages import curriculum
from pypolygames.training.recipe.traits import FIRST_SIMULATIONS, random_plies

MOST_POSITIONS = 4096  # the longest warm-up of the defaults
# With any of these flags, the run's own first games would be of another kind.
_CHANGE_THE_GAMES = {
    *settings_of(PlaneSettings),
    *("init_checkpoint", "init_games", "deterministic", "opponent_model_path", "num_rollouts"),
}


class PrefillGames(NamedTuple):
    kind: tuple[str, int]  # the game, as describe_game has it, and the encoder's version
    records: bytes
    stats: _core.SelfPlayStats


class ReplayPrefill:
    """An untrained network knows no more than random playouts do, so those take its place."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        """`values` are the flags of `train`. Where they rule such games out, it plays none."""
        self._assembler = None
        values = check_values(TrainSettings, values)
        if not values.get("game") or values.keys() & _CHANGE_THE_GAMES:
            return
        game = GameSettings(**values_for(GameSettings, values)).load_game()
        if not is_built_in(game):  # its rules would hold the GIL, or have not been checked yet
            return
        if choose_method(game, values, on_cpu=True).name != MCTS:
            return
        game = [*curriculum(game, values)[0], game][0]
        encoder, params = game.encoders[0], _core.AssemblerParams()
        self._kind = describe_game(game), encoder.version
        params.actors = max(1, values.get("num_threads", 0) or usable_cores()) - 1
        params.simulations = FIRST_SIMULATIONS
        params.self_play.random_plies = values.get("random_plies", random_plies(game))
        params.seed = secrets.randbits(64)  # no two ranks may play the same games
        params.outbox = True
        # Nothing is sampled, so the throttle stops the actors after `slack` positions.
        params.warmup, params.sample_ratio = 0, 1
        params.slack = min(values.get("replay_warmup", MOST_POSITIONS), MOST_POSITIONS)
        self._assembler = _core.ChannelAssembler(_core.RolloutModel(game, encoder), params)
        self._assembler.start()

    def close(self) -> None:
        if self._assembler:
            self._assembler.close()

    def finish(self) -> PrefillGames | None:
        """Games that are not over yet are dropped."""
        assembler, self._assembler = self._assembler, None
        if assembler is None:
            return None
        assembler.close()
        return PrefillGames(self._kind, assembler.take_games(2**32)[0], assembler.stats())
