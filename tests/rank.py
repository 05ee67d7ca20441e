"""What each rank does in tests/test_distributed.py. It leaves its results in rank<N>.pt."""

import torch

from pypolygames.training import loop
from pypolygames.training.learner.learner import Learner
from pypolygames.training.ranks import SINGLE_PROCESS, join_ranks
from pypolygames.training.setup import open_run
from pypolygames.training.stopwatch import Stopwatch
from tests.helpers import prepare

VALUES = {"game": "Connect4", "checkpoint_dir": "run", "devices": ["cpu"], "blocks": 2}
VALUES |= {"channels": 8, "batchsize": 16, "epoch_len": 33, "replay_warmup": 32, "amp": False}


def one_step(ranks):
    # eval() would skip an auxiliary head.
    config, _, state = prepare(VALUES | {"predict_end_state": False}, ranks)
    encoder = state.start.spec.encoder
    torch.manual_seed(0)
    joined = {
        "planes": torch.rand(32, encoder.channels, 6, 7),
        "legal": torch.ones(32, encoder.logits, dtype=torch.bool),
        "policy": torch.randn(32, encoder.logits).softmax(1),
        "value": torch.randn(32, 3).softmax(1),
    }
    own = {name: tensor.chunk(ranks.size)[ranks.rank] for name, tensor in joined.items()}
    found = {"before": state.start.weights}
    for name, batch, members in ("shared", own, ranks), ("joined", joined, SINGLE_PROCESS):
        learner = Learner(state.start, config.settings, torch.device("cpu"), Stopwatch(), members)
        learner._view.eval()  # freezes batch norm
        learner.step(batch, 0.01)
        found[name] = learner.snapshot()[0]
    return found


def training(ranks):
    """Rank 1's actors are far slower, so the others' throttles hold while its learner waits."""
    values = VALUES | {"num_epoch": 2, "num_rollouts": 400 if ranks.rank == 1 else 2}
    with open_run(*prepare(values, ranks)) as run:
        loop.train(run)
    return {"weights": run.learner.snapshot()[0], "added": run.self_play.assembler.buffer_num_add()}


if __name__ == "__main__":
    with join_ranks() as ranks:
        torch.save({"step": one_step(ranks), "run": training(ranks)}, f"rank{ranks.rank}.pt")
