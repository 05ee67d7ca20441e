"""Write a player as a file to pass on, a page, an ES module or C++; or its network alone."""

from dataclasses import dataclass
from pathlib import Path

from pypolygames.cli.arguments import Invocation
from pypolygames.errors import UserError
from pypolygames.params.common import GameSettings, OwnModelSettings
from pypolygames.setting import REQUIRED, setting

_FORMATS = {".pt": "torchscript", ".onnx": "onnx", ".pt2": "torch_export"}
_FORMATS |= {".html": "page", ".mjs": "module", ".cc": "source", ".player": "player"}


@dataclass(frozen=True, kw_only=True)
class Settings(OwnModelSettings, GameSettings):
    """The export"""

    checkpoint: str = setting(REQUIRED, "a checkpoint, or a run's folder", metavar="PATH")
    out: str = setting(REQUIRED, "the file to write", metavar="FILE")
    format: str | None = setting(
        None,
        "by default as --out ends: .player, .html, .mjs, .cc, .pt, .onnx or .pt2",
        choices=tuple(_FORMATS.values()),
    )


def run(invocation: Invocation) -> None:
    from pypolygames.checkpoint.files import atomic_write, output_file
    from pypolygames.checkpoint.folder import load_for_game
    from pypolygames.checkpoint.player_file import card_lines
    from pypolygames.players import NetworkPlayer

    settings = Settings(**invocation.values)
    if not (kind := settings.format or _FORMATS.get(Path(settings.out).suffix.lower())):
        raise UserError(f"give --format, or an --out that ends in one of {', '.join(_FORMATS)}")
    checkpoint, free = load_for_game(settings.checkpoint, settings), False
    player = NetworkPlayer(settings.checkpoint, checkpoint=checkpoint)
    if kind == "player":
        from pypolygames.export.player import export_player

        data, card = export_player(player)
        remark = "\n  ".join([f", of {len(data) / 1e3:,.0f} kB.", *card_lines(card)])
    elif kind in ("page", "module", "source"):
        from pypolygames.export import source_file, web

        write = {"page": web.export_page, "module": web.export_module}
        data = write.get(kind, source_file.export_source)(player)
        remark = f", a {kind} of {len(data) / 1e6:.1f} MB that needs no other file."
    else:
        from pypolygames.export.bundle import export

        data, description = export(checkpoint, kind)
        free = description["planes"]["any_board_size"]
        remark = (
            f" as {kind}, for any batch size{' and any board size' * free}. "
            "It loads, and gives the network's outputs."
        )
    with output_file(settings.out, settings.checkpoint) as path, atomic_write(path) as file:
        file.write(data)
    invocation.report(
        {"out": str(path), "format": kind, "any_board_size": free}, f"Wrote {path}{remark}"
    )
