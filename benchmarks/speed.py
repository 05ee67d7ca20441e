"""Prints the speed table of docs/performance.md.

python -m benchmarks.speed [--checkpoint RUN]     # of Connect4, 4x32; otherwise it trains one
"""

import argparse
import functools
import tempfile
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import baselines
from benchmarks.common import ROOT, Measure, compare, print_header, run
from pypolygames import _core, load_game
from pypolygames.checkpoint.folder import load_checkpoint
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.inference.backend import CACHE_BYTES
from pypolygames.models.arrays import weights_blob
from pypolygames.models.choice import default_size
from pypolygames.models.spec import ModelSpec
from pypolygames.training import speed

SECONDS = 0.4  # for each side, in each round
MCTS_SIMULATIONS = 1000
FLAT_GAMES = "examples/pig.py", "examples/liars_dice.py"  # the second hides its dice


def timed(work: speed.Work, seconds: float = SECONDS) -> Measure:
    return lambda: speed.rate(work, seconds)


def best_of(system: str, forms: Iterable[tuple[str, speed.Work]]) -> tuple[str, Measure]:
    """By each form's best moment, so that bad luck cannot rule the fastest out."""
    works = dict(forms)
    rates = [(speed.rate(work, 0.1), name) for _ in range(3) for name, work in works.items()]
    name = max(rates)[1]
    return f"{system} ({name})", timed(works[name])


def pure_mcts(game_name: str) -> speed.Work:
    game = _core.load_game(game_name)
    player = _core.SearchAgent(_core.RolloutModel(game), _core.Algorithm.uct, MCTS_SIMULATIONS)
    return lambda: _core.analyze(player, [_core.State(game)], 0, lambda: None)[0].simulations


def actor_threads(checkpoint: Checkpoint, actors: int) -> float:
    """Simulations per second of wall time."""
    params = speed.self_play_params(checkpoint.spec.game)
    params.actors = actors
    model = _core.CachedModel(speed.native_model(checkpoint, _core.Precision.int8), CACHE_BYTES)
    assembler = _core.ChannelAssembler(model, params)
    assembler.update_model(weights_blob(checkpoint.weights))
    start = time.monotonic()
    assembler.start()
    time.sleep(2 / actors)  # equal work, so that the cache is equally warm
    rate = assembler.stats().simulations / (time.monotonic() - start)
    assembler.close()
    return rate


def bare_threads(checkpoint: Checkpoint, threads: int) -> float:
    """Evaluations per second by threads that share nothing: the machine's own limit."""

    def count(work: speed.Work) -> float:
        done = 0.0
        while time.monotonic() - start < 1:
            done += work()
        return done

    models = [speed.native_model(checkpoint, _core.Precision.int8) for _ in range(threads)]
    works, start = list(map(speed.evaluations, models)), time.monotonic()
    with ThreadPoolExecutor(threads) as pool:
        return sum(pool.map(count, works)) / (time.monotonic() - start)


def size_of(network: Checkpoint) -> str:
    spec = network.spec
    return f"{spec.game.name} {spec.model.blocks}x{spec.model.channels}"


def compare_learners(network: Checkpoint) -> None:
    ours, theirs = (timed(speed.training(network, kind), 1) for kind in ("native", "torch"))
    compare(f"training samples, {size_of(network)}", ours, "the torch learner", theirs)


def print_table(connect4: Checkpoint) -> None:
    hex9 = _core.load_game("Hex9")
    networks = [connect4, Checkpoint.untrained(ModelSpec.default(hex9, 6, 64), seed=0)]
    natives = [speed.native_model(network, _core.Precision.int8) for network in networks]
    print(f"{natives[0].kernels} kernels, {natives[0].precision.name}\n")
    print_header(["measure", "per second", "against", "per second", "ratio"])
    scripted = [best_of("TorchScript", speed.torchscript_evaluations(n)) for n in networks]
    for network, native, torchscript in zip(networks, natives, scripted, strict=True):
        title, ours = f"evaluations, {size_of(network)}", timed(speed.evaluations(native))
        compare(title, ours, *torchscript)
        compare(title, ours, *best_of("ONNX Runtime", baselines.onnx_evaluations(network)))
        compare_learners(network)
    for name in FLAT_GAMES:
        game = load_game(ROOT / name)._core
        compare_learners(
            Checkpoint.untrained(ModelSpec.default(game, **default_size(game, "cpu")), 0)
        )

    for title, pushes in ("weights fixed", False), ("new weights as in training", True):
        model = speed.native_model(connect4, _core.Precision.int8)
        ours = timed(speed.self_play(connect4, model, pushes=pushes), 1.5)
        compare(f"self-play simulations, {title}", ours, *scripted[0])
    for name in baselines.OPEN_SPIEL_NAMES:
        theirs = timed(
            baselines.open_spiel_mcts(name, MCTS_SIMULATIONS // (10 if name == "Chess" else 1))
        )
        compare(f"pure MCTS simulations, {name}", timed(pure_mcts(name)), "OpenSpiel", theirs)
    print_threads(connect4)


def print_threads(connect4: Checkpoint) -> None:
    for title, rate in (
        ("actor threads", actor_threads),
        ("threads of bare evaluations", bare_threads),
    ):
        two, one = (functools.partial(rate, connect4, threads) for threads in (2, 1))
        compare(f"two {title}, by the wall clock", two, "one", one)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--checkpoint", type=Path)
    checkpoint = parser.parse_args().checkpoint
    with tempfile.TemporaryDirectory() as scratch:
        if checkpoint is None:
            flags = ["--game=Connect4", "--blocks=4", "--channels=32", "--devices=cpu"]
            run("train", *flags, "--max_time=120", "--checkpoint_dir", scratch)
        print_table(load_checkpoint(checkpoint or scratch))


if __name__ == "__main__":
    main()
