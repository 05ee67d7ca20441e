"""A player to pass on: its levels are calibrated, and its strength measured, as it is written."""

import contextlib
import dataclasses
import importlib.metadata
import logging
import time

from pypolygames.checkpoint.player_file import own_files, player_bytes, with_code
from pypolygames.evaluation.levels import levels_of
from pypolygames.evaluation.match import MatchRunner
from pypolygames.evaluation.tally import ScoreTally
from pypolygames.games.teams import seatings
from pypolygames.models.tables import rounded
from pypolygames.output import clock
from pypolygames.params.common import describe_game
from pypolygames.params.match import MatchSettings
from pypolygames.params.model import ALPHABETA
from pypolygames.players import Budget, NetworkPlayer, SearchPlayer

log = logging.getLogger(__name__)

_SIMULATIONS, _OPENINGS, _OUTCLASSED = 100, 20, 0.8
_BASELINES = (100, 800, 6400)
_MOST_SECONDS = 20


def export_player(player: NetworkPlayer) -> tuple[bytes, dict[str, str]]:
    """The file, and its card."""
    checkpoint = player.checkpoint
    files = own_files(spec := checkpoint.spec)  # it may refuse, so it comes before any match
    levels = [
        {"simulations": own.simulations, "temperature": float(own.temperature)}
        for own in levels_of(player)
    ]
    card = {
        "game": describe_game(spec.game),
        "network": f"{spec}, {spec.parameter_count:,} parameters",
    }
    card |= {"training": _training(player), "strength": _strength(player)}
    card["exported"] = f"by pypolygames {importlib.metadata.version('pypolygames')}"
    if spec.family.has_tables:
        checkpoint = dataclasses.replace(checkpoint, weights=rounded(checkpoint.weights))
    return player_bytes(checkpoint, levels, card, files), with_code(card, files)


def _training(player: NetworkPlayer) -> str:
    """No command and no path, which may say more of their user than is meant to be passed on."""
    checkpoint = player.checkpoint
    spec, counters, given = checkpoint.spec, checkpoint.counters, checkpoint.given
    if "training" in checkpoint.card or not counters.step:
        return checkpoint.card.get("training", "not recorded")
    method = "alpha-beta" if spec.family.method == ALPHABETA else "MCTS"
    method = "mirror descent" if spec.game.hides_information else method
    words = [
        f"{clock(counters.seconds)} by {method}",
        f"{counters.num_add:,} positions",
        f"{counters.step:,} steps",
        *["from another network"] * ("init_checkpoint" in given),
        *(f"--{name} {own}" for name, own in given.items() if isinstance(own, int | float)),
    ]
    return ", ".join(words)


def _strength(player: NetworkPlayer) -> str:
    """Against ever stronger pure MCTS, for as long as that is outclassed and there is time."""
    log.info("Measuring its strength: up to %d s", _MOST_SECONDS)
    game, deadline = player.checkpoint.spec.game, time.monotonic() + _MOST_SECONDS
    simulations = 0 if game.hides_information else _SIMULATIONS

    def check() -> None:
        if time.monotonic() > deadline:
            raise TimeoutError

    runner = MatchRunner(
        game, MatchSettings(num_game_eval=_OPENINGS * len(seatings(game, 0))), check
    )
    tallies: dict[int, ScoreTally] = {}
    with contextlib.closing(player.load()) as loaded, contextlib.suppress(TimeoutError):
        for baseline in _BASELINES:
            opponent = SearchPlayer(f"mcts:{baseline}", Budget(baseline))
            for tally in runner.contest(loaded.with_budget(Budget(simulations)), opponent):
                tallies[baseline] = tally
            if tallies[baseline].score < _OUTCLASSED:
                break
    scores = [
        f"{own.points / own.at_stake:.0%} ({own.interval().low:.0%} to {own.interval().high:.0%}) "
        f"against mcts:{baseline}"
        for baseline, own in tallies.items()
    ]
    if not scores:
        return f"not measured, as a game takes over {_MOST_SECONDS} s"
    return f"with {simulations} simulations it scores {', '.join(scores)}; the intervals are 95%"
