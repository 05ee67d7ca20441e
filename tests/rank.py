"""What each rank does in tests/test_distributed.py. It leaves its results in rank<N>.pt."""

import torch

from pypolygames.training import loop
from pypolygames.training.control.ranks import SINGLE_PROCESS, join_ranks
from pypolygames.training.control.stopwatch import Stopwatch
from pypolygames.training.learner.learner import Learner
from pypolygames.training.parts import open_run
from tests.helpers import prepare

VALUES = {"game": "Connect4", "checkpoint_dir": "run", "devices": ["cpu"], "blocks": 2}
VALUES |= {"channels": 8, "batchsize": 16, "epoch_len": 33, "replay_warmup": 32, "amp": False}


def random_batch(encoder):
    torch.manual_seed(0)
    return {
        "planes": torch.rand(32, encoder.channels, 6, 7),
        "legal": torch.ones(32, encoder.logits, dtype=torch.bool),
        "policy": torch.randn(32, encoder.logits).softmax(1),
        "value": torch.randn(32, 3).softmax(1),
        "end_state": torch.rand(32, 1, 6, 7, encoder.channels),
    }


def own_part(batch, ranks):
    return {name: tensor.chunk(ranks.size)[ranks.rank] for name, tensor in batch.items()}


def one_step(ranks):
    # eval() would skip an auxiliary head.
    config, _, state = prepare(VALUES | {"predict_end_state": False, "learner": "torch"}, ranks)
    joined = random_batch(state.start.spec.encoder)
    own = own_part(joined, ranks)
    found = {"before": state.start.weights}
    for name, batch, members in ("shared", own, ranks), ("joined", joined, SINGLE_PROCESS):
        learner = Learner(state.start, config.settings, torch.device("cpu"), Stopwatch(), members)
        learner._view.eval()  # freezes batch norm
        learner.step(batch, 0.01)
        found[name] = learner.snapshot()[0]
    return found


def gradients(ranks):
    """Each learner's, as steps of plain SGD show them. DDP arranges its buckets after the first."""
    found = {}
    for kind in "native", "torch":
        plain = {"optimizer": "sgd", "optimizer_options": ["momentum=0"], "grad_clip": 0}
        config, _, state = prepare(VALUES | plain | {"learner": kind}, ranks)
        learner = Learner(state.start, config.settings, torch.device("cpu"), Stopwatch(), ranks)
        for lr in 0, 0, 1:
            learner.step(own_part(random_batch(state.start.spec.encoder), ranks), lr)
        weights = learner.module.named_parameters()
        found[kind] = {name: state.start.weights[name] - new.detach() for name, new in weights}
    return found


def training(ranks):
    """Rank 1's actors are far slower, so the others' throttles hold while its learner waits."""
    values = VALUES | {"num_epoch": 2, "num_rollouts": 400 if ranks.rank == 1 else 2}
    with open_run(*prepare(values, ranks)) as run:
        loop.train(run)
    return {"weights": run.learner.snapshot()[0], "added": run.self_play.assembler.buffer_num_add()}


if __name__ == "__main__":
    with join_ranks() as ranks:
        results = {"step": one_step(ranks), "gradients": gradients(ranks), "run": training(ranks)}
        torch.save(results, f"rank{ranks.rank}.pt")
