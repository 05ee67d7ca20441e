"""`train`, in which each stage lasts until a worker has delivered games in it."""

import sys

from pypolygames.cli import main
from pypolygames.training.parts import Run

before_stage = [0]


def delivered(run):
    return sum(run.resources.ranks.gather(run.workers.totals()["worker_positions"]))


def stages_ended(run):
    if delivered(run) == before_stage[0]:
        return 0
    if len(run.config.recipe.stages) == 1:
        run.state.progress._steps = run.state.progress.steps_done
    return len(run.config.recipe.stages) > 1


def move_on(run, usual=Run.move_on):
    usual(run)
    before_stage[0] = delivered(run)


if __name__ == "__main__":
    Run.stages_ended, Run.move_on = stages_ended, move_on
    sys.exit(main())
