"""Sets up evaluators, and the assembler with its actors."""

import contextlib
import itertools
import logging
from collections.abc import Iterator
from pathlib import Path

from pypolygames import _core
from pypolygames.checkpoint import replay
from pypolygames.errors import UserError
from pypolygames.games.teams import team_numbers
from pypolygames.inference.backend import EvaluatorBackend
from pypolygames.models.spec import ModelSpec
from pypolygames.params.common import InferenceSettings
from pypolygames.params.train import SelfPlaySettings, TrainSettings
from pypolygames.players.executor import useful_threads
from pypolygames.training.control.state import RunState
from pypolygames.training.learner.critic import CRITIC_LABELS
from pypolygames.training.recipe.recorded_games import RecordedGames
from pypolygames.training.recipe.resources import Resources
from pypolygames.training.recipe.settings import RunConfig
from pypolygames.training.recipe.stages import Source

log = logging.getLogger(__name__)

# The replay window is the newest third of all positions, and at least this many batches.
LEAST_WINDOW_BATCHES = 64
# Most of a table network's targets are its own searches' values, and old ones would hold it back.
TABLE_WINDOW = 12, 1 / 12
FIXED_BATCH_SIZE = 256  # the channel's, where it is not to be found by timing
# Workers hear of the throttle, and deliver, only now and then.
WORKERS_SLACK_FACTOR = 10
FIRST_GAMES = 256  # in play at the start, on all actors together
SWEEP_LEAVES = 4  # about as many as a search has under way


def make_backend(
    spec: ModelSpec,
    settings: InferenceSettings,
    resources: Resources,
    *,
    tuned: bool,
    cache_age: int = 0,
) -> EvaluatorBackend:
    return EvaluatorBackend(
        spec,
        resources.inference_devices,
        evaluator=settings.evaluator,
        fast=settings.precision != "float32",
        threads=resources.inference_threads,
        batch_size=None if tuned else FIXED_BATCH_SIZE,
        cache_age=cache_age,
    )


def actor_params(
    settings: SelfPlaySettings, resources: Resources, backend: EvaluatorBackend, league_share: float
) -> _core.AssemblerParams:
    """All that decides how games are played, for learners and workers alike."""
    params = _core.AssemblerParams()
    params.actors = resources.actors
    params.league_share = league_share
    params.self_play.teams = team_numbers(backend.spec.game) if league_share else []
    params.self_play.search.algorithm = _core.Algorithm[settings.search]
    params.self_play.search.exploration = settings.exploration
    params.self_play.search.most_candidates = settings.gumbel_candidates
    params.self_play.search.value_scale = settings.gumbel_scale
    leaves = resources.games or backend.leaves_per_thread(params.actors)
    params.self_play.leaves_per_actor = leaves
    params.self_play.first_games = max(1, min(FIRST_GAMES // params.actors, leaves // SWEEP_LEAVES))
    params.self_play.inner_nodes = settings.inner_nodes
    params.self_play.fast_moves = settings.fast_moves
    params.self_play.rewinds = settings.rewind
    params.self_play.varies_budget = settings.randomized_rollouts
    params.self_play.false_resignations = settings.false_resignations
    params.self_play.finishes_resigned = not backend.spec.family.has_tables
    params.self_play.random_plies = settings.random_plies
    params.self_play.sampled_plies = settings.sample_before_step_idx * (settings.search == "puct")
    params.actors = useful_threads(backend.spec.game, params.actors)
    return params


def make_assembler(
    config: RunConfig,
    resources: Resources,
    state: RunState,
    backend: EvaluatorBackend,
    *,
    restores: bool,
) -> _core.ChannelAssembler:
    """For the present stage, not yet started. It `restores` this rank's share of replay data."""
    source, ranks = config.recipe.stage.source, resources.ranks
    params = _learner_params(config.settings, resources, state, backend, source.league_share)
    if source is Source.RECORDED and config.recorded:
        return _holding(config.recorded, backend, params)
    if state.spec.game.hides_information:
        params.targets, params.replay.is_on_policy = params.targets | CRITIC_LABELS, True
    if not (restores and state.resumed):
        return _core.ChannelAssembler(backend.model, params)
    played = state.start.counters.num_add // ranks.size
    files, part, parts = config.folder.replay_files(), ranks.rank, ranks.size
    if files == [config.folder.replay(rank, ranks.size) for rank in range(ranks.size)]:
        files, part, parts = [files[ranks.rank]], 0, 1
    counts = {}
    for path in files:
        with _going_on_without(path):
            counts[path] = replay.count_positions(path, backend.spec)
    restored = -(-sum(counts.values()) // parts)
    params.added_before = max(0, played - restored)  # the checkpoint has counted those too
    params.replay.least_window = max(params.replay.least_window, restored)
    assembler = _core.ChannelAssembler(backend.model, params)
    # In turn, so that the oldest games of every file come first.
    for chunks in itertools.zip_longest(*map(_whole_chunks, counts), fillvalue=b""):
        with _going_on_without(config.folder.path):
            assembler.restore(b"".join(chunks), part, parts)
    return assembler


def _holding(
    games: RecordedGames, backend: EvaluatorBackend, params: _core.AssemblerParams
) -> _core.ChannelAssembler:
    """With no actors, and no throttle."""
    params.actors, params.lockstep, params.warmup, params.sample_ratio = 0, False, 1, 0
    params.replay.least_window = params.replay.capacity = games.positions
    assembler = _core.ChannelAssembler(backend.model, params)
    for record in games.records:
        assembler.restore(record)
    games.records.clear()  # the buffer has them now
    assembler.pause(True)  # which holds the workers too
    return assembler


def _whole_chunks(path: Path) -> Iterator[bytes]:
    with _going_on_without(path):
        yield from replay.read_chunks(path)


@contextlib.contextmanager
def _going_on_without(path: Path) -> Iterator[None]:
    """What cannot be read is left out of the buffer. The run then sets its file aside."""
    try:
        yield
    except UserError:
        raise
    except (replay.DamagedReplayError, OSError, ValueError) as error:
        log.warning("not all the replay data of %s can be used: %s", path, error)


def _learner_params(
    settings: TrainSettings,
    resources: Resources,
    state: RunState,
    backend: EvaluatorBackend,
    league_share: float,
) -> _core.AssemblerParams:
    params = actor_params(settings, resources, backend, league_share)
    params.actors = 0 if resources.local_workers else params.actors
    params.lockstep = settings.deterministic
    params.targets = state.spec.labels()
    # No rank may play another's games, nor a resumed run its first ones over again.
    stream = state.start.counters.num_add + (resources.ranks.rank << 20)
    params.seed = settings.seed + (stream << 32) % 2**64

    params.warmup = settings.replay_warmup
    params.replay.capacity = settings.replay_capacity
    batches = LEAST_WINDOW_BATCHES
    if state.spec.family.has_tables:
        batches, params.replay.window_share = TABLE_WINDOW
    params.replay.least_window = max(batches * settings.batchsize, params.warmup)
    params.replay.value_lambda = settings.value_lambda

    # The throttle.
    params.sample_ratio = settings.sample_ratio
    params.slack = max(
        settings.sync_period
        * settings.batchsize
        * (WORKERS_SLACK_FACTOR if settings.listen else 1),
        settings.sample_ratio
        * max(backend.spec.game.max_plies, params.actors * params.self_play.leaves_per_actor),
    )
    return params
