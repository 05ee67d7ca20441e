"""Sets aside each file in a run's folder that the run would write over, and so lose."""

import contextlib
import logging
import tomllib
from pathlib import Path

from pypolygames.checkpoint import replay
from pypolygames.params.config import to_toml
from pypolygames.reports.run_page import is_run_page
from pypolygames.training.control.state import RunState
from pypolygames.training.recipe.settings import RunConfig

log = logging.getLogger(__name__)


def set_aside_earlier_files(config: RunConfig, state: RunState, restored: int) -> None:
    """`restored` is the number of positions that all ranks have taken from the replay files."""
    folder, start = config.folder, state.start
    is_ours = state.resumed and start.counters.epoch in start.written
    paths = [folder.model] * (not is_ours)
    paths += [folder.config] * (not (is_ours and _is_as_written(folder.config)))
    paths += [folder.report] * (folder.report.is_file() and not is_run_page(folder.report))
    replays = folder.replay_files()
    saves_games = not (config.settings.do_not_save_replay_buffer or config.settings.no_self_play)
    if saves_games and _positions_in(replays) != restored:
        paths += replays
    if paths := list(filter(Path.exists, paths)):
        names = ", ".join(path.name for path in paths)
        log.info("Set aside in %s: %s", folder.set_aside(paths), names)


def _positions_in(replays: list[Path]) -> int | None:
    with contextlib.suppress(replay.DamagedReplayError, OSError):
        return sum(replay.read_header(path)["positions"] for path in replays)
    return None


def _is_as_written(config: Path) -> bool:
    """A checkpoint has all that such a file holds. One that a user has typed in has more."""
    with contextlib.suppress(OSError, ValueError):
        return to_toml(tomllib.loads(text := config.read_text("utf-8"))) == text
    return False
