"""Tables, as plain text."""

import io
from collections.abc import Iterable, Sequence


def table_lines(rows: Iterable[Sequence[object]], alignment: str) -> list[str]:
    """`alignment` has a `<` or a `>` for each column."""
    from rich.console import Console  # slow to import, and `--help` needs none
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(justify="left" if side == "<" else "right") for side in alignment)
    table, text = Table.grid(*columns, padding=(0, 2)), io.StringIO()
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    Console(file=text, width=10**6, force_jupyter=False, color_system=None).print(table)
    return [line.rstrip() for line in text.getvalue().splitlines()]
