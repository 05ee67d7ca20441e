"""Say how runs are going and what limits them, and draw their curves."""

from dataclasses import dataclass

from pypolygames.cli.arguments import Invocation
from pypolygames.errors import UserError
from pypolygames.setting import REQUIRED, setting
from pypolygames.user_input import user_path

_SEVERAL = "runs/report.html"


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The report"""

    runs: tuple[str, ...] = setting(
        REQUIRED, "their folders; or one .player, for its card", positional=True, metavar="FOLDER"
    )
    out: str | None = setting(
        None,
        f"the page; by default a run's report.html, and for several {_SEVERAL}",
        metavar="FILE",
    )
    figures: str | None = setting(None, "also save each there, as SVG and CSV", metavar="FOLDER")


def run(invocation: Invocation) -> None:
    from pypolygames.checkpoint.files import output_file
    from pypolygames.checkpoint.folder import RunFolder
    from pypolygames.checkpoint.player_file import card_lines, read_card
    from pypolygames.checkpoint.sources import locate
    from pypolygames.reports import run_page
    from pypolygames.reports.findings import summary_of
    from pypolygames.reports.history import History

    settings = Settings(**invocation.values)
    folders = {name: RunFolder(locate(name)) for name in settings.runs}
    first = folders[settings.runs[0]]
    if len(folders) == 1 and first.path.is_file():
        card = read_card(first.path)
        invocation.report(card, "\n".join(card_lines(card)))
        return
    for name, folder in folders.items():
        if not folder.metrics.is_file():
            raise UserError(f"{name[:200]} is not a run's folder: it has no {folder.metrics.name}")
    runs = [History.read(folder, name) for name, folder in folders.items()]
    with output_file(settings.out or (str(first.report) if len(runs) == 1 else _SEVERAL)) as path:
        if path.exists() and not run_page.is_run_page(path):
            raise UserError(
                f"{path} is not a report of runs, and would be lost: give another --out"
            )
        run_page.write_page(path, runs)
    if settings.figures:
        run_page.write_figures(user_path(settings.figures), runs)
    summaries = list(map(summary_of, runs))
    lines = ["\n  ".join([own["name"], *own["sentences"]]) for own in summaries]
    invocation.report(
        {"out": str(path), "runs": summaries}, "\n".join([*lines, f"The report is {path}"])
    )
