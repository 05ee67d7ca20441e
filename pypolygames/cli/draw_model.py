"""Draw a network as SVG, with its shapes and its counts of parameters."""

import dataclasses

from pypolygames.cli.arguments import Invocation
from pypolygames.params.common import GameSettings
from pypolygames.params.model import UNSIZED, NewModelSettings
from pypolygames.setting import setting
from pypolygames.tables import table_lines


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings(NewModelSettings, GameSettings):
    """The picture"""

    checkpoint: str | None = setting(
        None, "draw this network, not a new one", aliases=("init_checkpoint",), metavar="PATH"
    )
    out: str = setting("model", "the file to write; .svg is added if need be", metavar="NAME")


MAIN_FLAGS = "checkpoint out game model_name blocks channels"


def run(invocation: Invocation) -> None:
    from pypolygames.checkpoint.files import atomic_write, output_file
    from pypolygames.checkpoint.folder import load_for_game
    from pypolygames.export.picture import draw, trace
    from pypolygames.models.choice import choose_spec, new_module

    settings = Settings(**UNSIZED | invocation.values)
    if settings.checkpoint is None:
        game = settings.load_game()
        spec = choose_spec(game, game.encoders[0], invocation.values)
    else:
        own = load_for_game(settings.checkpoint, settings).spec
        spec = choose_spec(own.game, own.base_encoder, invocation.values, own.model)
    parameters = sum(weight.numel() for weight in new_module(spec, seed=0).parameters())
    title, nodes = f"{spec.game.name}: {spec}, {parameters:,} parameters", trace(spec)
    name = settings.out + ".svg" * (not settings.out.lower().endswith(".svg"))
    with output_file(name) as path, atomic_write(path) as file:
        file.write(draw(title, nodes).encode(errors="replace"))
    layers = [node for node in nodes if node.parameters]
    lines = table_lines(([n.name, n.kind, n.shape, f"{n.parameters:,}"] for n in layers), "<<<>")
    invocation.report(
        {
            "out": str(path),
            "parameters": parameters,
            "layers": [
                {"name": n.name, "shape": n.shape, "parameters": n.parameters} for n in layers
            ],
        },
        "\n".join([title, *lines, f"Wrote {path}"]),
    )
