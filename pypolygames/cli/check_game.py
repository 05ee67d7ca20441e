"""Check that a game's rules keep the contract, and explain the first fault."""

from dataclasses import dataclass

from pypolygames.cli.arguments import Invocation
from pypolygames.errors import UserError
from pypolygames.games.survey import survey_of
from pypolygames.params.common import SEEDS, GameSettings, describe_game
from pypolygames.setting import setting


@dataclass(frozen=True, kw_only=True)
class Settings(GameSettings):
    """The check"""

    name: str | None = setting(None, "the game, as for --game", positional=True, metavar="GAME")
    num_games: int = setting(40, "random games to play", within=(1, 10**6))
    seed: int = setting(0, "for those games", within=SEEDS)


def run(invocation: Invocation) -> None:
    from pypolygames.games.checking import check_game

    settings = Settings(**invocation.values)
    if settings.name and settings.game:
        raise UserError("name the game once")
    game = GameSettings(
        game=settings.name or settings.game, game_options=settings.game_options
    ).load_game()
    check_game(game, settings.num_games, settings.seed)
    encoder, survey = game.encoders[0], survey_of(game)
    policy = "read at the board's cells" if encoder.policy_planes else "from a dense layer"
    invocation.report(
        {"name": game.name, "players": game.players, "games": settings.num_games},
        f"{describe_game(game)} keeps the contract, over {settings.num_games} random games.\n"
        f"  games   {survey.decisions:.0f} moves long, with {survey.choices:.0f} choices at each\n"
        f"  inputs  {encoder.channels} planes of {encoder.height} by {encoder.width}\n"
        f"  policy  {encoder.logits} logits, {policy}",
    )
