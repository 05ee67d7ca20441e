"""Twenty games against each outside engine, in every game that it shares, which none may forfeit.

The engines are Debian's, and KataGo is as for ladders.py. Debian's Fairy-Stockfish has neither
Amazons nor Othello: name a later one with --fairy_stockfish.
"""

import argparse

from benchmarks.common import print_header, print_row, run
from benchmarks.ladders import katago
from pypolygames.notation.uci_variants import UCI_VARIANTS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--fairy_stockfish", default="fairy-stockfish")
    fairy = f"uci:{parser.parse_args().fairy_stockfish}@500"
    matches = [
        ("GNU Go", "Go9", "gtp:gnugo --mode gtp --level 1 --chinese-rules --capture-all-dead"),
        ("KataGo", "Go9", katago("g170-b6c96", 1)),
        ("GRhino", "Othello8", "gtp:gtp-rhino -m 3 -e 3 -w 3 -b 0"),
        ("Stockfish", "Chess", "uci:stockfish@500"),
        *(("Fairy-Stockfish", game, fairy) for game in UCI_VARIANTS),
    ]
    print_header(["engine", "game", "games", "forfeits"])
    for title, game, engine in matches:
        own = f"pretrained:{game}@50" if game in ("Go9", "Othello8") else "mcts:100"
        players = ["--checkpoint", own, "--opponent", engine]
        (match,) = run("eval", "--game", game, *players, "--num_game_eval=20")
        games = match["wins"] + match["draws"] + match["losses"]
        print_row([title, game, games, match["forfeits"] or "none"])


if __name__ == "__main__":
    main()
