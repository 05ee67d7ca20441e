"""Alpha-beta against outside engines, and against MCTS at equal training and thinking time.

    python -m benchmarks.alphabeta engines Chess Minishogi
    python -m benchmarks.alphabeta methods KyotoShogi examples/draughts.py

Runs that are already in --out are not trained again.
"""

import argparse
import itertools
from pathlib import Path

from benchmarks.common import elo_of, print_header, print_row, run
from pypolygames import load_game
from pypolygames.evaluation.openings import random_openings

EVEN, TRIES = 0.5, 8  # the most value of an even opening, and the candidates for each
ENGINES = {
    "Chess": ("0.03s", "uci:stockfish@2000"),
    "Minishogi": ("0.05s", "uci:fairy-stockfish@0.05s"),
}


def trained(game: str, method: str, options: argparse.Namespace) -> Path:
    folder = options.out / f"{Path(game).stem.lower()}-{method}-{options.max_time:g}"
    if not folder.exists():
        flags = ["--game", game, "--method", method, "--max_time", options.max_time]
        run("train", *flags, "--checkpoint_dir", folder)
    return Path(folder)


def even_openings(game: str, judge: Path, count: int) -> Path:
    """A file of those among `eval`'s random ones that a search does not find nearly won."""
    states = itertools.islice(random_openings(load_game(game)._core, 0), TRIES * count)
    lines = [" ".join(state.moves()) for state in states]
    flags = ["--game", game, "--checkpoint", judge, "--num_rollouts", 400, "--positions", "-"]
    found = run("analyze", *flags, stdin="\n".join(lines))
    even = [line for line, own in zip(lines, found, strict=True) if abs(own["value"]) < EVEN]
    (path := judge / "even_openings.txt").write_text("\n".join(even[:count]))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("against", choices=["engines", "methods"])
    parser.add_argument("games", nargs="+")
    parser.add_argument("--max_time", type=float, default=600)
    parser.add_argument("--move_time", default="0.01s", help="of both methods")
    parser.add_argument("--num_game_eval", type=int, default=200)
    parser.add_argument("--out", type=Path, default=Path("runs/alphabeta"))
    parser.add_argument("--opening_plies", type=int, help="by default, as `eval` chooses")
    parser.add_argument("--even", action="store_true", help="leave out openings that are won")
    options = parser.parse_args()
    openings = [] if options.opening_plies is None else ["--opening_plies", options.opening_plies]
    print_header(["game", "opponent", "wins, draws and losses", "score", "Elo", "forfeits"])
    for game in options.games:
        own, budget = trained(game, "alphabeta", options), options.move_time
        if options.against == "engines":
            budget, opponent = ENGINES[game]
        else:
            opponent = f"{trained(game, 'mcts', options)}@{budget}"
        if options.even:
            openings = ["--openings", even_openings(game, own, options.num_game_eval // 2)]
        players = ["--game", game, "--checkpoint", f"{own}@{budget}", "--opponent", opponent]
        (match,) = run("eval", *players, *openings, "--num_game_eval", options.num_game_eval)
        results = "+{wins} ={draws} -{losses}".format(**match)
        score = (match["wins"] + match["draws"] / 2) / match["games"]
        print_row([game, opponent, results, f"{score:.1%}", elo_of(match), len(match["forfeits"])])


if __name__ == "__main__":
    main()
