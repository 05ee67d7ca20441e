"""The checkpoint file: a gzipped `torch.save` dict of tensors and plain values, and never code."""

import dataclasses
import gzip
import hashlib
import io
import operator
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pypolygames import _core
from pypolygames.checkpoint import container
from pypolygames.checkpoint.container import DamagedCheckpointError
from pypolygames.checkpoint.files import atomic_write
from pypolygames.errors import CodeNotLoadedError, UserError
from pypolygames.games import loading
from pypolygames.legacy import layout
from pypolygames.logs import warn_once
from pypolygames.models import own_model
from pypolygames.models.arrays import LazyTensors, arrays_of, weights_blob
from pypolygames.models.names import settled
from pypolygames.models.spec import ModelSpec
from pypolygames.models.untrained_moves import with_untrained_moves_likely
from pypolygames.params.common import MOST_SIMULATIONS
from pypolygames.params.play import LEVELS

if TYPE_CHECKING:
    from torch import Tensor

FORMAT = "pypolygames checkpoint"
FORMAT_VERSION = 1
# A player is a checkpoint with no run behind it, and with `card`, `levels` and `code`.
PLAYER_FORMAT = "pypolygames player"
PLAYER_FORMAT_VERSION = 1


@dataclasses.dataclass
class Counters:
    """Totals over every invocation of a run."""

    epoch: int = 0
    step: int = 0
    num_add: int = 0
    num_sample: int = 0
    simulations: int = 0
    seconds: float = 0.0


@dataclasses.dataclass(kw_only=True)
class Checkpoint:
    spec: ModelSpec
    weights: Mapping[str, "Tensor"]
    optimizer: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    counters: Counters = dataclasses.field(default_factory=Counters)
    progress: float = 0.0  # along the schedules, from 0 to 1
    steps_warmed: int = 0  # of the learning rate's warm-up
    num_rollouts: float = 0.0  # where the automatic search budget stood
    settings: dict[str, Any] = dataclasses.field(default_factory=dict)  # all that were in force
    given: dict[str, Any] = dataclasses.field(default_factory=dict)  # those that the user chose
    command_history: list[str] = dataclasses.field(default_factory=list)
    strength: dict[str, Any] = dataclasses.field(default_factory=dict)  # the run's rating
    league: dict[int, float] = dataclasses.field(default_factory=dict)  # Elo, by epoch
    written: list[int] = dataclasses.field(default_factory=list)  # epochs that the run may delete
    stages: list[dict[str, str]] = dataclasses.field(default_factory=list)  # from the present one
    # Those of a player's file.
    levels: list[dict[str, float]] = dataclasses.field(default_factory=list)
    card: dict[str, str] = dataclasses.field(default_factory=dict)

    @staticmethod
    def untrained(spec: ModelSpec, seed: int, init_method: str | None = None) -> "Checkpoint":
        from pypolygames.models.choice import new_module

        return Checkpoint(spec=spec, weights=dict(new_module(spec, seed, init_method).state_dict()))

    def for_game(self, game: _core.Game, name: str) -> "Checkpoint":
        """The same weights for another game of the family. `name` is for messages."""
        spec = dataclasses.replace(self.spec, game=game, base_encoder=self.encoder_for(game))
        if game.family != self.spec.game.family or not spec.fits(self.weights):
            raise UserError(
                f"{name} plays {self.spec.game.name}, and does not fit {game.name}; "
                "`pypolygames convert` can move what does"
            )
        if (game.name, game.options) == (self.spec.game.name, self.spec.game.options):
            return dataclasses.replace(self, spec=spec)
        weights = with_untrained_moves_likely(self.weights, self.spec, spec)
        return dataclasses.replace(self, spec=spec, weights=weights)

    def weights_digest(self) -> str:
        return hashlib.sha256(weights_blob(self.weights)).hexdigest()

    def network_digest(self) -> str:
        """Equal for networks that give the same answers. Weights may show the shape too."""
        if self.spec.family.grows:
            return self.weights_digest()
        model = self.spec.model
        return f"{self.weights_digest()} {model} {own_model.code_digest(model.model_name)}"

    def encoder_for(self, game: _core.Game) -> _core.Encoder:
        """The one like its own, if the game has that."""
        own = self.spec.base_encoder
        return _find_encoder(game, own.name, own.version) or game.encoders[0]


# Those that are stored as they are.
_PLAIN_FIELDS = [
    field.name
    for field in dataclasses.fields(Checkpoint)
    if field.name not in ("spec", "counters", "weights", "optimizer", "levels", "card")
]


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    """Gzipped, unless the name ends in .pt."""
    data = serialized(
        checkpoint,
        format=FORMAT,
        format_version=FORMAT_VERSION,
        optimizer=dict(checkpoint.optimizer),
        **{name: getattr(checkpoint, name) for name in _PLAIN_FIELDS},
    )
    with atomic_write(path) as file:
        file.write(data if path.suffix == ".pt" else gzip.compress(data, compresslevel=1, mtime=0))


def serialized(checkpoint: Checkpoint, **others: object) -> memoryview:
    """Its network and counters, with the other fields given."""
    import torch

    own = {"counters": dataclasses.asdict(checkpoint.counters), "weights": dict(checkpoint.weights)}
    torch.save(others | describe_spec(checkpoint.spec) | own, buffer := io.BytesIO())
    return buffer.getbuffer()


