"""A whole player as one ES module, or as one page."""

import base64
import dataclasses
import gzip
import html
import json
import re
from pathlib import Path
from typing import Any

from pypolygames import _core
from pypolygames.evaluation.levels import levels_of
from pypolygames.export.javascript_rules import describe_rules
from pypolygames.export.sources import check_exportable, network_inputs, translated_rules
from pypolygames.export.wasm import compile_player
from pypolygames.games import layout, loading
from pypolygames.games.drawing import svg_url
from pypolygames.models.arrays import weights_blob
from pypolygames.models.spec import ModelSpec
from pypolygames.notation import record
from pypolygames.players import NetworkPlayer
from pypolygames.rules.compiler.translation import Translation

FORMAT_VERSION = 1
_OWN = Path(__file__).parent / "static"
_PAGE = Path(__file__).parent.parent / "play" / "web" / "static"
# In the order of their imports. The page's own backend.js asks a server, and is left out.
_PAGE_MODULES = [
    "dom",
    "picking",
    "story",
    "board",
    "tree",
    "table",
    "storage",
    "panels",
    "pointer",
    "files",
    "main",
]
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' 'wasm-unsafe-eval'; worker-src blob:; "
    "style-src 'unsafe-inline'; img-src data:; base-uri 'none'"
)


def export_module(player: NetworkPlayer) -> bytes:
    script = _player_script(player, _spec_of(player), may_have_twin=True)
    return (script + _joined(_OWN / "rules.js") + _without_imports(_OWN / "bot.js")).encode()


def export_page(player: NetworkPlayer) -> bytes:
    game = (spec := _spec_of(player)).game
    worker = _player_script(player, spec, may_have_twin=False) + _joined(_OWN / "worker.js")
    script = f"const WORKER = {json.dumps(worker).replace('<', chr(92) + 'u003c')};\n"
    script += _joined(_OWN / "backend.js", *(_PAGE / f"{name}.js" for name in _PAGE_MODULES))
    inlined = {
        '<meta charset="utf-8">': '<meta charset="utf-8">\n'
        f'    <meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        "<title>pypolygames</title>": f"<title>{html.escape(game.name)}</title>",
        '"icon.svg"': f'"{svg_url(_text(_PAGE / "icon.svg"))}"',
        '<script type="module" src="main.js">': f'<script type="module">{script}',
        **{
            f'<link rel="stylesheet" href="{path.name}">': f"<style>{_text(path)}</style>"
            for path in _PAGE.glob("*.css")
        },
    }
    pattern = "|".join(map(re.escape, inlined))
    return re.sub(pattern, lambda found: inlined[found[0]], _text(_PAGE / "index.html")).encode()


def _spec_of(player: NetworkPlayer) -> ModelSpec:
    check_exportable(player.checkpoint.spec, "in a browser")
    return player.checkpoint.spec


def _compiled_rules(game: _core.Game, *, may_have_twin: bool) -> Translation | None:
    """Of rules in Python, unless JavaScript is to stand in for them."""
    adapter = loading.adapter_of(game)
    has_twin = bool(
        adapter and adapter.lists_moves and not (adapter.has_store or game.hides_information)
    )
    if has_twin and may_have_twin:
        return None
    way_on = ". A module, --out FILE.mjs, can be given them in JavaScript" * has_twin
    return translated_rules(game, "a browser", way_on)


def _player_script(player: NetworkPlayer, spec: ModelSpec, *, may_have_twin: bool) -> str:
    rules = _compiled_rules(spec.game, may_have_twin=may_have_twin)
    parts = {
        "weights": weights_blob(player.checkpoint.weights),
        "description": json.dumps(_describe(player, spec, has_twin=not rules)).encode(),
        **({"constants": rules.constants} if rules else {}),
        # Last, as it is slow, and the others may refuse.
        "code": compile_player(spec.game, rules.source if rules else None),
    }
    packed = {
        name: base64.b64encode(gzip.compress(part, mtime=0)).decode()
        for name, part in parts.items()
    }
    return (
        f"// A player exported by pypolygames (MIT licence), in format {FORMAT_VERSION}.\n"
        f"const PACKED = {json.dumps(packed)};\n{_joined(_OWN / 'engine.js')}"
    )


def _describe(player: NetworkPlayer, spec: ModelSpec, *, has_twin: bool) -> dict[str, Any]:
    game, adapter = spec.game, loading.adapter_of(spec.game)
    return {
        "record": record.describe(game, [], [], None),
        "view": layout.describe_game(game),
        "rules": describe_rules(adapter) if adapter and has_twin else None,
        "network": network_inputs(spec),
        "levels": list(map(dataclasses.asdict, levels_of(player))),
    }


def _joined(*modules: Path) -> str:
    """As one script, in which they share their names."""
    return re.sub(r"(?m)^export ", "", "".join(map(_without_imports, modules)))


def _without_imports(module: Path) -> str:
    return re.sub(r"(?m)^import .*\n", "", _text(module))


def _text(path: Path) -> str:
    return path.read_text("utf-8")
