"""An author's mistakes in declared rules are explained."""

import re
from pathlib import Path

import pytest

from tests.helpers import (
    ROOT,
)

KALAH = (ROOT / "examples/kalah.py").read_text()
SOW = "        own = SIDES[self.player]\n"
LIST = "        return [pit for pit in SIDES[self.player] if self.pits[pit]]\n"


@pytest.mark.parametrize(
    ("old", "new", "explanation"),
    [
        (
            "PerPlayer(Number(0, 12 * seeds))",
            "PerPlayer(Number(0, 3))",
            r"after \w\d .*line \d+, in .*stores\[\d\] cannot hold \d+: .* from 0 to 3",
        ),
        (
            SOW,
            SOW + "        self.last = pit\n",
            r"after \w2\n.*line 27, in play.*self.last was not declared",
        ),
        (SOW, SOW + "        self.pits[2, 0] = 1\n", r"line 27, in play.*\(2, 0\) is off pits"),
        (
            LIST,
            "        return [list(pit) for pit in SOUTH]\n",
            r"move \[1, \d\] holds a list.*at the start.*line 22, in legal_moves",
        ),
        (
            LIST,
            "        self.stores[0] = 1\n" + LIST,
            r"legal_moves\(\) has changed stores\[0\].*line 23.*at the start",
        ),
        (LIST, "        self.roll(6)\n" + LIST, r"belong in play\(\) and setup\(\).*line 23"),
        (
            "facing = ",
            "symmetries = ",
            r"the symmetry half_turn does not hold: .* is legal, and its image is not",
        ),
        ('"half_turn"', '"quarter_turn"', "needs a square board, not 2 by 6"),
        (
            SOW,
            SOW + "        self.stores[0] = __import__('random').randrange(9)\n",
            "one move has two results",
        ),
        (
            "        self.stores =",
            "        self.players = 3\n        self.stores =",
            "set self.players before any field",
        ),
    ],
)
def test_each_fault_is_explained(cli, old, new, explanation):
    assert old in KALAH
    Path("game.py").write_text(KALAH.replace(old, new, 1))
    cli("check_game", "game.py", "--num_games=5", status=2)
    assert re.search(explanation, cli.err, re.DOTALL) and "pypolygames/rules" not in cli.err


def test_the_check_suggests_the_symmetries_that_held(cli):
    source = (ROOT / "examples/connect_four.py").read_text()
    Path("game.py").write_text(source.replace('("left_right",)', "()"))
    assert "symmetries = ('left_right',)" in cli("check_game", "game.py", "--num_games=4")
