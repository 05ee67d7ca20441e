"""The C++ side. The contracts are in the headers of games/ and cpp/."""

import enum
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from pypolygames.rules.hosted import GameAdapter

class UserError(ValueError): ...

# Games

CHANCE: int
NOBODY: int
CONTRACT_VERSION: int

class Cell:
    name: str
    x: float
    y: float
    size: float
    owner: int
    piece: str
    symbol: str

class Line:
    x1: float
    y1: float
    x2: float
    y2: float
    owner: int

class Board:
    shape: Literal["square", "hexagon", "point"]
    cells: list[Cell]
    lines: list[Line]
    segments: list[Line]
    svg: str
    notes: list[str]
    points: list[float]
    white_first: bool
    checkered: bool

class Encoder:
    name: str
    version: int
    about: str
    cell_symmetries: list[list[int]]
    width: int
    height: int
    channels: int
    bit_planes: int
    feature_planes: int
    field_planes: int
    number_planes: int
    packed_bytes: int
    policy_planes: int
    extra_logits: int
    logits: int
    move_terms: int

class ExtraPlanes:
    def __init__(
        self,
        history: int,
        random: int,
        geometric: bool,
        ones: bool,
        turn: bool,
        turns: bool,
        border: bool,
    ) -> None: ...

class LegacyLayout:
    def __init__(
        self,
        name: str,
        width: int,
        height: int,
        places: Sequence[int],
        marks_cells: bool,
        second_first: bool,
        by_turn: bool,
        has_swap: bool,
        policy_planes: int,
        extra_logits: int,
        logits: Mapping[str, int],
    ) -> None: ...

def with_extra_planes(encoder: Encoder, extra: ExtraPlanes, players: int) -> Encoder: ...
def make_adapter(game: Game, layout: LegacyLayout) -> Encoder: ...

class Survey:
    decisions: float
    choices: float
    has_chance: bool
    spread: float

class Origin:
    def __init__(
        self, family: str, options: Mapping[str, str], file: str = "", digest: str = ""
    ) -> None: ...

class Game:
    hides_information: bool
    secret_channels: int
    name: str
    version: int
    family: str
    file: str
    digest: str
    in_python: bool
    costly_moves: bool
    options: dict[str, str]
    players: int
    teams: list[int]
    seats: list[str]
    easier: tuple[str, dict[str, str]]
    is_two_player_zero_sum: bool
    max_actions: int
    max_plies: int
    value_outputs: int
    encoders: list[Encoder]
    def survey(self, seconds: float) -> Survey: ...
    def find_breach(
        self, games: int, seed: int, poll: Callable[[], None] | None = None
    ) -> str | None: ...

class Family:
    name: str
    forms: str
    rules: str
    examples: list[str]
    contract: int
    def make(self, origin: Origin) -> Game: ...

class State:
    player: int
    hash: int
    is_cut_off: bool
    start: str
    returns: list[float]
    def __init__(self, game: Game, text: str = "") -> None: ...
    def copy(self) -> State: ...
    def legal_moves(self) -> list[str]: ...
    def probabilities(self) -> list[float]: ...
    def random_move(self, seed: int) -> str: ...
    def play(self, move: str) -> None: ...
    def moves(self) -> list[str]: ...
    def sealed_moves(self, seed: int) -> list[str]: ...
    def planes(self, encoder: Encoder | None = None) -> NDArray[np.float32]: ...
    def logits(self, encoder: Encoder | None = None) -> list[int]: ...
    def board(self) -> Board: ...
    def cells_of_moves(self) -> list[list[str]]: ...
    def last_cells(self) -> list[str]: ...
    def perft(self, depth: int) -> tuple[int, int]: ...

class CopyWay(enum.Enum):
    SHARE = 0
    LIST = 1
    DICT = 2
    SET = 3
    TUPLE = 4
    OBJECT = 5
    FROZEN_OBJECT = 6
    ARRAY = 7
    UNKNOWN = 8

class Copier:
    def __init__(self, way_to_copy: Callable[[type], CopyWay]) -> None: ...
    def __call__(self, thing: object) -> Any: ...

