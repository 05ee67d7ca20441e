"""Write a small working game to start your own from."""

import keyword
import re
import shlex
import string
from dataclasses import dataclass
from importlib import resources

from pypolygames.cli.arguments import Invocation
from pypolygames.errors import UserError
from pypolygames.setting import REQUIRED, setting
from pypolygames.user_input import user_path


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The game"""

    name: str = setting(REQUIRED, "it is written to NAME.py", positional=True, metavar="NAME")
    kind: str = setting("board", "what it is played with", choices=("board", "dice", "cards"))


def run(invocation: Invocation) -> None:
    settings = Settings(**invocation.values)
    path = user_path(settings.name.removesuffix(".py") + ".py")
    template = (resources.files("pypolygames.rules") / f"static/{settings.kind}.txt").read_text()
    title = "".join(word[0].upper() + word[1:] for word in re.findall(r"[^\W_]+", path.stem))
    if not title.isidentifier():
        raise UserError(f"a game's name must begin with a letter, as {path.stem[:60]!r} does not")
    is_taken = keyword.iskeyword(title) or re.search(
        rf"(class|import) .*\b{title}\b|{title} = ", template
    )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(string.Template(template).substitute(title=title + "Game" * bool(is_taken)))
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None
    game = shlex.quote(str(path))
    invocation.report(
        {"file": str(path)},
        f"Wrote {path}. Next:\n"
        f"  pypolygames human --game {game} --pure_mcts     # play it\n"
        f"  pypolygames check_game {game}     # after each change\n"
        f"  pypolygames playtest --game {game}     # train a player, and get a report",
    )
