"""Measure the speed of inference, self-play and training on one CPU thread."""

from dataclasses import dataclass

from pypolygames import _core
from pypolygames.cli.arguments import Invocation
from pypolygames.errors import UserError
from pypolygames.params.common import BLOCKS, CHANNELS, GameSettings
from pypolygames.setting import setting
from pypolygames.tables import table_lines


@dataclass(frozen=True, kw_only=True)
class BenchSettings(GameSettings):
    """The network"""

    checkpoint: str | None = setting(None, "measure this network, not a new one", metavar="PATH")
    blocks: int = setting(4, "residual blocks, of two convolutions each", within=BLOCKS)
    channels: int = setting(32, "the width of each convolution", within=CHANNELS)
    seconds: float = setting(1.5, "CPU time for each figure", within=(0.01, 600))


Settings = BenchSettings


def run(invocation: Invocation) -> None:
    from pypolygames.checkpoint.folder import load_for_game
    from pypolygames.checkpoint.format import Checkpoint
    from pypolygames.models.choice import choose_spec
    from pypolygames.training import speed

    settings = BenchSettings(**invocation.values)
    if settings.checkpoint is None:
        game = settings.load_game()
        sizes = {"blocks": settings.blocks, "channels": settings.channels}
        spec = choose_spec(game, game.encoders[0], sizes)
        checkpoint = Checkpoint.untrained(spec, seed=0)
    else:
        checkpoint = load_for_game(settings.checkpoint, settings)
        if not checkpoint.spec.family.runs_natively:
            raise UserError(f"bench measures the default network and tables, not {checkpoint.spec}")
        for name in invocation.values.keys() & {"blocks", "channels"}:
            if getattr(checkpoint.spec.model, name) != getattr(settings, name):
                raise UserError(f"{settings.checkpoint} has {checkpoint.spec}; leave out --{name}")

    native = speed.native_model(checkpoint, _core.Precision.int8)
    exact = speed.native_model(checkpoint, _core.Precision.float32)
    forms, works = zip(*speed.torchscript_evaluations(checkpoint), strict=True)
    best = speed.fastest(works, settings.seconds)
    measures = {
        "native_evals_per_cpu_s": speed.evaluations(native),
        "native_float32_evals_per_cpu_s": speed.evaluations(exact),
        "torchscript_evals_per_cpu_s": works[best],
        "selfplay_sims_per_cpu_s": speed.self_play(checkpoint, native),
        "train_samples_per_cpu_s": speed.training(checkpoint, "auto"),
        "torch_train_samples_per_cpu_s": speed.training(checkpoint, "torch"),
    }
    rates = {name: round(speed.rate(work, settings.seconds), 1) for name, work in measures.items()}
    precision = native.precision.name if isinstance(native, _core.NativeModel) else "int16"
    facts = {
        "game": checkpoint.spec.game.name,
        "compiled": not checkpoint.spec.game.in_python,
        "blocks": checkpoint.spec.model.blocks,
        "channels": checkpoint.spec.model.channels,
        "native": f"{precision}, {native.kernels}",
        "torchscript": forms[best],
    }
    rows = [*facts.items(), *((name, f"{value:,.0f}") for name, value in rates.items())]
    invocation.report(facts | rates, "\n".join(table_lines(rows, "<<")))
