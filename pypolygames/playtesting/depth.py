"""What skill is worth: the Elo that each doubling of the search gains, from random play upwards."""

import dataclasses
import itertools
import random
import time

from pypolygames import _core
from pypolygames.evaluation.match import MatchRunner
from pypolygames.evaluation.ratings import fit_ratings
from pypolygames.evaluation.tally import Estimate, ScoreTally
from pypolygames.games.survey import survey_of
from pypolygames.params.match import MatchSettings
from pypolygames.players import Budget, SearchPlayer
from pypolygames.playtesting.searcher import Searcher, after_chance

MOST_GAMES = 400  # of a match
# A network that has learnt anything beats pure MCTS with eight times its simulations.
YARDSTICK_SIMULATIONS = (8, 64)
_LEAST_SECONDS = 10  # that the yardstick may take
_RANDOM = SearchPlayer("0", Budget(0))


@dataclasses.dataclass(frozen=True)
class Depth:
    elos: dict[int, Estimate]  # over random play, by simulations
    last_gain: Estimate  # from a quarter of the most simulations to the most
    over_mcts: Estimate | None  # the score at YARDSTICK_SIMULATIONS, if there was time for it


def measure_depth(searcher: Searcher, most: int, deadline: float, seed: int) -> Depth:
    """From random openings, each played from every seat with the same dice."""
    settings = MatchSettings(num_game_eval=MOST_GAMES, seed_eval=seed, num_threads=searcher.cores)
    runner = MatchRunner(searcher.game, settings)
    ladder = [_RANDOM, *(searcher.player_with(2**i) for i in range(most.bit_length()))]
    own, rival = YARDSTICK_SIMULATIONS
    yardstick = searcher.player_with(own), SearchPlayer("mcts", Budget(rival))
    steps = [(stronger, weaker) for weaker, stronger in itertools.pairwise(ladder)]
    # The quick ones come first, and leave their time to the slow.
    has_time = _seconds_an_opening(searcher, yardstick[1]) < max(
        deadline - time.monotonic(), _LEAST_SECONDS
    )
    pairs = [
        *steps[:-2],
        *[yardstick] * has_time,
        (ladder[-1], _RANDOM),
        *steps[-2:],
        (ladder[-1], ladder[-3]),
    ]

    tallies: dict[tuple[str, str], ScoreTally] = {}
    for index, (a, b) in enumerate(pairs):
        seconds = (deadline - time.monotonic()) / (len(pairs) - index)
        *_, tallies[a.name, b.name] = runner.contest(a, b, seconds)
    over_mcts = tallies.pop((yardstick[0].name, yardstick[1].name)).interval() if has_time else None
    fitted, top = fit_ratings(tallies, _RANDOM.name), ladder[-1].name
    return Depth(
        {player.budget.simulations: fitted[player.name] for player in ladder},
        fit_ratings(tallies, ladder[-3].name)[top],
        over_mcts,
    )


def _seconds_an_opening(searcher: Searcher, mcts: SearchPlayer) -> float:
    """About what pure MCTS takes. Its playouts are costly if the rules are slow."""
    game, tried = searcher.game, 4
    state, _ = next(after_chance(_core.State(game), random.Random(0)))
    if state.player < 0:
        return 0
    agent, began = SearchPlayer("mcts", Budget(tried)).search_agent(game), time.process_time()
    _core.analyze(agent, [state], 0, searcher.poll)
    a_move = (time.process_time() - began) * mcts.budget.simulations / tried / 2
    return a_move * survey_of(game).decisions * max(game.players - 1, 1)