def families() -> list[Family]: ...
def collect_families(load_library: Callable[[], object]) -> list[Family]: ...

class CompiledPosition:
    mover: int
    choices: int
    store: list[int]
    numbers: list[float]

class CompiledRules:
    def __init__(self, code: int, constants: NDArray[np.uint64], assistant: object) -> None: ...
    def step(
        self, position: CompiledPosition | None, place: int
    ) -> CompiledPosition | tuple[str, int, int]: ...
    def options(self, position: CompiledPosition, translation: object) -> list[Any]: ...
    def planes(self, position: CompiledPosition, viewer: int, size: int) -> list[float]: ...
    def last_fault(self) -> tuple[str, int, int]: ...
    def standalone_game(self) -> Game: ...
    def game(self, adapter: GameAdapter, origin: Origin) -> Game: ...

def layout_of_set(set: set[Any] | frozenset[Any]) -> str: ...
def make_python_game(adapter: GameAdapter, origin: Origin) -> Game: ...
def go_survival(size: int, position: str, playouts: int) -> list[float]: ...
def load_game(name: str, options: Mapping[str, str] = ...) -> Game: ...

# Models

class Precision(enum.Enum):
    float32 = 0
    int8 = 1

class Model:
    version: int
    def update(self, weights: bytes) -> None: ...

class RolloutModel(Model):
    def __init__(self, game: Game, encoder: Encoder | None = None) -> None: ...

class CachedModel(Model):
    def __init__(self, inner: Model, bytes: int, max_age: int = 0) -> None: ...

class NativeModel(Model):
    kernels: str
    precision: Precision
    fell_back: bool
    drift: tuple[float, float]
    def __init__(
        self,
        game: Game,
        encoder: Encoder,
        precision: Precision,
        tolerance: float,
        kernels: str = "",
    ) -> None: ...

DRIFT_TOLERANCE: float
LANE_UNIT: int
LOGIT_UNIT: int

class TableModel(Model):
    kernels: str
    def __init__(self, game: Game, encoder: Encoder, kernels: str = "") -> None: ...

class Channel(Model):
    def __init__(self, game: Game, encoder: Encoder) -> None: ...
    def gather(self, slot: int, packed: NDArray[np.uint8], wait: bool) -> int: ...
    def answer(self, slot: int, rows: NDArray[np.float32], only_finite: bool = False) -> bool: ...
    def weights(self) -> dict[str, NDArray[np.float32]]: ...
    def close(self, reason: str) -> None: ...

def step_seconds(game: Game, encoder: Encoder, seconds: float) -> float: ...

class EvaluationLoop:
    def __init__(self, model: Model) -> None: ...
    def run_once(self) -> int: ...

def pack_weights(arrays: Mapping[str, NDArray[Any]]) -> bytes: ...
def supported_kernels() -> list[str]: ...
def rejected_kernels() -> list[str]: ...

class Passes:
    def __init__(
        self,
        batch: int,
        height: int,
        width: int,
        planes: int,
        channels: int,
        pooling: Sequence[bool],
        policy_features: int,
        extra_logits: int,
        is_dense: bool,
        values: int,
        auxiliary: Sequence[int],
        threads: int = 1,
        kernels: str = "",
    ) -> None: ...
    @property
    def output_shapes(self) -> list[list[int]]: ...
    @property
    def parameter_shapes(self) -> list[list[int]]: ...
    def forward(
        self,
        planes: NDArray[np.float32],
        parameters: Sequence[NDArray[np.float32]],
        norms: Sequence[tuple[NDArray[np.float32], NDArray[np.float32], float, float, bool]],
        outputs: Sequence[NDArray[np.float32]],
    ) -> None: ...
    def backward(
        self, outputs: Sequence[NDArray[np.float32]], parameters: Sequence[NDArray[np.float32]]
    ) -> None: ...

