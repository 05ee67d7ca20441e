"""Plays a network for examples/backgammon.py against Debian's GNU Backgammon, with no cube.

python -m benchmarks.backgammon runs/backgammon [--plies 2]

Each game is a match to one point, so that neither side plays for a gammon. GNU Backgammon also
rates our turns, by the chance of winning that each gives away: that has far less noise than wins.
"""

import argparse
import json
import math
import random
import shutil
import subprocess
import tempfile
from pathlib import Path

import pypolygames
from benchmarks.common import ROOT
from pypolygames import _core
from pypolygames.checkpoint.folder import load_for_game
from pypolygames.params.common import GameSettings, InferenceSettings

RULES = ROOT / "examples/backgammon.py"
# It runs in GNU Backgammon's own Python. A board lists the other's points, and then the mover's.
SERVER = """
import json, sys
for setting in "set player both human", "set display off", "set sound enable off", "new game":
    gnubg.command(setting)
cube = gnubg.cubeinfo(1, -1, 0, 1, (0, 0), 0, 0)
for line in sys.stdin:
    board, dice, plies = json.loads(line)
    context = gnubg.evalcontext(0, plies, 1, 1, 0.0)
    if dice:
        gnubg.command("set dice %d %d" % tuple(dice))
        answer = gnubg.findbestmove(board, cube, context)
    else:
        answer = gnubg.evaluate(board, cube, context)[0]
    print("\\n=" + json.dumps(answer), flush=True)
"""


class Engine:
    def __init__(self, script: Path) -> None:
        script.write_text(SERVER)
        program = shutil.which("gnubg") or "/usr/games/gnubg"
        command = [program, "--tty", "--quiet", "--no-rc", "--python", str(script)]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)

    def ask(self, state: pypolygames.State, seat: int, dice: list[int], plies: int):
        drawn = state._core.board()
        board = [checkers(drawn, 1 - seat), checkers(drawn, seat)]
        print(json.dumps([board, dice, plies]), file=self.process.stdin, flush=True)
        return json.loads(next(line for line in self.process.stdout if line[0] == "=")[1:])

    def moves(self, state: pypolygames.State, roll: str, plies: int) -> list[str]:
        """Its whole turn, in our names."""
        dice = [int(own) for own in roll.split("-")]
        points = self.ask(state, state.player, dice, plies)
        steps = [(a, b) for a, b in zip(points[::2], points[1::2], strict=True) if a > 0]
        found = as_turn(state, state.player, steps)
        if found is None:
            raise SystemExit(f"cannot play {steps} after {' '.join(state.moves)}")
        return found

    def chance_of(self, state: pypolygames.State, seat: int) -> float:
        """Once that seat's turn is over."""
        return (
            float(state.returns[seat] > 0)
            if state.is_over
            else 1 - self.ask(state, 1 - seat, [], 0)
        )


def checkers(drawn: _core.Board, seat: int) -> list[int]:
    """By how far each point is from home; the bar is last."""
    counts = [int(own.piece or 1) * (own.owner == seat) for own in drawn.cells]
    return [*counts[:: 1 if seat else -1], 15 - sum(counts) - int(drawn.points[seat])]


def as_turn(state: pypolygames.State, seat: int, steps: list[tuple[int, int]]) -> list[str] | None:
    if state.player != seat:
        return None if steps else []
    if not steps:
        return ["pass"] if state.legal_moves() == ["pass"] else None
    for place, step in enumerate(steps):
        cells = [f"p{own if seat else 25 - own}" for own in step if 0 < own < 25]
        for move in state.legal_moves():
            if move.split("-")[:-1] == cells:
                (after := state.copy()).play(move)
                if (rest := as_turn(after, seat, steps[:place] + steps[place + 1 :])) is not None:
                    return [move, *rest]
    return None


def played(state: pypolygames.State, moves: list[str]) -> pypolygames.State:
    state = state.copy()
    for move in moves:
        state.play(move)
    return state


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checkpoint")
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--rated_games", type=int, default=100)
    parser.add_argument("--simulations", type=int, default=400)
    parser.add_argument("--plies", type=int, default=0, help="of GNU Backgammon's search")
    flags, rng, lost = parser.parse_args(), random.Random(0), list[float]()
    game = pypolygames.load_game(RULES)
    if game._core.in_python:
        raise SystemExit("the rules have not compiled")
    checkpoint = load_for_game(flags.checkpoint, GameSettings(game=str(RULES)))
    agent = pypolygames.Agent(checkpoint, InferenceSettings(precision="fast"))  # as in matches
    states, rated = (
        [game.new_state() for _ in range(flags.games)],
        min(flags.rated_games, flags.games),
    )
    with tempfile.TemporaryDirectory() as folder:
        engine = Engine(Path(folder, "server.py"))
        while live := [i for i, state in enumerate(states) if not state.is_over]:
            rolls = {i: states[i]._core.random_move(rng.getrandbits(32)) for i in live}
            for i, roll in rolls.items():
                states[i].play(roll)
            ours = [i for i in live if states[i].player == i % 2]
            for i in sorted({*live} - {*ours}):
                states[i] = played(states[i], engine.moves(states[i], rolls[i], flags.plies))
            turns = {i: engine.moves(states[i], rolls[i], 0) for i in ours if i < rated}
            best = {i: engine.chance_of(played(states[i], own), i % 2) for i, own in turns.items()}
            moving = ours
            while moving := [i for i in moving if states[i].player == i % 2]:
                found = agent.analyze([states[i] for i in moving], flags.simulations)
                for i, analysis in zip(moving, found, strict=True):
                    states[i].play(analysis.move)
            open_games = [i for i in best if 0.2 < best[i] < 0.8]
            lost += [best[i] - engine.chance_of(states[i], i % 2) for i in open_games]
        engine.process.communicate()
    share = sum(state.returns[i % 2] > 0 for i, state in enumerate(states)) / flags.games
    margin = 1.96 * math.sqrt(share * (1 - share) / flags.games)
    print(f"won {share:.1%} of {flags.games} games, give or take {margin:.1%}")
    print(f"a turn gave away {sum(lost) / len(lost):.2%}, in {len(lost)} with the game still open")


if __name__ == "__main__":
    main()
