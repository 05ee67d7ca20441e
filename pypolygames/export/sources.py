"""The C++ that an exported player is made of, and what it must be told of its network."""

import re
from pathlib import Path

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.games import loading
from pypolygames.models.spec import ModelSpec
from pypolygames.rules.compiler.building import NotCompiledError, standalone_source
from pypolygames.rules.compiler.translation import Translation
from pypolygames.rules.toolchain import INCLUDE

# Each can be compiled as one unit, since most of a file's time goes to the headers that all share.
PLAYER = [
    "cpp/search/*.cc cpp/evaluator/{cache,evaluator}.cc",
    "cpp/alphabeta/*.cc cpp/tables/{layout,network}.cc cpp/evaluator/tables.cc",
    "cpp/play/{agent,analysis,bot,results,search_driver,searcher,temperature}.cc "
    "cpp/bindings/exported/player.cc",
    "cpp/network/{layers,network,packing,stem,weights}.cc",
    "cpp/hidden/{beliefs,information_set_mcts,mirror_search,onlooker,seat_*,world}.cc",
    "games/core/{encoder,extra_planes,game,grid,memory,planes,playthrough,registry}.cc "
    "games/core/{sealed_move,setup,state,text,view_encoders}.cc",
]
KERNELS = "cpp/network/simd/inference.cc"
COMPILED_RULES = [
    "games/compiled/*.cc",
    "cpp/bindings/{hosted_game,compiled_host}.cc cpp/bindings/exported/compiled_game.cc",
]


def check_exportable(spec: ModelSpec, place: str) -> None:
    if not spec.family.runs_natively or spec.base_encoder not in spec.game.encoders:
        raise UserError(
            f"only the default network and tables run {place}, not {spec}; ONNX can hold it"
        )
    if spec.game.in_python and not spec.game.digest:
        raise UserError(f"OpenSpiel's games cannot run {place}; ONNX can hold the network")


def translated_rules(game: _core.Game, purpose: str, way_on: str = "") -> Translation | None:
    """If they are in Python."""
    try:
        adapter = loading.adapter_of(game)
        return standalone_source(adapter, game) if adapter else None
    except NotCompiledError as error:
        raise UserError(
            f"the rules of {game.name} cannot be compiled for {purpose}, since {error}{way_on}"
        ) from None


def network_inputs(spec: ModelSpec) -> list[int]:
    """The place of its encoder among the game's, and then the fields of ExtraPlanes."""
    model = spec.model
    return [
        spec.game.encoders.index(spec.base_encoder),
        *(model.history, model.random_features, model.geometric_features, model.one_feature),
        *(model.turn_features, model.turn_features_mc, model.out_features),
    ]


def files_of(patterns: str) -> list[Path]:
    """Each may have a * in it, or several names in braces."""
    files = []
    for pattern in patterns.split():
        folder, _, names = pattern.removesuffix(".cc").rpartition("/")
        for name in names.strip("{}").split(","):
            files += sorted((INCLUDE / folder).glob(f"{name}.cc"))
    return files


def rules_sources(game: _core.Game) -> list[Path]:
    """A built-in game's are the file that registers it, and the others of its folder."""
    if game.in_python:
        return []
    if game.digest:
        return [Path(str(loading.name_elsewhere(game)))]
    games, registers = INCLUDE / "games", re.compile(rf'Registration[^;]*\.name = "{game.family}"')
    (file,) = (path for path in games.rglob("*.cc") if registers.search(path.read_text("utf-8")))
    return [file] if file.parent == games else sorted(file.parent.glob("*.cc"))
