"""The training loop. setup.py builds its parts, and saves once more after it.

    actors -> finished games -> replay buffer -> sample -> learner
       ^                                                      |
       +------------ weights, every sync_period steps --------+

Sampling waits on the throttle, which holds the samples drawn for each position played at
`sample_ratio`: see cpp/selfplay/throttle.h.
"""

from pypolygames.training.setup import Run


def train(run: Run) -> None:
    """Until a limit or a signal. Every rank takes the same path through it."""
    settings, state, coordinator = run.settings, run.state, run.coordinator
    learner, self_play, metrics = run.learner, run.self_play, run.metrics

    while batch := coordinator.next_batch():
        losses = learner.step(batch, coordinator.learning_rate)
        state.count_step()
        metrics.add_step(losses)

        if state.step % settings.sync_period == 0:
            self_play.push_weights(learner.synchronize(), state.step)
            metrics.synchronize()

        if state.steps_in_epoch == settings.epoch_len and not coordinator.is_stopping():
            metrics.end_epoch()
            if run.checkpoints.is_due():
                run.checkpoints.save()
