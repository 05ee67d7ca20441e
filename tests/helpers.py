import contextlib
import io
import json
import os
import random
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest
import torch

from pypolygames import _core
from pypolygames.checkpoint.folder import RunFolder, load_checkpoint
from pypolygames.checkpoint.format import Checkpoint, write_checkpoint
from pypolygames.models.choice import choose_spec
from pypolygames.training.control.ranks import SINGLE_PROCESS
from pypolygames.training.control.state import Progress
from pypolygames.training.learner.schedule import learning_rate
from pypolygames.training.recipe.prepare import prepare_run

ROOT = Path(__file__).parent.parent
LOOPBACK = "lo" if sys.platform == "linux" else "lo0"
MARKUP = "<img src=x onerror=alert(1)>.pt.gz"  # a network's name, which must stay text

# For runs in which only the plumbing matters.
TINY = [
    "--devices=cpu",
    "--blocks=1",
    "--channels=8",
    "--batchsize=16",
    "--epoch_len=5",
    "--sync_period=5",
    "--saving_period=1",
    "--num_rollouts=4",
    "--replay_warmup=32",
]


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def newest(path):
    """A checkpoint, or a run's last, which its best may happen to have beaten."""
    return RunFolder(path).newest() if Path(path).is_dir() else load_checkpoint(path)


def stirred(name, path=None, **flags):
    """A new network whose batch norms are not the identity, as a trained one's are not."""
    game = _core.load_game(name)
    checkpoint = Checkpoint.untrained(choose_spec(game, game.encoders[0], flags), 1)
    generator = torch.Generator().manual_seed(0)
    for key, tensor in checkpoint.weights.items():
        if tensor.dim() == 1:
            noise = torch.rand(tensor.shape, generator=generator)
            tensor += noise if key.endswith("_var") else (noise - 0.5) / 2
    if path:
        write_checkpoint(Path(path), checkpoint)
    return checkpoint


def analyses(cli, checkpoint, lines, *flags):
    """The raw network's, for lists of moves."""
    Path("positions.txt").write_text("".join(f"start {' '.join(moves)}\n" for moves in lines))
    flags = ["--positions=positions.txt", "--num_rollouts=0", "--devices=cpu", *flags]
    return cli.json("analyze", "--checkpoint", checkpoint, *flags)


def largest_gap(first, second):
    """Between two lists of analyses, which must have the same moves."""
    gaps = []
    for a, b in zip(first, second, strict=True):
        assert a["policy"].keys() == b["policy"].keys()
        gaps += [a["value"] - b["value"], *(a["policy"][m] - b["policy"][m] for m in a["policy"])]
    return max(map(abs, gaps))


def random_lines(name, count=12):
    return [state.moves() for state in random_states(_core.load_game(name), count)]


def random_states(game, count, seed=0):
    """Positions of random games, with a player to move."""
    rng, states, state = random.Random(seed), [], _core.State(game)
    while len(states) < count:
        if state.player == _core.NOBODY:
            state = _core.State(game)
        if state.player >= 0:
            states.append(state.copy())
        state.play(state.random_move(rng.getrandbits(64)))
    return states


def raw_results(model, states):
    return _core.analyze(_core.SearchAgent(model, _core.Algorithm.puct, 0), states, 0, lambda: None)


@contextlib.contextmanager
def process(*arguments, launcher=(sys.executable,), module="pypolygames"):
    """A command in a process of its own, which does not outlive the test. `output()` reads it."""
    command = [*launcher, "-m", module, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(ROOT), "GLOO_SOCKET_IFNAME": LOOPBACK}
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment
        ) as child,
    ):
        child.output = Path(log.name).read_text
        try:
            yield child
        finally:
            if child.poll() is None:
                for started in [*psutil.Process(child.pid).children(recursive=True), child]:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        started.kill()


def torchrun(ranks, *flags):
    """A launcher for `process`."""
    return [sys.executable, "-m", "pypolygames.torchrun", f"--nproc-per-node={ranks}", *flags]


def free_port():
    """The next one is free too, for a second rank."""
    while True:
        with socket.create_server(("127.0.0.1", 0)) as first, contextlib.suppress(OSError):
            port = first.getsockname()[1]
            socket.create_server(("127.0.0.1", port + 1)).close()
            return port


def latest(name, folder="run"):
    """From the last whole line of a live run's metrics; 0 if there is none."""
    path = Path(folder) / "metrics.jsonl"
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return json.loads(lines[-1]).get(name, 0) if lines else 0


def wait_until(condition, *children):
    deadline = time.monotonic() + 120
    while not condition():
        alive = all(child.poll() is None for child in children)
        assert alive and time.monotonic() < deadline, "\n".join(
            c.output()[-3000:] for c in children
        )
        time.sleep(0.05)


def command_line(*arguments):
    return [sys.executable, "-m", "pypolygames", *map(str, arguments)]


def converse(cli, monkeypatch, typed, *arguments):
    """What a command prints when this is all its input."""
    data = typed if isinstance(typed, bytes) else typed.encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data), errors="surrogateescape"))
    return cli(*arguments)


def find_program(name):
    """Debian keeps games off the path."""
    if path := shutil.which(name) or shutil.which(name, path="/usr/games"):
        return path
    pytest.skip(f"{name} is not installed")


def prepare(values, ranks=SINGLE_PROCESS):
    """A run's config, resources and state."""
    return prepare_run(values, "", None, ranks)


def learning_rate_share(settings, fraction, steps_before, steps=0):
    """Of the peak, after `steps` of a run that is resumed at `fraction` of its schedule."""
    progress = Progress(settings, fraction, steps_before, 0)
    progress.steps_done = steps
    return learning_rate(settings, progress) / settings.lr


def user_game(name):
    """A copy, in the test's folder, of a small game as a user wrote it."""
    return Path(shutil.copy(ROOT / f"tests/user_games/{name}.py", ".")).name