def cross_entropy(
    outputs: NDArray[np.float32],
    shares: NDArray[np.float32],
    weight: float,
    legal: NDArray[np.bool_] | None = None,
    terms: NDArray[np.int64] | None = None,
) -> float: ...
def squared_error(
    outputs: NDArray[np.float32], labels: NDArray[np.float32], weight: float
) -> float: ...
def binary_cross_entropy(
    outputs: NDArray[np.float32], labels: NDArray[np.float32], weight: float
) -> float: ...

class AdamW:
    def __init__(self, arrays: Sequence[Sequence[NDArray[np.float32]]]) -> None: ...
    def step(
        self, lr: float, betas: tuple[float, float], eps: float, weight_decay: float
    ) -> None: ...

class Muon:
    def __init__(
        self,
        rows: int,
        columns: int,
        coefficients: tuple[float, float, float],
        rounds: int,
        threads: int = 1,
        kernels: str = "",
    ) -> None: ...
    def step(
        self,
        weights: Sequence[NDArray[np.float32]],
        gradients: Sequence[NDArray[np.float32]],
        momenta: Sequence[NDArray[np.float32]],
        momentum: float,
        shrink: float,
        size: float,
    ) -> None: ...

class TableStep:
    def __init__(self, encoder: Encoder, weights: bytes, kernels: str = "") -> None: ...
    def run(
        self,
        packed: NDArray[np.uint8],
        logits: NDArray[np.int32],
        policy: NDArray[np.float32],
        ends: NDArray[np.int32],
        value: NDArray[np.float32],
        bound: NDArray[np.float32],
        parameters: Sequence[NDArray[np.float32]],
        gradients: Sequence[NDArray[np.float32]],
    ) -> tuple[float, float]: ...

def average_orbits(values: NDArray[np.float32], orbits: NDArray[np.int32]) -> None: ...

# Searches and matches

class Algorithm(enum.Enum):
    gumbel = 0
    puct = 1
    uct = 2

class Agent: ...

class SearchAgent(Agent):
    def __init__(
        self,
        model: Model,
        algorithm: Algorithm,
        simulations: int,
        seconds: float = 0.0,
        temperature: float = 0.0,
    ) -> None: ...

class Concession:
    def __init__(self, is_forfeit: bool, reason: str) -> None: ...

class ExternalAgent(Agent):
    def __init__(self, new_game: Callable[[], Callable[[State], str | Concession]]) -> None: ...

class ScheduledGame:
    opening: State
    seats: list[int]
    seed: int
    def __init__(self, opening: State, seats: Sequence[int], seed: int) -> None: ...

class Outcome:
    moves: list[str]
    returns: list[float]
    forfeit_seat: int | None
    remark: str
    def __init__(
        self, moves: list[str], returns: list[float], forfeit_seat: int | None, remark: str
    ) -> None: ...

class Match:
    def __init__(
        self,
        agents: Sequence[Agent],
        schedule: Sequence[ScheduledGame],
        threads: int,
        games_per_thread: int,
    ) -> None: ...
    def next(self, timeout: float) -> tuple[int, Outcome] | None: ...
    def close(self) -> None: ...

class Candidate:
    move: str
    line: list[str]
    visits: int
    policy: float
    prior: float
    value: float
    proven: bool
    proof_plies: int

class SearchResult:
    candidates: list[Candidate]
    ranked: list[Candidate]
    best: Candidate
    value: float
    draw: float
    returns: list[float]
    simulations: int
    depth: int
    def likeliest(self) -> SearchResult: ...
    def sampled(self, state: State, temperature: float, seed: int) -> SearchResult: ...

def position_json(state: State, seed: int) -> str: ...
def moves_json(state: State, seed: int) -> str: ...
def search_json(game: Game, result: SearchResult) -> str: ...

class Onlooker:
    def __init__(self, game: Game, seat: int) -> None: ...
    def names(self, state: State) -> list[str]: ...

class BestResponses:
    returns: list[float]
    best_returns: list[float]
    information_sets: int

def seat_position_json(state: State, onlooker: Onlooker, seed: int) -> str: ...
def board_seen_by(state: State, seat: int) -> Board: ...
def drawn_to_fit(state: State, seed: int) -> State | None: ...
def find_best_responses(
    model: Model, simulations: int, seconds: float, temperature: float, seeds: int, most_nodes: int
) -> BestResponses | None: ...

