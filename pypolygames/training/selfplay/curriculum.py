"""Self-play begins on smaller boards, or in shorter games, which teach the most for their cost.

The network fits them all, so the learner and the checkpoints know nothing of it.
"""

import itertools

from pypolygames.checkpoint import replay
from pypolygames.models.spec import ModelSpec
from pypolygames.training.control.state import RunState
from pypolygames.training.recipe.resources import Resources
from pypolygames.training.recipe.settings import RunConfig
from pypolygames.training.recipe.traits import curriculum_of
from pypolygames.training.selfplay.assembler import replay_files

STEPS_FOR_EACH_CELL = 40  # of an easier game's board; or for each ply, if those are fewer
MOST_PROGRESS = 0.5  # of a run with a limit, for all the easier games together


class Curriculum:
    def __init__(self, config: RunConfig, resources: Resources, state: RunState) -> None:
        self._state = state
        games = curriculum_of(state.spec.game, vars(config.settings))
        specs = [state.spec.for_game(game) for game in games]
        sizes = [min(s.encoder.width * s.encoder.height, s.game.max_plies) for s in specs]
        # Each easier game, with the step and the progress at either of which it ends.
        self._left = [
            (spec, STEPS_FOR_EACH_CELL * total, MOST_PROGRESS * total / sum(sizes))
            for spec, total in zip(specs, itertools.accumulate(sizes), strict=True)
        ]
        if state.resumed:  # in the game of its replay data
            files = replay_files(config.folder, resources.ranks)[0]
            while self._left and not (files and replay.is_of(files[0], self._left[0][0])):
                del self._left[0]

    @property
    def spec(self) -> ModelSpec:
        """Of the present game."""
        return self._left[0][0] if self._left else self._state.spec

    def advance(self) -> bool:
        """Whether it has moved on to a harder game. Ranks need not do so together."""
        before, step, progress = self.spec, self._state.step, self._state.progress.fraction
        self._left = [stage for stage in self._left if step < stage[1] and progress < stage[2]]
        return self.spec is not before
