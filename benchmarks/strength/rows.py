"""What is trained, for how long, and the outside truth that scores it."""

import dataclasses
import functools
import json
from collections.abc import Callable
from pathlib import Path

from benchmarks import pons
from benchmarks.common import match_score, reference_path, run
from benchmarks.ladders import katago

RHINO = "gtp:gtp-rhino -m 8 -e 14 -w 14 -b 0"
STOCKFISH = "uci:stockfish@2000"
FAIRY = "uci:fairy-stockfish@100000"


@dataclasses.dataclass(frozen=True)
class Measure:
    title: str
    score: Callable[[Path], float]
    form: str = "{:.1%}"


@dataclasses.dataclass(frozen=True)
class Row:
    game: str
    seconds: float
    measures: tuple[Measure, ...]
    flags: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.game.lower()}-{self.seconds:g}"

    @property
    def seeds(self) -> list[int]:
        return [1, 2, 3] if self.seconds <= 180 else [1]


def pons_error(simulations: int, checkpoint: Path) -> float:
    """On the even lines, since the defaults were tuned on the odd ones."""
    solved = pons.read_solved("even")
    return pons.pons_error(
        solved, pons.best_moves(checkpoint, solved, "--num_rollouts", simulations)
    )


def hex_openings_judged(checkpoint: Path) -> float:
    truth = json.loads(reference_path("hex-openings.json").read_text())["winning_first_moves"]["6"]
    moves = [f"{column}{row}" for column in "abcdef" for row in range(1, 7)]
    flags = ["--checkpoint", checkpoint, "--positions=-", "--num_rollouts=800"]
    replies = run("analyze", *flags, stdin="\n".join(moves))
    return sum((r["value"] < 0) == (move in truth) for move, r in zip(moves, replies, strict=True))


def katago_score(checkpoint: Path) -> float:
    return match_score(400, katago("g170-b6c96", 16), 100, checkpoint)


def against_shipped(game: str) -> Measure:
    return against(100, "the shipped network at as many", f"pretrained:{game}@100", 200)


def against(budget: int | str, name: str, opponent: str, games: int) -> Measure:
    unit = " simulations" * isinstance(budget, int)
    return Measure(
        f"score at {budget}{unit} against {name}, {games} games",
        functools.partial(match_score, budget, opponent, games),
        "{:.0%}",
    )


SEARCHED = Measure("Pons error, 600 simulations", functools.partial(pons_error, 600), "{:.2%}")
RAW = Measure("Pons error, raw policy", functools.partial(pons_error, 0), "{:.2%}")
_OPENINGS = Measure("first moves judged rightly, of 36", hex_openings_judged, "{:.3g}")
_KATAGO = Measure(
    "score at 400 simulations against KataGo's b6c96 at 16 visits, 100 games",
    katago_score,
    "{:.0%}",
)
_FAIRY = against(400, "Fairy-Stockfish at 100,000 nodes", FAIRY, 100)
_BY_MCTS = ("--method=mcts",)

ROWS = [
    Row("Connect4", 25, (SEARCHED, RAW)),
    Row("Connect4", 60, (SEARCHED, RAW)),
    Row("Connect4", 600, (SEARCHED, RAW)),
    Row("Hex6", 180, (_OPENINGS,)),
    Row("Hex9", 1280, (against_shipped("Hex9"),)),
    Row("Breakthrough", 300, (against_shipped("Breakthrough"),)),
    Row("Minishogi", 600, (_FAIRY,), flags=_BY_MCTS),
    Row("Chess", 600, (against("0.03s", "Stockfish at 2,000 nodes", STOCKFISH, 200),)),
    Row("Othello8", 1200, (against(400, "GRhino at depth 8", RHINO, 100),), flags=_BY_MCTS),
    Row("Go9", 3600, (_KATAGO, against_shipped("Go9"))),
]
