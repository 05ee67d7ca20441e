"""The command line. Each command imports what it needs when it runs, so that help is instant."""

import argparse
import contextlib
import importlib
import os
import shlex
import sys
import time
from collections.abc import Sequence
from importlib import metadata
from typing import Any

from pypolygames.cli.arguments import Invocation, Parser, add_settings, normalize
from pypolygames.errors import UserError, explaining_storage
from pypolygames.legacy import flags as original_flags
from pypolygames.logs import log_to_stderr
from pypolygames.output import reserving_stdout
from pypolygames.own_code import load_own_code
from pypolygames.params.config import with_config
from pypolygames.setting import check_values, settings_of
from pypolygames.user_input import without_escapes

# Each is a module here, with a docstring, a `Settings` dataclass and `run(invocation)`. One
# with many flags names in `MAIN_FLAGS` those that `--help` shows.
COMMANDS = (
    "new",
    "train",
    "report",
    "playtest",
    "eval",
    "tournament",
    "compare",
    "traineval",
    "human",
    "serve",
    "gtp",
    "uci",
    "tp",
    "analyze",
    "convert",
    "export",
    "draw_model",
    "games",
    "perft",
    "bench",
    "check_game",
    "credentials",
)
_PROTOCOLS = ("gtp", "uci", "tp")


def main(arguments: Sequence[str] | None = None) -> int:
    started = time.monotonic()
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    flags = normalize(arguments)
    log_to_stderr()
    try:
        values = vars(make_parser(brief="--help_all" not in flags).parse_args(flags))
        command, as_json = values.pop("command"), values.pop("json")
        line = shlex.join(["pypolygames", *arguments])
        values = original_flags.translate(values, settings_of(command.Settings))
        values = with_config(command.Settings, check_values(command.Settings, values))
        values = _with_level(values, command.Settings)
        is_read = as_json or command.__name__.rpartition(".")[2] in _PROTOCOLS
        with explaining_storage(), reserving_stdout() if is_read else contextlib.nullcontext():
            load_own_code(values)
            command.run(Invocation(values, as_json, line, started))
            sys.stdout.flush()
    except UserError as error:
        print(f"pypolygames: error: {without_escapes(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as under `| head`; Python would complain again when it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return 0


def _with_level(values: dict[str, Any], settings: type) -> dict[str, Any]:
    """Where there is a --level, `--checkpoint PATH@level3` gives it too."""
    if "level" not in settings_of(settings) or not (given := values.get("checkpoint")):
        return values
    from pypolygames.players.naming import split_level

    names, levels = zip(
        *map(split_level, [given] if isinstance(given, str) else given), strict=True
    )
    named = {"level": max(filter(None, levels))} if any(levels) else {}
    return values | named | {"checkpoint": names[0] if isinstance(given, str) else names}


def make_parser(*, brief: bool) -> argparse.ArgumentParser:
    parser = Parser(
        prog="pypolygames",
        description="Give it the rules of a board game, and self-play gives back a strong player.",
    )
    parser.add_argument("--version", action="version", version=metadata.version("pypolygames"))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = importlib.import_module(f"{__name__}.{name}")
        shown = getattr(module, "MAIN_FLAGS", "").split() if brief else []
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.add_argument(
            "--help-all",
            "--help_all",
            action="help",
            help="show every flag" if shown else argparse.SUPPRESS,
        )
        command.set_defaults(command=module)
        command.add_argument("--json", action="store_true", help="print JSON, and nothing else")
        add_settings(command, module.Settings, shown)
        if name in original_flags.COMMANDS:
            original_flags.add_flags(command, module.Settings)
    return parser
