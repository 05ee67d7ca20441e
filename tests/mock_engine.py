"""An engine for tests: `mock_engine.py uci`, or `mock_engine.py FAULT` for GTP at Hex3pie."""

import sys
import time
from pathlib import Path

GREETING = """id name mock
option name Move Order type combo default first var first var last
option name UCI_Variant type combo default chess var amazons var breakthrough var flipello
uciok"""


def uci():
    import pyffish  # slow to import

    options = {"UCI_Variant": "chess", "Move Order": "first"}
    for line in sys.stdin:
        command, *words = line.split()
        if command == "setoption":
            options[" ".join(words[1:-2])] = words[-1]
        elif command == "position":
            variant = options["UCI_Variant"]
            legal = pyffish.legal_moves(variant, pyffish.start_fen(variant), words[2:])
        elif command == "go":
            allowed = set(legal).intersection(line.partition("searchmoves")[2].split() or legal)
            move = (min if options["Move Order"] == "first" else max)(allowed)
            print(f"info depth 1\nbestmove {move} ponder 0000", flush=True)
        elif answer := {"uci": GREETING, "isready": "readyok"}.get(command):
            print(answer, flush=True)


def gtp(fault):
    """With `late-` before a fault, it shows only in the second move of a game as White."""
    for line in sys.stdin:
        note(line)
        command, *arguments = line.split()
        answer, refused = "", fault == "refuse" or (fault == "pieces" and "swap-sides" in arguments)
        if command == "clear_board":
            free = [column + row for column in "abc" for row in "123"]
            to_move = "black"
        elif command in ("play", "genmove") and not refused:
            assert arguments[0] == to_move
            now = fault.removeprefix("late-") if to_move == "white" and len(free) == 6 else fault
            move = arguments[1] if command == "play" else misbehave(now) or free[0]
            answer = move.upper() if command == "genmove" else ""
            if move == "swap-pieces":
                free = [cell for cell in free if cell != "a3"] + ["c1"]  # the test opens with c1
            elif move in free or (command == "play" and move != "swap-sides"):
                free.remove(move)
            if move != "swap-sides":
                to_move = "white" if to_move == "black" else "black"
        print(f"{'?' if refused else '='} {answer}\n", flush=True)


def scripted(answers):
    """It plays these moves, whatever the position, and then resigns."""
    for line in sys.stdin:
        note(line)
        is_asked = "genmove" in line.split()[0]
        print(f"= {(answers.pop(0) if answers else 'resign') if is_asked else ''}\n", flush=True)


def note(line):
    with Path("told").open("a") as file:
        file.write(line)


def misbehave(fault):
    if fault == "hang":
        time.sleep(1000)
    if fault == "die":
        sys.exit(1)
    while fault == "babble":
        print("x" * 1000, end="")
    return {"illegal": "z9", "resign": "resign"}.get(fault)


if __name__ == "__main__":
    if "," in sys.argv[1]:
        scripted(sys.argv[1].split(","))
    else:
        uci() if sys.argv[1] == "uci" else gtp(sys.argv[1])
