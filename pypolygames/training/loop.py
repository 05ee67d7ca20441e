"""The training loop. setup.py builds its parts, and saves once more after it.

    actors -> finished games -> replay buffer -> sample -> learner
       ^                                                      |
       +------------ weights, every sync_period steps --------+

Sampling waits on the throttle, which holds the samples drawn for each position played at
`sample_ratio`: see cpp/selfplay/throttle.h.
"""

from pypolygames.training.run import RunComponents


def train(run: RunComponents) -> None:
    """Until a limit or a signal. Every rank takes the same path through it."""
    settings, state, controller = run.settings, run.state, run.controller
    learner, self_play, metrics = run.learner, run.self_play, run.metrics

    while batch := controller.next_batch():
        losses = learner.step(batch, controller.learning_rate)
        state.count_step()
        metrics.add_step(losses)

        if state.step % settings.sync_period == 0:
            self_play.push_weights(learner.synchronize(), state.step)
            metrics.synchronize()

        if state.steps_in_epoch == settings.epoch_len and not controller.is_stopping():
            metrics.end_epoch()
            if grows := run.growth.is_due():
                run.growth.grow()
            if run.checkpoints.is_due() or grows:  # the steps after it cost strength, for a while
                run.checkpoints.save()