def read_checkpoint(path: Path) -> Checkpoint:
    """Raises UserError, naming the file and the cause, for anything that cannot be used."""
    content = read_content(path)
    try:
        checkpoint = _from_ours(content) if "format" in content else _from_original(content)
        fits = checkpoint.spec.fits(checkpoint.weights)
        if not fits and content.get("game", {}).get("digest", "") != checkpoint.spec.game.digest:
            raise UserError("the game's planes or moves are no longer those that it was trained on")
        if not fits and checkpoint.spec.family.is_own:
            raise UserError(f"{checkpoint.spec} no longer has the weights that it was trained with")
    except UserError as error:
        carried = isinstance(error, CodeNotLoadedError) and content.get("code")
        way = (
            ". Or, if you trust whoever made it, give --trust_code (in Python, trust_code=True) "
            "to run the code that it carries"
        )
        raise UserError(f"cannot use {path}: {error}{way if carried else ''}") from None
    except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError) as error:
        raise DamagedCheckpointError(f"{path} is damaged: bad or missing field ({error})") from None
    if not (fits and _is_whole(checkpoint)):
        raise DamagedCheckpointError(f"{path} is damaged: its weights are not a whole network's")
    return checkpoint


def read_content(path: Path) -> dict[str, Any]:
    """Of a checkpoint of ours or of Polygames', or of a player. It needs none of a user's code."""
    content = container.load(path)
    newest = {FORMAT: FORMAT_VERSION, PLAYER_FORMAT: PLAYER_FORMAT_VERSION}
    if isinstance(content, dict) and (known := newest.get(str(content.get("format")))):
        if not isinstance(version := content.get("format_version"), int):
            raise DamagedCheckpointError(
                f"{path} is damaged: bad or missing field (format_version)"
            )
        if version > known:
            raise UserError(f"cannot use {path}: it has format {version}, from a newer release")
        return content
    if isinstance(content, dict) and content.keys() >= {"model_state_dict", "game_params"}:
        return {name: own for name, own in content.items() if name != "format"}
    raise DamagedCheckpointError(f"{path} is not a pypolygames checkpoint")


def _is_whole(checkpoint: Checkpoint) -> bool:
    if not all(np.isfinite(own).all() for own in arrays_of(checkpoint.weights).values()):
        return False
    if checkpoint.spec.family.has_tables:  # whose layout has no fixed shape
        model = _core.TableModel(checkpoint.spec.game, checkpoint.spec.encoder)
        try:
            model.update(weights_blob(checkpoint.weights))
        except ValueError:
            return False
    return True


def _from_ours(content: dict[str, Any]) -> Checkpoint:
    if content["format"] == PLAYER_FORMAT:
        others = {"levels": _checked_levels(content["levels"]), "card": content["card"]}
    else:
        others = {n: content[n] for n in _PLAIN_FIELDS if n in content or n != "stages"}
        others["optimizer"] = LazyTensors({**content["optimizer"]})
    checkpoint = Checkpoint(
        spec=read_spec(content),
        weights=LazyTensors({**content["weights"]}),
        counters=Counters(**content["counters"]),
        **others,
    )
    for part in checkpoint, checkpoint.counters:
        for field in dataclasses.fields(part):
            kind: Any = typing.get_origin(field.type) or field.type
            value = getattr(part, field.name)
            if not isinstance(value, (int, float) if kind is float else kind):
                raise TypeError(field.name)
            if isinstance(value, int | float) and not 0 <= value < 2**63:
                raise ValueError(field.name)
    return checkpoint


def _checked_levels(stored: Any) -> list[dict[str, float]]:
    levels = [
        {
            "simulations": operator.index(own["simulations"]),
            "temperature": float(own["temperature"]),
        }
        for own in stored
    ]
    if len(levels) != LEVELS or not all(
        0 <= number <= MOST_SIMULATIONS for own in levels for number in own.values()
    ):
        raise ValueError("levels")
    return levels


def _from_original(content: dict[str, Any]) -> Checkpoint:
    from pypolygames.legacy import checkpoint as original

    spec, commands = original.read_spec(content), original.read_commands(content)
    return Checkpoint(
        spec=spec,
        weights=original.read_weights(content, spec),
        counters=Counters(epoch=int(content["epoch"])),
        given=original.typed_flags(content, commands),
        command_history=commands,
    )


def describe_spec(spec: ModelSpec) -> dict[str, Any]:
    """In plain values, for `read_spec`."""
    digest = own_model.digest_for(spec.model.model_name)
    return {
        "game": loading.to_stored(spec.game),
        "encoder": {"name": spec.base_encoder.name, "version": spec.base_encoder.version},
        "model": dataclasses.asdict(spec.model),
        **({"model_digest": digest} if digest else {}),
    }


def read_spec(content: dict[str, Any]) -> ModelSpec:
    game = loading.from_stored(content["game"])
    wanted = content["encoder"]["name"], content["encoder"]["version"]
    if (encoder := _find_encoder(game, *wanted)) is None:
        raise UserError("its input planes ({} version {}) are from a newer release".format(*wanted))
    if game.hides_information and game.digest and encoder.name != game.encoders[0].name:
        warn_once(
            f"this network for {game.name} was first trained by cheating, with a search that saw "
            "what is hidden. It now plays fairly, and has no memory: a new run will be stronger"
        )
    model = settled(content["model"])
    if change := own_model.change_since(content.get("model_digest"), model.model_name):
        warn_once(change)
    return ModelSpec(game, encoder, model)


def _find_encoder(game: _core.Game, name: str, version: int) -> _core.Encoder | None:
    if name in layout.encoder_names(game):
        return layout.adapter(game, name)
    return next((e for e in game.encoders if (e.name, e.version) == (name, version)), None)
