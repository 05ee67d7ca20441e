"""Move a checkpoint to another board or game, or make its network deeper or wider."""

import dataclasses

from pypolygames.cli.arguments import Invocation
from pypolygames.params.convert import ConvertSettings
from pypolygames.params.model import UNSIZED

Settings = ConvertSettings
MAIN_FLAGS = "checkpoint out game blocks channels history skip zero_shot"


def run(invocation: Invocation) -> None:
    from pypolygames.checkpoint.conversion import convert
    from pypolygames.checkpoint.files import output_file
    from pypolygames.checkpoint.folder import load_checkpoint
    from pypolygames.checkpoint.format import write_checkpoint

    settings = ConvertSettings(**UNSIZED | invocation.values)
    source = load_checkpoint(settings.checkpoint)
    result, changes = convert(source, settings, invocation.values)
    result.command_history = [*source.command_history, invocation.command_line]
    with output_file(settings.out, settings.checkpoint) as path:
        write_checkpoint(path, result)

    totals = {name: sum(getattr(c, name) for c in changes) for name in ("kept", "added", "dropped")}
    changed = [change for change in changes if change.added or change.dropped]
    lines = [
        f"{source.spec.game.name}, {source.spec} -> {result.spec.game.name}, {result.spec}",
        *(
            f"  {c.name:40} {c.before or 'new'} -> {c.after or 'dropped'}, {c.kept:,} kept"
            for c in changed
        ),
        "Parameters: " + ", ".join(f"{count:,} {name}" for name, count in totals.items()),
        f"Wrote {path}",
    ]
    summary = {"out": str(path), **totals, "changes": list(map(dataclasses.asdict, changed))}
    invocation.report(summary, "\n".join(lines))
