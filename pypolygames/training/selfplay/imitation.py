"""Learning from recorded games, before self-play or in its place."""

from pypolygames import _core
from pypolygames.training.control.state import RunState
from pypolygames.training.recipe.recorded_games import RecordedGames
from pypolygames.training.recipe.settings import RunConfig

MOST_PROGRESS = 0.5  # of a run with a limit, if self-play is to follow


class Imitation:
    """It has a replay buffer of its own, with no actors and no throttle."""

    def __init__(
        self,
        games: RecordedGames,
        config: RunConfig,
        state: RunState,
        model: _core.Model,
        params: _core.AssemblerParams,
    ) -> None:
        """`params` are self-play's, and are changed."""
        self._settings, self._state = config.settings, state
        self._samples = config.settings.imitation_passes * games.positions
        params.actors, params.lockstep = 0, False
        params.warmup, params.sample_ratio = 1, 0
        params.replay.least_window = params.replay.capacity = games.positions
        self.assembler = _core.ChannelAssembler(model, params)
        for record in games.records:
            self.assembler.restore(record)
        games.records.clear()  # the buffer has them now

    def is_over(self) -> bool:
        trained = self._state.step * self._settings.batchsize >= self._samples
        out_of_time = self._state.progress.fraction >= MOST_PROGRESS
        return (trained or out_of_time) and not self._settings.no_self_play
