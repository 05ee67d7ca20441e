"""Check that a game's rules keep the contract, and explain the first fault."""

from dataclasses import dataclass, replace

from pypolygames.cli.arguments import Invocation
from pypolygames.errors import UserError
from pypolygames.games.survey import survey_of
from pypolygames.params.common import SEEDS, GameSettings, describe_game
from pypolygames.setting import setting


@dataclass(frozen=True, kw_only=True)
class Settings(GameSettings):
    """The check"""

    name: str | None = setting(None, "the game, as for --game", positional=True, metavar="GAME")
    num_games: int | None = setting(
        None, "random games to play; by default 40, or fewer if they are slow", within=(1, 10**6)
    )
    seed: int = setting(0, "for those games", within=SEEDS)


def run(invocation: Invocation) -> None:
    from pypolygames.games.checking import affordable_games, check_game
    from pypolygames.games.loading import adapter_of
    from pypolygames.rules import advice

    settings = Settings(**invocation.values)
    if settings.name and settings.game:
        raise UserError("name the game once")
    game = replace(settings, game=settings.name or settings.game).load_game()
    games = settings.num_games or affordable_games(game)
    check_game(game, games, settings.seed)
    survey, adapter = survey_of(game), adapter_of(game)
    topics = {
        "games": [f"{survey.decisions:.0f} moves long, with {survey.choices:.0f} choices at each"]
    }
    if adapter:
        topics |= advice.describe(adapter, games, lambda: None, is_compiled=not game.in_python)
    else:
        encoder = game.encoders[0]
        policy = "read at the board's cells" if encoder.policy_planes else "from a dense layer"
        topics["inputs"] = [f"{encoder.channels} planes of {encoder.height} by {encoder.width}"]
        topics["policy"] = [f"{encoder.logits} logits, {policy}"]
    lines = [
        f"  {topic * (index == 0):<12}{line}"
        for topic, own in topics.items()
        for index, line in enumerate(own)
    ]
    invocation.report(
        {
            "name": game.name,
            "players": game.players,
            "games": games,
            "compiled": not game.in_python,
        },
        f"{describe_game(game)} keeps the contract, over {games} random games.\n"
        + "\n".join(lines),
    )
