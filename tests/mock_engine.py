"""An engine for tests: `mock_engine.py uci`, or `mock_engine.py FAULT` for GTP at Hex3pie."""

import sys
import time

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
    for command, *arguments in map(str.split, sys.stdin):
        answer = ""
        if command == "clear_board":
            free = [column + row for column in "abc" for row in "123"]
            to_move = "black"
        elif command in ("play", "genmove"):
            assert arguments[0] == to_move
            move = arguments[1] if command == "play" else misbehave(fault) or free[0]
            answer = move.upper() if command == "genmove" else ""
            if move in free:
                free.remove(move)
                to_move = "white" if to_move == "black" else "black"
        print(f"{'?' if fault == 'refuse' else '='} {answer}\n", flush=True)


def misbehave(fault):
    if fault == "hang":
        time.sleep(1000)
    if fault == "die":
        sys.exit(1)
    while fault == "babble":
        print("x" * 1000, end="")
    return {"illegal": "z9", "resign": "resign"}.get(fault)


if __name__ == "__main__":
    uci() if sys.argv[1] == "uci" else gtp(sys.argv[1])
