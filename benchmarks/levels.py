"""Each level of a network against the one below, and level 1 against `random` and a beginner."""

import argparse
import random
from pathlib import Path

import pypolygames
from benchmarks.common import print_header, print_row, run

LEVELS = range(1, 11)


def beginner(state: pypolygames.State) -> str:
    """Takes a win, stops a win in one, and otherwise moves at random."""

    def after(position: pypolygames.State, move: str) -> pypolygames.State:
        (position := position.copy()).play(move)
        return position

    def merit(move: str) -> int:
        if (own := after(state, move)).is_over:
            return 1
        return -any(any(after(own, reply).returns) for reply in own.legal_moves())

    moves = state.legal_moves()
    return max(random.sample(moves, len(moves)), key=merit)


def score(player: str, opponent: str, games: int, *flags: object) -> str:
    players = ["--checkpoint", player, "--opponent", opponent]
    (match,) = run("eval", *players, "--num_game_eval", games, *flags)
    return f"{(match['wins'] + match['draws'] / 2) / games:.0%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    usual = [f"pretrained:{game}" for game in ("Connect4", "Othello8", "Hex9")]
    parser.add_argument("checkpoints", nargs="*", default=usual)
    parser.add_argument("--num_game_eval", type=int, default=200)
    options = parser.parse_args()
    games = options.num_game_eval
    columns = ["1 against random", *(f"{level} against {level - 1}" for level in LEVELS[1:])]
    print_header(["network", *columns, "distinct of 20 at level 5"])
    for name in options.checkpoints:
        ladder = ["random", *(f"{name}@level{level}" for level in LEVELS)]
        scores = [score(ladder[level], ladder[level - 1], games) for level in LEVELS]
        players = ["--checkpoint", ladder[5], "--opponent", ladder[5]]
        (match,) = run("eval", *players, "--num_game_eval=20", "--opening_plies=0")
        print_row([name, *scores, match["distinct_games"]])
    own = f"py:{Path(__file__)}:beginner"
    result = score(own, "pretrained:Connect4@level1", 4 * games, "--opening_plies=0")
    print(f"\nThe beginner scores {result} against level 1 at Connect4.")


if __name__ == "__main__":
    main()
