"""The recipe: a run as a list of stages. All that decides which there are is in `plan`."""

import dataclasses
import enum
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

from pypolygames import _core
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.games.loading import easier_games
from pypolygames.models.spec import ModelSpec
from pypolygames.params.common import describe_game
from pypolygames.params.train import TrainSettings

STEPS_FOR_EACH_CELL = 40  # of an easier game's board; or for each ply, if those are fewer
MOST_PREPARATION = 0.5  # of a run with a limit: for recorded games, or for all the easier ones
MOST_GROWTHS = 16  # in one start of a run
MORE_BLOCKS, MORE_CHANNELS = 2, 16  # the kernels work on 16 channels at a time
# The shape that growth keeps to. Up to a block for each cell of the board's side, depth pays more.
CHANNELS_PER_BLOCK, LEAST_CHANNELS_PER_BLOCK = 8, 4
# As shares of the positions that a size needs: those that a run must expect to play with it, and
# those of the stage before, which matter where a resumed run has the data for several sizes.
LEAST_TO_COME, LEAST_BETWEEN = 0.5, 0.2


class Source(enum.StrEnum):
    SELF_PLAY = "self-play"
    LEAGUE = "self-play and the league"
    OPPONENT = "games against the opponent"
    RECORDED = "recorded games"

    @property
    def league_share(self) -> float:
        """Of the games played, those that are not self-play."""
        return {Source.LEAGUE: 0.5, Source.OPPONENT: 1.0}.get(self, 0.0)


class Standing(NamedTuple):
    """Where the run is, in the terms in which stages end."""

    step: int
    progress: float
    positions: int
    positions_in_stage: int
    positions_to_come: float
    is_between_epochs: bool


@dataclasses.dataclass(frozen=True)
class AtStep:
    step: float
    progress: float  # if that comes first

    def is_reached(self, now: Standing) -> bool:
        return now.step >= self.step or now.progress >= self.progress

    def __str__(self) -> str:
        return f"until step {math.ceil(self.step):,}, or {self.progress:.0%} of a limit"


@dataclasses.dataclass(frozen=True)
class WithDataFor:
    larger: ModelSpec
    positions_per_parameter: float

    def is_reached(self, now: Standing) -> bool:
        """Between epochs, so that it can be saved: the steps after it cost strength for a while."""
        needed = self.positions_per_parameter * self.larger.parameter_count
        has_data = now.positions >= needed and now.positions_in_stage >= LEAST_BETWEEN * needed
        pays = now.positions_to_come >= LEAST_TO_COME * needed
        return now.is_between_epochs and has_data and pays

    def __str__(self) -> str:
        return f"until {self.positions_per_parameter:g} positions for each parameter of the next"


@dataclasses.dataclass(frozen=True)
class Stage:
    spec: ModelSpec  # its game, and the network's shape
    source: Source
    end: AtStep | WithDataFor | None = None  # the last has the run's own

    def stored(self) -> dict[str, str]:
        game, end = describe_game(self.spec.game), str(self.end or "to the end")
        return {"game": game, "network": str(self.spec), "source": str(self.source), "end": end}

    def __str__(self) -> str:
        return ", ".join(self.stored().values())


@dataclasses.dataclass
class Recipe:
    stages: list[Stage]  # the present one, and those to come
    remark: str = ""  # why it has not all the easier games that there are

    @property
    def stage(self) -> Stage:
        return self.stages[0]

    def stages_ended(self, now: Standing) -> int:
        """Time may pass several ends at once, but each size of network needs its own steps."""
        ends = [stage.end for stage in self.stages]
        passed = itertools.takewhile(lambda e: isinstance(e, AtStep) and e.is_reached(now), ends)
        return len(list(passed)) or int(ends[0] is not None and ends[0].is_reached(now))

    def end_here(self) -> None:
        self.stages = [dataclasses.replace(self.stage, end=None)]

    def lines(self) -> list[str]:
        larger = [own.spec for own in self.stages if own.spec.model != self.stage.spec.model]
        shown = self.stages[: len(self.stages) - len(larger)]
        growth = [f"and so on from {own}, up to {larger[-1]}" for own in larger[:1]]
        return [*map(str, shown), *growth, *filter(None, [self.remark])]


def plan(
    settings: TrainSettings,
    spec: ModelSpec,
    opponent: Checkpoint | None,
    recorded_positions: int,
    resumed_in: str | None,
) -> Recipe:
    """`resumed_in` describes the game in which a run that is resumed had stopped."""
    passes = settings.imitation_passes * recorded_positions / settings.batchsize
    imitation = [Stage(spec, Source.RECORDED, AtStep(passes, MOST_PREPARATION))] * (passes > 0)
    if settings.no_self_play:
        return Recipe([Stage(spec, Source.RECORDED)])

    source = Source.LEAGUE if settings.tournament_mode else Source.SELF_PLAY
    source = Source.OPPONENT if opponent else source
    games, reason = _curriculum(spec, settings)
    networks = [spec, opponent.spec] if opponent else [spec]
    if not all(own.fits_game(game) for own in networks for game in games):
        games, reason = [], "the same weights do not fit them"
    easier = list(_easier_stages([spec.for_game(game) for game in games], source))
    while resumed_in is not None and easier and easier[0].stored()["game"] != resumed_in:
        del easier[0]

    sizes = [spec]
    while settings.grow_after and len(sizes) <= MOST_GROWTHS:
        sizes.append(next_size(sizes[-1]))
    growth = [
        Stage(size, source, WithDataFor(larger, settings.grow_after) if larger else None)
        for size, larger in itertools.zip_longest(sizes, sizes[1:])
    ]
    remark = f"no easier games first, as {reason}" if reason and resumed_in is None else ""
    return Recipe([*imitation, *easier, *growth], remark)


def _curriculum(spec: ModelSpec, settings: TrainSettings) -> tuple[list[_core.Game], str]:
    """The easier games to play first, or else why a game that has some goes without."""
    if not (settings.curriculum and any(spec.game.easier)):
        return [], ""
    if settings.init_checkpoint or settings.init_games:
        return [], "the run starts from what was learnt elsewhere"
    if not spec.family.fits_any_board:
        return [], "this network is built for one board"
    return easier_games(spec.game), ""


def next_size(spec: ModelSpec) -> ModelSpec:
    """Deeper or wider: on a side of 9, 4x32, 6x32, 8x32, 10x32, 10x48, 10x64."""
    blocks, channels = spec.model.blocks, spec.model.channels
    is_shallow = blocks < max(spec.encoder.width, spec.encoder.height)
    if blocks * (LEAST_CHANNELS_PER_BLOCK if is_shallow else CHANNELS_PER_BLOCK) <= channels:
        return spec.resized(blocks + MORE_BLOCKS, channels)
    return spec.resized(blocks, channels + MORE_CHANNELS)


def _easier_stages(specs: list[ModelSpec], source: Source) -> Iterator[Stage]:
    sizes = [min(own.encoder.width * own.encoder.height, own.game.max_plies) for own in specs]
    for spec, total in zip(specs, itertools.accumulate(sizes), strict=True):
        end = AtStep(STEPS_FOR_EACH_CELL * total, MOST_PREPARATION * total / sum(sizes))
        yield Stage(spec, source, end)
