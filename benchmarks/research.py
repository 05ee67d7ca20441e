"""What a list of positions gains in `analyze`, and how well a network imitates recorded games."""

import argparse
import json
import random
import statistics
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import pypolygames
from benchmarks.common import print_header, print_row, run

TRAINING_GAMES, HELD_OUT_GAMES = 5000, 500


def analysis(simulations: int, rounds: int = 3) -> None:
    agent, rng, states = pypolygames.load_agent("pretrained:Connect4"), random.Random(1), []
    while len(states) < 1000:
        state = agent.game.new_state()
        for _ in range(rng.randrange(4, 20)):
            if not state.is_over:
                state.play(rng.choice(state.legal_moves()))
        states += [state] * (not state.is_over)
    ratios, same = [], True
    for _ in range(rounds):  # each side has a new agent, and so an empty cache
        single, listed = (pypolygames.load_agent("pretrained:Connect4") for _ in range(2))
        start = time.perf_counter()
        one_by_one = [single.analyze(state, simulations) for state in states]
        middle = time.perf_counter()
        same = listed.analyze(states, simulations) == one_by_one and same
        ratios.append((middle - start) / (time.perf_counter() - middle))
    title = f"1,000 Connect4 positions at {simulations} simulations, as a list"
    print_row([title, f"{statistics.median(ratios):.2f}x; the same answers: {same}"])


def imitation(simulations: int, seconds: float) -> None:
    player = f"pretrained:Othello8@{simulations}"
    games = ["--num_game_eval", 3 * (TRAINING_GAMES + HELD_OUT_GAMES), "--out=match"]
    run("eval", "--checkpoint", player, "--opponent", player, *games)
    lines = Path("match/games.jsonl").read_text().splitlines()
    distinct = list({tuple(json.loads(line)["moves"]): line for line in lines}.values())
    random.Random(1).shuffle(distinct)
    Path("games.jsonl").write_text("\n".join(distinct[HELD_OUT_GAMES:][:TRAINING_GAMES]))
    flags = ["--init_games=games.jsonl", "--no_self_play", "--max_time", seconds]
    run("train", "--game=Othello8", *flags)

    agent, states, moves = pypolygames.load_agent("runs/othello8"), [], []
    for record in map(json.loads, distinct[:HELD_OUT_GAMES]):
        state = agent.game.new_state()
        for ply, move in enumerate(record["moves"]):
            if ply >= record["opening_plies"]:
                states.append(state.copy())
                moves.append(move)
            state.play(move)
    guesses = (analysis.move for analysis in agent.analyze(states, 0))
    right = statistics.fmean(guess == move for guess, move in zip(guesses, moves, strict=True))
    chance = statistics.fmean(1 / len(state.legal_moves()) for state in states)
    trained = min(len(distinct) - HELD_OUT_GAMES, TRAINING_GAMES)
    title = f"moves of {HELD_OUT_GAMES} games predicted, after {seconds:g} s on {trained:,} others"
    print_row([title, f"{right:.1%}, against {chance:.1%} by chance"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--num_rollouts", type=int, default=100, help="in the analysis")
    parser.add_argument("--game_rollouts", type=int, default=0, help="in the recorded games")
    parser.add_argument("--max_time", type=float, default=40)
    options = parser.parse_args()
    print_header(["measure", "result"])
    analysis(options.num_rollouts)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        imitation(options.game_rollouts, options.max_time)


if __name__ == "__main__":
    main()
