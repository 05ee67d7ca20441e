"""What skill is worth: the Elo that each doubling of the search gains, from random play upwards."""

import dataclasses
import itertools
import time

from pypolygames.evaluation.match import MatchRunner
from pypolygames.evaluation.ratings import fit_ratings
from pypolygames.evaluation.tally import Estimate, ScoreTally
from pypolygames.params.match import MatchSettings
from pypolygames.players import Budget, SearchPlayer
from pypolygames.playtesting.searcher import Searcher

MOST_GAMES = 400  # of a match
# A network that has learnt anything beats pure MCTS with eight times its simulations.
YARDSTICK_SIMULATIONS = (8, 64)
_RANDOM = SearchPlayer("0", Budget(0))


@dataclasses.dataclass(frozen=True)
class Depth:
    elos: dict[int, Estimate]  # over random play, by simulations
    last_gain: Estimate  # from a quarter of the most simulations to the most
    over_mcts: Estimate  # the score at YARDSTICK_SIMULATIONS


def measure_depth(searcher: Searcher, most: int, deadline: float, seed: int) -> Depth:
    """From random openings, each played from every seat with the same dice."""
    settings = MatchSettings(num_game_eval=MOST_GAMES, seed_eval=seed, num_threads=searcher.cores)
    runner = MatchRunner(searcher.game, settings)
    ladder = [_RANDOM, *(searcher.player_with(2**i) for i in range(most.bit_length()))]
    own, rival = YARDSTICK_SIMULATIONS
    yardstick = searcher.player_with(own), SearchPlayer("mcts", Budget(rival))
    steps = [(stronger, weaker) for weaker, stronger in itertools.pairwise(ladder)]
    # The quick ones come first, and leave their time to the slow.
    pairs = [*steps[:-2], yardstick, (ladder[-1], _RANDOM), *steps[-2:], (ladder[-1], ladder[-3])]

    tallies: dict[tuple[str, str], ScoreTally] = {}
    for index, (a, b) in enumerate(pairs):
        seconds = (deadline - time.monotonic()) / (len(pairs) - index)
        *_, tallies[a.name, b.name] = runner.contest(a, b, seconds)
    over_mcts = tallies.pop((yardstick[0].name, yardstick[1].name)).interval()
    fitted, top = fit_ratings(tallies, _RANDOM.name), ladder[-1].name
    return Depth(
        {player.budget.simulations: fitted[player.name] for player in ladder},
        fit_ratings(tallies, ladder[-3].name)[top],
        over_mcts,
    )
