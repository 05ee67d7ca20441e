"""Spoils each argument of each call into the extension in turn, and prints those that crash it.

It takes a file with the weights of a Hex4 network. Every trial has a forked process of its own.
"""

import contextlib
import math
import os
import resource
import signal
import sys
import types
from pathlib import Path

import numpy as np

from pypolygames import _core

PATIENCE_SECONDS = 0.25  # a call that is asked for much work may take long; that is no crash
ADDRESS_SPACE = 4 << 30

WEIGHTS = Path(sys.argv[1]).read_bytes()
HEX, OTHERS = _core.load_game("Hex4"), [_core.load_game(n) for n in ("Hex5", "Einstein", "Chess")]
PUCT, INT8 = _core.Algorithm.puct, _core.Precision.int8


def native(call=lambda function, *arguments: function(*arguments)):
    model = call(_core.NativeModel, HEX, HEX.encoders[0], INT8, 0.05, "")
    call(model.update, WEIGHTS)
    return model


def finished(game):
    state = _core.State(game)
    while state.player != _core.NOBODY:
        state.play(state.random_move(1))
    return state


def spoilt(value):
    """What may stand in for a good argument."""
    stand_ins = {
        bool: lambda: [not value],
        int: lambda: [-(2**31), -1, 0, 1, 10**5, 2**31 - 1, 2**63, 2**64 - 1],
        float: lambda: [math.nan, math.inf, -math.inf, -1.0, 0.0, 1e300],
        str: lambda: ["", "\0", "é", "9" * 100_000, b"\xff"],
        bytes: lambda: [b"", value[:-1], value[: len(value) // 2], value * 2],
        list: lambda: [[], value * 3, *([bad, *value[1:]] for bad in spoilt(value[0]))],
        dict: lambda: [{}, *(value | {key: bad} for key in value for bad in spoilt(value[key]))],
        np.ndarray: lambda: [value[:0], value[:1], value[::2], value.astype(object)],
        types.FunctionType: lambda: [lambda: 1 / 0],
        _core.Game: lambda: OTHERS,
        _core.Encoder: lambda: [game.encoders[0] for game in OTHERS],
        _core.State: lambda: [*map(_core.State, OTHERS), finished(HEX)],
        _core.Algorithm: lambda: [*_core.Algorithm, 9],
        _core.Precision: lambda: [_core.Precision.float32, 9],
        _core.SearchAgent: lambda: [_core.SearchAgent(_core.RolloutModel(OTHERS[0]), PUCT, 1)],
        _core.Model: lambda: [
            *map(_core.RolloutModel, [HEX, *OTHERS]),
            *(_core.NativeModel(game, game.encoders[0], INT8, 1) for game in [HEX, *OTHERS]),
            _core.Channel(HEX, HEX.encoders[0]),
        ],
    }
    kinds = (make for kind, make in stand_ins.items() if isinstance(value, kind))
    return [None, *next(kinds, list)()]


def states(call):
    game = call(_core.load_game, "Go5", {"komi": "0.5"})
    call(game.survey, 2), call(game.find_breach, 1, 0)
    state = call(_core.State, game, "")
    call(state.play, call(state.random_move, 1))
    call(state.planes, game.encoders[0]), call(state.logits, game.encoders[0])
    call(state.perft, 1), state.board(), state.probabilities(), state.moves()
    call(_core.families()[0].make, call(_core.Origin, "own", {}, "own.cc", "digest"))
    call(_core.collect_families, lambda: None)


def encoders(call):
    extra = call(_core.ExtraPlanes, 1, 1, True, True, True, True, True)
    _core.State(HEX).planes(call(_core.with_extra_planes, HEX.encoders[0], extra, 2))
    moves = {move: logit for logit, move in enumerate(_core.State(HEX).legal_moves())}
    flags = [False] * 4
    layout = call(_core.LegacyLayout, "old", 4, 4, list(range(16)), *flags, 1, 0, moves)
    adapter, state = call(_core.make_adapter, HEX, layout), _core.State(HEX)
    state.play("b2"), state.planes(adapter), state.logits(adapter)


def searches(call):
    model = call(_core.CachedModel, native(call), 1 << 16)
    call(_core.EvaluationLoop, model).run_once()
    player = call(_core.SearchAgent, model, PUCT, 8, 0.0)
    call(_core.analyze, player, [_core.State(HEX)], 0, lambda: None)
    engine = call(_core.ExternalAgent, lambda: lambda state: state.legal_moves()[0])
    game = call(_core.ScheduledGame, _core.State(HEX), [0, 1], 0)
    call(call(_core.Match, [player, engine], [game], 1, 1).next, 1.0)


def parallel_search(call):
    search = call(_core.ParallelSearch, native(), 1, 1, 1 << 20, 0)
    search.result()
    call(search.start, _core.State(HEX), 8, 0.0, ["a1"])
    call(search.wait, 1.0), search.result(), search.stop()
    call(_core.RolloutModel, HEX)


def channel(call):
    channel = call(_core.Channel, HEX, HEX.encoders[0])
    call(channel.update, WEIGHTS), channel.weights()
    player = _core.SearchAgent(channel, PUCT, 8)
    match = _core.Match([player], [_core.ScheduledGame(_core.State(HEX), [0, 0], 0)], 1, 1)
    try:
        call(channel.gather, 0, np.zeros(1000, np.uint8), True)
        call(channel.answer, 0, np.zeros(1000, np.float32))
    finally:
        channel.close("done"), match.close()
    call(_core.pack_weights, {"weight": np.zeros(4, np.float32)})


def self_play(call):
    params = _core.AssemblerParams()
    params.warmup, params.simulations, params.outbox, params.league_share = 8, 2, True, 0.5
    for part in params, params.self_play, params.replay:
        for name in dir(part):
            if isinstance(value := getattr(part, name), int | float | dict | _core.Algorithm):
                call(lambda new, part=part, name=name: setattr(part, name, new), value, name=name)
    assembler = call(_core.ChannelAssembler, native(), params)
    call(assembler.add_tournament_model, "old", native(), 0.0)
    call(assembler.set_simulations, 2), assembler.start()
    call(assembler.wait_for_batch, 4, 1.0)
    call(assembler.update_model, WEIGHTS), call(assembler.pause, True)
    call(assembler.sample_fresh, 4), call(assembler.sample, 4)
    games = call(assembler.snapshot().serialize, 0, 1)
    call(assembler.take_games, 100), call(assembler.add_games, games)
    call(assembler.restore, games, 0, 1)
    assembler.close()


def trial(scenario, site, position, choice):
    """In the child: runs the scenario with one argument spoilt."""
    sites = iter(range(1000))

    def call(function, *arguments, name=""):
        arguments = list(arguments)
        if next(sites) == site:
            arguments[position] = spoilt(arguments[position])[choice]
        return function(*arguments)

    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    signal.setitimer(signal.ITIMER_REAL, PATIENCE_SECONDS)
    with contextlib.suppress(Exception):
        scenario(call)


def calls_of(scenario):
    """Each one's name and arguments. It must run clean, or later calls would go untried."""
    calls = []

    def call(function, *arguments, name=""):
        calls.append((name or function.__name__, [list(map(repr, spoilt(a))) for a in arguments]))
        return function(*arguments)

    scenario(call)
    return calls


def main():
    trials = 0
    for scenario in states, encoders, searches, parallel_search, channel, self_play:
        for site, (name, arguments) in enumerate(calls_of(scenario)):
            for position, values in enumerate(arguments):
                for choice, value in enumerate(values):
                    trials += 1
                    if (child := os.fork()) == 0:
                        trial(scenario, site, position, choice)
                        os._exit(0)
                    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
                    if status not in (0, -signal.SIGALRM):
                        print(f"{name}, argument {position} = {value[:60]}: status {status}")
    print(trials, "trials")


if __name__ == "__main__":
    main()
