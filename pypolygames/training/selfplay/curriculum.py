"""A curriculum of board sizes: self-play begins on small boards, whose games teach the most for
their cost. The network fits them all, so the learner and the checkpoints know nothing of it.
"""

import dataclasses
import itertools

from pypolygames.checkpoint import replay
from pypolygames.models.spec import ModelSpec
from pypolygames.training.config.resources import Resources
from pypolygames.training.config.settings import RunConfig
from pypolygames.training.config.traits import smaller_boards
from pypolygames.training.selfplay.assembler import replay_files
from pypolygames.training.state import RunState

STEPS_FOR_EACH_CELL = 40  # of a small board
MOST_PROGRESS = 0.5  # of a run with a limit, for all the small boards together


class BoardCurriculum:
    def __init__(self, config: RunConfig, resources: Resources, state: RunState) -> None:
        self._state = state
        games = (
            smaller_boards(state.spec.game) if _may_change_boards(config, resources, state) else []
        )
        small = [dataclasses.replace(state.spec, game=g, base_encoder=g.encoders[0]) for g in games]
        cells = list(itertools.accumulate(s.encoder.width * s.encoder.height for s in small))
        # Each small board, with the step and the progress at either of which it ends.
        self._left = [
            (spec, STEPS_FOR_EACH_CELL * count, MOST_PROGRESS * count / cells[-1])
            for spec, count in zip(small, cells, strict=True)
        ]
        if state.resumed:  # on the board of its replay data
            files = replay_files(config.folder, resources.ranks)[0]
            while self._left and not (files and replay.is_of(files[0], self._left[0][0])):
                del self._left[0]

    @property
    def spec(self) -> ModelSpec:
        """On the present board."""
        return self._left[0][0] if self._left else self._state.spec

    def advance(self) -> bool:
        """Whether it has moved on to a larger board. Ranks need not do so together."""
        before, step, progress = self.spec, self._state.step, self._state.progress.fraction
        self._left = [board for board in self._left if step < board[1] and progress < board[2]]
        return self.spec is not before


def _may_change_boards(config: RunConfig, resources: Resources, state: RunState) -> bool:
    """Workers, opponents, a compiled network and a GPU's evaluator are each tied to one board."""
    settings = config.settings
    has_opponent = settings.tournament_mode or settings.opponent_model_path
    on_gpu = any(device.type != "cpu" for device in resources.inference_devices)
    tied = settings.listen or has_opponent or settings.compile or on_gpu
    from_nothing = state.spec.is_default and not settings.init_checkpoint
    return settings.small_boards and from_nothing and not tied
