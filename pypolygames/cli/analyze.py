"""Find the best move and the value of positions, or review a saved game."""

import dataclasses
import itertools

from pypolygames import _core
from pypolygames.cli.arguments import Invocation
from pypolygames.errors import UserError
from pypolygames.notation.files import GameFile
from pypolygames.params.common import GameSettings, InferenceSettings, SearchSettings
from pypolygames.setting import REQUIRED, setting

_READ_AHEAD = 10_000  # positions, all of which are checked before any of them is answered


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings(InferenceSettings, SearchSettings, GameSettings):
    """The positions"""

    checkpoint: str = setting(REQUIRED, "a checkpoint, or a run's folder", metavar="PATH")
    positions: str | None = setting(
        None,
        "a file, or -, with moves, FEN or SFEN on each line, or SGF or PGN; by default the opening",
        metavar="FILE",
    )
    review: str | None = setting(
        None,
        "or a saved game, in SGF and PGN too, to find the moves that lost most",
        metavar="FILE",
    )
    game_number: int | None = setting(
        None, "which of that file's games, from 1; by default the last", within=(1, 10**9)
    )


def run(invocation: Invocation) -> None:
    settings = Settings(**invocation.values)
    if settings.review is not None and settings.positions is not None:
        raise UserError("give either --positions or --review")
    if settings.review is not None:
        _review(invocation, settings, settings.review)
    elif settings.game_number is not None:
        raise UserError("--game_number goes with --review")
    else:
        _analyze(invocation, settings)


def _analyze(invocation: Invocation, settings: Settings) -> None:
    from pypolygames.checkpoint.folder import load_for_game
    from pypolygames.play.report import describe_position
    from pypolygames.players.agent import Agent, analysis_of

    checkpoint = load_for_game(settings.checkpoint, settings)
    game = checkpoint.spec.game
    agent, lines = Agent(checkpoint, settings), iter([("the opening position", _core.State(game))])
    if settings.positions is not None:
        lines = GameFile.read(settings.positions).positions(game)
    while states := list(itertools.starmap(_with_mover, itertools.islice(lines, _READ_AHEAD))):
        for state, result in zip(states, agent._search_all(states, settings), strict=True):
            if game.hides_information:
                result = result.likeliest()
            text = "" if invocation.json else describe_position(game, state, result)
            invocation.report(dataclasses.asdict(analysis_of(result)), text)


def _with_mover(place: str, state: _core.State) -> _core.State:
    if state.player < 0:
        cause = "the game is over" if state.player == _core.NOBODY else "chance is to move"
        raise UserError(f"no player has a move to find in {place}: {cause}")
    return state


def _review(invocation: Invocation, settings: Settings, source: str) -> None:
    from pypolygames.checkpoint.folder import load_checkpoint
    from pypolygames.play.review import describe_review, review
    from pypolygames.players.agent import Agent

    checkpoint = load_checkpoint(settings.checkpoint)
    like = settings.load_game(checkpoint.spec.game)
    if like.hides_information:
        raise UserError(
            f"{like.name} hides information, so no one move of a mixed strategy can be called a "
            "mistake: --positions shows the policy"
        )
    saved = GameFile.read(source).game(like, settings.game_number)
    agent = Agent(checkpoint.for_game(saved.game, settings.checkpoint), settings)
    reviews = review(saved, lambda states: agent._search_all(states, settings))
    if not invocation.json:
        invocation.report(None, describe_review(saved, reviews))
        return
    for judged in reviews:
        invocation.report(dataclasses.asdict(judged) | {"mark": judged.mark}, "")
