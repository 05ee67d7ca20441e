"""The training loop, for one stage. parts.py builds its parts, and saves once more after it.

    actors -> finished games -> replay buffer -> sample -> learner
       ^                                                      |
       +------------ weights, every sync_period steps --------+

Sampling waits on the throttle, which holds the samples drawn for each position played at
`sample_ratio`: see cpp/selfplay/throttle.h.
"""

from pypolygames.training.learner.schedule import annealing
from pypolygames.training.parts import Run


def train(run: Run) -> bool:
    """True at the stage's end; False at a limit or a signal. Every rank takes the same path."""
    settings, state, controller = run.config.settings, run.state, run.controller
    learner, self_play, metrics = run.learner, run.self_play, run.metrics

    while turn := controller.next_turn():
        run.supervise()
        if turn.batch is None:  # some rank's throttle has granted none yet
            continue
        losses = learner.step(turn.batch, turn.learning_rate, annealing(state.step, state.progress))
        state.count_step()
        metrics.add_step(losses)

        if pushes := state.step % settings.sync_period == 0:
            self_play.push_weights(learner.synchronize(), state.step)
            metrics.synchronize()

        if ends_epoch := state.steps_in_epoch == settings.epoch_len:
            if controller.is_stopping():
                break
            metrics.end_epoch()
            if run.checkpoints.is_due():
                run.checkpoints.save()

        if (pushes or ends_epoch) and run.stages_ended():
            return True
    return False
