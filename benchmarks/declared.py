"""Plays each example that declares its state against its twin with planes made by hand.

python -m benchmarks.declared
"""

import argparse
import itertools
import random
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pypolygames
from benchmarks.common import ROOT, print_header, print_row, run

GAMES = "connect_four", "yavalath", "kalah"
FOLDERS = ROOT / "examples", ROOT / "examples/by_hand"  # both list their legal moves alike
SIMULATIONS = 16
OPENING_PLIES = 4


def score(agents: list[pypolygames.Agent], pairs: int) -> float:
    """The first one's. Each game is played in both sets of rules at once."""
    games = [
        (seat, [own.game.new_state() for own in agents], random.Random(opening))
        for opening, seat in itertools.product(range(pairs), (0, 1))
    ]

    def play(states: list[pypolygames.State], side: int, move: str) -> None:
        moves = [own.legal_moves() for own in states]
        index = moves[side].index(move)
        for state, legal in zip(states, moves, strict=True):
            state.play(move if {*legal} == {*moves[side]} else legal[index])

    for _, states, rng in games:
        for _ in range(OPENING_PLIES):
            play(states, 0, rng.choice(states[0].legal_moves()))
    while not all(states[0].is_over for _, states, _ in games):
        for side, agent in enumerate(agents):
            due = [own for seat, own, _ in games if own[0].player == seat ^ side]
            found = agent.analyze([states[side] for states in due], SIMULATIONS)
            for states, analysis in zip(due, found, strict=True):
                play(states, side, analysis.move)
    return statistics.fmean((1 + states[0].returns[seat]) / 2 for seat, states, _ in games)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("games", nargs="*", default=GAMES)
    parser.add_argument("--num_epoch", type=int, default=4)
    parser.add_argument("--pairs", type=int, default=200, help="of games, for each seed")
    flags = parser.parse_args()
    print_header(["game", "seed 1", "seed 2", "seed 3"])

    def trained(file: Path, seed: int, root: str) -> str:
        folder = f"{root}/{file.parent.name}"
        budget = "--num_epoch", flags.num_epoch, "--num_rollouts", SIMULATIONS
        run(
            "train",
            "--game",
            file,
            "--checkpoint_dir",
            folder,
            "--deterministic",
            "--seed",
            seed,
            *budget,
        )
        return folder

    for game in flags.games:
        files, scores = [folder / f"{game}.py" for folder in FOLDERS], []
        for seed in 1, 2, 3:
            with tempfile.TemporaryDirectory() as root, ThreadPoolExecutor() as pool:
                runs = [pool.submit(trained, file, seed, root) for file in files]
                agents = [
                    pypolygames.load_agent(own.result(), game=file)
                    for own, file in zip(runs, files, strict=True)
                ]
                scores.append(f"{score(agents, flags.pairs):.1%}")
        print_row([game, *scores])


if __name__ == "__main__":
    main()
