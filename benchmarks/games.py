"""Trains every family of games briefly, and scores it against pure MCTS and its earlier self.

python -m benchmarks.games                    # all of them, in about an hour
python -m benchmarks.games Hex7 --max_time 600
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.common import checkpoint_at, print_header, print_row, read_metrics, run
from pypolygames import load_game

# The smallest usual board of each family.
GAMES = """
    Amazons BlockGo Breakthrough_6_6 Chess ChineseCheckers Connect4 Connect6 DiceShogi Einstein Go9
    GomokuSwap2 Havannah4 Hex7 KyotoShogi Mastermind_4_6_6 Minesweeper_9_9_10 Minishogi NoGo9
    Othello6 OuterOpenGomoku Surakarta TicTacToe WeakSchur_3_23 YINSH
""".split()  # noqa: SIM905
SIMULATIONS = 32


def evaluate(player: object, games: int, *flags: object) -> dict[str, Any]:
    search = ["--num_rollouts_eval", SIMULATIONS, "--search_eval", "gumbel"]
    return run("eval", "--checkpoint", player, "--num_game_eval", games, *search, *flags)[0]


def scores(game: str, folder: Path, games: int, options: list[str]) -> list[str]:
    rivals = [f"mcts:{SIMULATIONS}", checkpoint_at(folder, 0.5)[0]]
    if load_game(game).players == 1:
        own, *others = (
            evaluate(player, 5 * games, "--game", game, *options) for player in [folder, *rivals]
        )
        return [
            f"{own['mean_return']:+.2f} against {other['mean_return']:+.2f}" for other in others
        ]
    matches = (evaluate(folder, games, "--opponent", rival) for rival in rivals)
    return ["{score:.0%} (+{wins} ={draws} -{losses})".format(**match) for match in matches]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("games", nargs="*", default=GAMES)
    parser.add_argument("--game_options", nargs="+", default=[])
    parser.add_argument("--max_time", type=float, default=120)
    parser.add_argument("--num_game_eval", type=int, default=60)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the runs")
    arguments = parser.parse_args()
    options = ["--game_options", *arguments.game_options] if arguments.game_options else []

    print_header(
        ["game", "positions", "memory", "against pure MCTS", "against itself at half time"]
    )
    with tempfile.TemporaryDirectory() as scratch:
        for game in arguments.games:
            folder = (arguments.keep or Path(scratch)) / game
            limit = ["--max_time", arguments.max_time]
            run(
                "train",
                "--game",
                game,
                "--method=mcts",
                *options,
                "--checkpoint_dir",
                folder,
                *limit,
            )
            last = (read_metrics(folder) or [{"num_add": 0, "memory_mb": 0}])[-1]
            sizes = [f"{last['num_add']:,}", f"{last['memory_mb']:.0f} MB"]
            print_row([game, *sizes, *scores(game, folder, arguments.num_game_eval, options)])


if __name__ == "__main__":
    main()
