"""What a leaf costs the host in self-play, when the device answers at once.

A stand-in serves the channel with fixed random rows, so all the processor's time is the host's:
the rules, the search, the planes, the cache, and the copies to and from the channel.
"""

import argparse
import threading
import time

import numpy as np

from benchmarks.common import print_header, print_row
from pypolygames import _core
from pypolygames.inference.backend import CACHE_BYTES
from pypolygames.training import speed

GAMES, SIMULATIONS = 64, 32


def microseconds_a_leaf(game: _core.Game, games_to_finish: int) -> float:
    encoder = game.encoders[0]
    channel = _core.Channel(game, encoder)
    packed = np.zeros((GAMES, encoder.packed_bytes), np.uint8)
    shape = GAMES, encoder.logits + game.value_outputs
    rows = np.random.default_rng(0).normal(size=shape).astype(np.float32)

    def answer_at_once() -> None:
        while channel.gather(0, packed, wait=True):
            channel.answer(0, rows)

    params = speed.self_play_params(game)
    params.actors, params.simulations, params.self_play.leaves_per_actor = 1, SIMULATIONS, GAMES
    assembler = _core.ChannelAssembler(_core.CachedModel(channel, CACHE_BYTES), params)
    assembler.update_model(_core.pack_weights({}))
    threading.Thread(target=answer_at_once).start()
    began = time.process_time()
    assembler.start()
    while assembler.stats().games < games_to_finish:
        time.sleep(0.1)
    assembler.close()
    channel.close("done")
    return 1e6 * (time.process_time() - began) / assembler.stats().queries


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("games", nargs="*", default=["Go19", "Hex13", "Chess", "Connect4"])
    print_header(["game", "microseconds a leaf"])
    for game in map(_core.load_game, parser.parse_args().games):
        print_row([game.name, f"{microseconds_a_leaf(game, GAMES):.1f}"])


if __name__ == "__main__":
    main()
