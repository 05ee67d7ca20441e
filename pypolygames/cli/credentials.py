"""Make the certificate and the token that let workers reach a learner safely."""

import shlex
from dataclasses import dataclass

from pypolygames.cli.arguments import Invocation
from pypolygames.setting import REQUIRED, setting
from pypolygames.user_input import user_path


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Where they go"""

    folder: str = setting(REQUIRED, "a folder for them", positional=True, metavar="FOLDER")


def run(invocation: Invocation) -> None:
    from pypolygames.training.workers.credentials import CERTIFICATE, KEY, TOKEN, make_credentials

    folder = user_path(Settings(**invocation.values).folder)
    make_credentials(folder)
    invocation.report(
        {"folder": str(folder)},
        f"Give the learner and its workers --credentials {shlex.quote(str(folder))}.\n"
        f"Workers need only {CERTIFICATE} and {TOKEN}; keep {KEY} with the learner.",
    )
