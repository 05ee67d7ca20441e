"""What each rank does in tests/test_distributed.py. It leaves its findings in rank<N>.pt."""

import time

import torch

from pypolygames.training.distributed import ALONE, join_team
from pypolygames.training.learner import Learner
from pypolygames.training.plan import make_plan
from pypolygames.training.run import start_run
from pypolygames.training.stopwatch import Stopwatch

VALUES = {"game": "Connect4", "checkpoint_dir": "run", "devices": ["cpu"], "blocks": 2}
VALUES |= {"channels": 8, "batchsize": 16, "epoch_len": 33, "replay_warmup": 32, "amp": False}


def one_step(team):
    plan = make_plan(VALUES | {"predict_end_state": False}, "", team)  # eval() would skip its head
    encoder = plan.start.spec.encoder
    torch.manual_seed(0)
    joined = {
        "planes": torch.rand(32, encoder.channels, 6, 7),
        "legal": torch.ones(32, encoder.logits, dtype=torch.bool),
        "policy": torch.randn(32, encoder.logits).softmax(1),
        "value": torch.randn(32, 3).softmax(1),
    }
    own = {name: tensor.chunk(team.size)[team.rank] for name, tensor in joined.items()}
    found = {"before": plan.start.weights}
    for name, batch, members in ("shared", own, team), ("joined", joined, ALONE):
        module = plan.start.spec.build(plan.start.weights)
        learner = Learner(
            module,
            plan.settings,
            torch.device("cpu"),
            Stopwatch(),
            targets=plan.start.spec.targets,
            team=members,
        )
        learner._view.eval()  # freezes batch norm
        learner.step(batch, 0.01)
        found[name] = learner.weights()
    return found


def training(team):
    """Rank 1's actors are far slower, so the others' throttles hold while its learner waits."""
    values = VALUES | {"num_epoch": 2, "num_rollouts": 400 if team.rank == 1 else 2}
    with start_run(make_plan(values, "", team), time.monotonic()) as run:
        run.train()
    assembler = run._assembler
    return {"weights": run._learner.weights(), "added": assembler.buffer_num_add()}


if __name__ == "__main__":
    with join_team() as team:
        torch.save({"step": one_step(team), "run": training(team)}, f"rank{team.rank}.pt")
