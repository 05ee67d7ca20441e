"""Calibrates the levels of the shipped networks, and stores them beside those."""

import shutil

from pypolygames.checkpoint.sources import PRETRAINED, PRETRAINED_FOLDER, pretrained_games
from pypolygames.evaluation import levels
from pypolygames.machine import cache_folder
from pypolygames.params.common import InferenceSettings
from pypolygames.players.searching import NetworkPlayer


def main() -> None:
    levels._MOST_SECONDS, levels._SIMULATIONS_A_PAIR = (
        3600,
        90_000,
    )  # there is time to be more exact
    players = [
        NetworkPlayer.read(PRETRAINED + game, InferenceSettings()) for game in pretrained_games()
    ]
    for path in PRETRAINED_FOLDER.glob("levels-*.json"):
        if path.name not in map(levels.file_name, players):
            path.unlink()
    for player in players:
        print(player.name, *levels.levels_of(player), sep="\n  ", flush=True)
        if not (PRETRAINED_FOLDER / (name := levels.file_name(player))).exists():
            shutil.copy(cache_folder() / name, PRETRAINED_FOLDER)


if __name__ == "__main__":
    main()
