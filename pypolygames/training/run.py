"""The one way to start a run. It imports torch only when called, as `playtest` may need none."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from pypolygames.machine import importing_quickly

if TYPE_CHECKING:
    from pypolygames.training.parts import OnEpoch, Run
    from pypolygames.training.recipe.prepare import PreparedRun


def train(
    values: Mapping[str, Any],
    command: str,
    started: float | None = None,
    *,
    on_prepared: "Callable[[PreparedRun], object]" = lambda _: None,
    on_epoch: "OnEpoch | None" = None,
) -> "Run":
    """Trains or resumes, until a limit or a signal, and returns the run, saved and closed.

    `values` are the flags of `train`. The clock counts from `started`, or else from the end of the
    checks. `on_prepared` is called then, before anything is written, and may refuse the run.
    """
    with importing_quickly():
        from pypolygames.training.control.ranks import join_ranks
        from pypolygames.training.parts import open_run
        from pypolygames.training.recipe.prepare import prepare_run

    with join_ranks() as ranks:
        on_prepared(prepared := prepare_run(values, command, started, ranks))
        with open_run(*prepared, on_epoch) as run:
            go_through_stages(run)
    return run


def go_through_stages(run: "Run") -> None:
    from pypolygames.training import loop

    while loop.train(run):
        run.move_on()