class ParallelSearch:
    def __init__(
        self, model: Model, threads: int, leaves_per_thread: int, bytes: int, seed: int
    ) -> None: ...
    def start(
        self, state: State, simulations: int, seconds: float, only: Sequence[str]
    ) -> None: ...
    def wait(self, timeout: float) -> bool: ...
    def stop(self) -> None: ...
    def result(self) -> SearchResult: ...

def analyze(
    agent: SearchAgent, positions: Sequence[State], seed: int, poll: Callable[[], None]
) -> list[SearchResult]: ...

# Self-play

class SearchParams:
    algorithm: Algorithm
    exploration: float
    most_candidates: int
    value_scale: float

class SelfPlayParams:
    search: SearchParams
    leaves_per_actor: int
    first_games: int
    random_plies: int
    sampled_plies: int
    inner_nodes: float
    rewinds: int
    varies_budget: bool
    false_resignations: float
    fast_moves: float
    finishes_resigned: bool
    teams: list[int]

class ReplayParams:
    least_window: int
    window_share: float
    capacity: int
    value_lambda: float
    is_on_policy: bool

class AssemblerParams:
    actors: int
    lockstep: bool
    simulations: int
    self_play: SelfPlayParams
    replay: ReplayParams
    warmup: int
    sample_ratio: float
    slack: float
    league_share: float
    targets: dict[str, int]
    seed: int
    added_before: int
    outbox: bool

class ResignationCounts:
    games: int
    resigned: int
    checked: int
    wrong: int

class SelfPlayStats:
    simulations: int
    queries: int
    cache_hits: int
    games: int
    plies: int
    draws: int
    cut_off: int
    positions: int
    returns: list[float]
    wins: list[int]
    resignation: ResignationCounts
    actors_held_seconds: float

class ReplaySnapshot:
    games: int
    positions: int
    def serialize(self, first: int, count: int) -> bytes: ...

class RecordCodec:
    def __init__(self, game: Game, encoder: Encoder) -> None: ...
    def encode(
        self, state: State, returns: Sequence[float], opening_plies: int
    ) -> tuple[bytes, int]: ...
    def index(self, records: bytes) -> list[list[int]]: ...
    def decode(
        self, record: bytes, step: int, value_lambda: float, most_moves: int = 0
    ) -> dict[str, NDArray[Any]]: ...

class ChannelAssembler:
    def __init__(self, model: Model, params: AssemblerParams) -> None: ...
    def restore(self, games: bytes, part: int = 0, parts: int = 1) -> None: ...
    def add_games(self, games: bytes) -> int: ...
    def take_games(self, most_bytes: int) -> tuple[bytes, int]: ...
    def is_warm(self) -> bool: ...
    def deliver_unfinished(self) -> None: ...
    def raise_failure(self) -> None: ...
    def is_holding(self) -> bool: ...
    def pause(self, paused: bool) -> None: ...
    def start(self) -> None: ...
    def close(self) -> None: ...
    def wait_for_batch(self, batchsize: int, timeout: float) -> bool: ...
    def sample(self, batchsize: int) -> dict[str, NDArray[Any]]: ...
    def sample_packed(self, batchsize: int) -> dict[str, NDArray[Any]]: ...
    def sample_fresh(self, batchsize: int) -> dict[str, NDArray[Any]]: ...
    def update_model(self, weights: bytes) -> None: ...
    def set_exploration(self, share: float) -> None: ...
    def set_simulations(self, simulations: int) -> None: ...
    def add_tournament_model(self, name: str, model: Model, elo: float = 0.0) -> None: ...
    def tournament_ratings(self) -> dict[str, float]: ...
    def buffer_num_add(self) -> int: ...
    def buffer_num_sample(self) -> int: ...
    def buffer_size(self) -> int: ...
    def buffer_bytes(self) -> int: ...
    def snapshot(self) -> ReplaySnapshot: ...
    def stats(self) -> SelfPlayStats: ...
