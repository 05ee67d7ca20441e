"""A gauntlet: each player in turn meets the one opponent that `eval` and `traineval` name."""

import dataclasses
from typing import Any

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.evaluation.levels import ready_for
from pypolygames.evaluation.match import MatchRunner, Poll
from pypolygames.evaluation.results import MatchResult
from pypolygames.games.teams import has_opponents
from pypolygames.params.match import SPRT_GAMES, EvalSettings
from pypolygames.players import NetworkPlayer, Player
from pypolygames.players.naming import MCTS_SIMULATIONS, GivenPlayers, load_player

_LEAST_SPRT_GAP = 0.01


def load_opponent(settings: EvalSettings, given: GivenPlayers | None = None) -> Player:
    simulations = settings.num_rollouts_opponent
    return load_player(
        settings.checkpoint_opponent,
        settings.num_rollouts_eval if simulations is None else simulations,
        settings.on(settings.device_opponent),
        mcts_simulations=MCTS_SIMULATIONS if simulations is None else simulations,
        given=given,
    )


class Gauntlet:
    def __init__(
        self,
        game: _core.Game,
        opponent: Player,
        settings: EvalSettings,
        poll: Poll = lambda: None,
    ) -> None:
        """Raises UserError for settings that cannot be used, before any game is played."""
        self._sprt = sprt = settings.sprt
        if sprt and (len(sprt) != 2 or sprt[1] - sprt[0] < _LEAST_SPRT_GAP):
            raise UserError("--sprt takes two Elo differences, the lower first, as in --sprt 0 20")
        if not has_opponents(game) and (sprt or opponent.name != EvalSettings.checkpoint_opponent):
            raise UserError(f"{game.name} has one player or team; `tournament` compares at it")
        if sprt and settings.num_game_eval is None:
            settings = dataclasses.replace(settings, num_game_eval=SPRT_GAMES)
        self._opponents = [ready_for(game, opponent)] if has_opponents(game) else []
        self.runner = MatchRunner(game, settings, poll)
        self.results: list[MatchResult] = []

    def play(self, player: Player) -> dict[str, Any]:
        result = self.runner.play(
            [ready_for(self.runner.game, player), *self._opponents], self._sprt
        )
        if self.runner.store is not None:
            names = [Player(own.name, own.budget) for own in result.players]  # with no weights
            self.results.append(dataclasses.replace(result, players=names))
        summary = result.summary() | {"openings": self.runner.openings}
        if self._sprt:
            elo0, elo1 = self._sprt
            summary["sprt"] = {
                "elo0": elo0,
                "elo1": elo1,
                "llr": round(result.tally.log_likelihood_ratio(elo0, elo1), 2),
                "accepted": result.tally.sprt(elo0, elo1),
            }
        if isinstance(player, NetworkPlayer):
            counters = player.checkpoint.counters
            summary |= {"epoch": counters.epoch, "step": counters.step}
        return summary
