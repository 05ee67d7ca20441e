"""Boards, symmetries and drawings of rules in Python."""

import itertools
import re
import urllib.parse
from pathlib import Path
from xml.etree import ElementTree

import pytest

import pypolygames
from pypolygames import _core
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.games.checking import check_game
from pypolygames.models.arrays import weights_blob
from pypolygames.models.spec import ModelSpec
from pypolygames.notation.record import replay
from pypolygames.play.diagram import diagram_of
from pypolygames.rules.digest import rules_digest
from tests.helpers import ROOT, TINY, raw_results
from tests.own_games import Boxes

YAVALATH = (ROOT / "examples/by_hand/yavalath.py").read_text()


def yavalath(old="", new=""):
    assert old in YAVALATH
    Path("game.py").write_text(YAVALATH.replace(old, new, 1))
    return "game.py"


@pytest.mark.parametrize(
    ("names", "count"),
    [
        ('"sixth_turn", "hex_left_right"', 12),
        ('"sixth_turn", "hex_up_down", "diagonal", "half_turn"', 12),
        ('"sixth_turn",', 6),
        ('"hex_left_right", "hex_up_down"', 4),
    ],
)
def test_a_hexagon_has_its_symmetries(names, count):
    game = pypolygames.load_game(yavalath('"sixth_turn", "hex_left_right"', names), {"side": 4})
    assert len(game._core.encoders[0].cell_symmetries) == count
    check_game(game._core, 1)


def test_the_hexagonal_mirror_is_that_of_the_board_as_drawn():
    game = pypolygames.load_game(yavalath('"sixth_turn", "hex_left_right"', '"hex_left_right",'))
    _, images = game._core.encoders[0].cell_symmetries
    for cell in game.new_state()._core.board().cells:
        row, column = divmod(images[round(9 * cell.y + cell.x - cell.y / 2)], 9)
        assert (column + row / 2, row) == (12 - cell.x, cell.y)


def test_yavalath_is_drawn_as_a_hexagon_and_has_its_rules():
    game = pypolygames.load_game(yavalath(), {"side": 3})
    assert str(game.new_state()) == "  . . .\n . . . .\n. . . . .\n . . . .\n  . . ."
    for moves, returns in ("a3 c1 b3 d1 c3", [-1, 1]), ("a3 c1 b3 d1 d3 a5 c3", [1, -1]):
        assert replay(game._core, moves.split()).returns == returns


def test_a_symmetry_may_swap_planes_and_is_checked():
    class Forgetful(Boxes):
        turn_plane = pypolygames.Rules.turn_plane

    check_game(pypolygames.load_game(Boxes)._core, 4)
    with pytest.raises(ValueError, match="a symmetry does not map the planes"):
        check_game(pypolygames.load_game(Forgetful)._core, 4)


@pytest.mark.parametrize("history", [0, 1])
def test_the_cache_knows_an_image_whose_planes_are_swapped(history):
    game = pypolygames.load_game(Boxes)._core
    checkpoint = Checkpoint.untrained(ModelSpec.default(game, 1, 8, history=history), 1)
    native = _core.NativeModel(game, checkpoint.spec.encoder, _core.Precision.float32, 1)
    (cached := _core.CachedModel(native, 1 << 16)).update(weights_blob(checkpoint.weights))
    states = [replay(game, moves.split()) for moves in ("b1-h c1-v", "a2-v a3-h")]
    plain, shared = ([r.value for r in raw_results(model, states)] for model in (native, cached))
    assert plain[0] != plain[1] and shared[0] == shared[1] and shared[0] in plain


def test_walls_and_named_pieces_are_drawn_as_text_and_as_a_picture():
    state = pypolygames.load_game(Boxes).new_state()
    for move in "b2-h", "b2-v":
        state.play(move)
    assert diagram_of(state.game._core, state._core).plain.splitlines()[1:] == [
        " 1     .     .     .",
        "             -",
        " 2     .  | [Ok]   .",
        " 3     .     .     .",
        "1 closed",
    ]
    assert str(state).splitlines()[1:3] == ["      -", ".  |  Ok    ."]
    picture = ElementTree.fromstring(state._repr_svg_())
    assert {wall.get("d"): wall.get("stroke") for wall in picture.findall("{*}path")} == {
        "M0.50 0.50L1.50 0.50": "#222222",
        "M0.50 1.50L0.50 0.50": "#ffffff",
    }


def test_a_games_own_svg_is_an_image():
    class Pictured(Boxes):
        def draw(self):
            return pypolygames.Board(svg='<svg viewBox="0 0 1 1"><script>1</script></svg>')

    picture = ElementTree.fromstring(pypolygames.load_game(Pictured).new_state()._repr_svg_())
    own = urllib.parse.unquote(picture.find("{*}image").get("href").partition(",")[2])
    assert ElementTree.fromstring(own).tag == "{http://www.w3.org/2000/svg}svg"
    assert picture.find(".//{*}script") is None


@pytest.mark.parametrize(
    ("pieces", "cause"), [("{(0, 0): 0}", "not among its cells"), ("{(4, 4): 2}", "the owner 2")]
)
def test_a_board_that_cannot_be_drawn_is_explained(cli, pieces, cause):
    assert cause in cli.refusal("check_game", yavalath("pieces=self.stones", f"pieces={pieces}"))


def test_only_a_change_of_the_rules_empties_the_replay_buffer(cli):
    flags = [*TINY, "--num_epoch=1", "--deterministic", "--checkpoint_dir=run", "--eval_share=0"]
    draw = YAVALATH[YAVALATH.index("\n    def draw") :]
    cli("train", "--game", yavalath(draw, ""), "--game_options=side=3", *flags)
    cli("train", "--game", yavalath(), *flags)
    assert re.search(r"with [1-9]\d* positions", cli.err) and "Set aside" not in cli.err
    cli("train", "--game", yavalath("[0, 0] if", "[1, -1] if"), *flags)
    assert "not of this game, as it now is" in cli.err and "Set aside" in cli.err


def test_what_only_the_drawing_uses_does_not_count():
    rules = "import a\nN = 3\nclass G:\n def play(self): return self.f(a, N)\n def f(self): pass\n"
    drawing = (
        " def draw(self): return self.g(b, M, N)\n def g(self): self.f()\nimport b\nM = 1 # m\n"
    )
    changes = [rules.replace("3", "4"), rules.replace("pass", "1"), rules + " def h(self): pass\n"]
    digests = [rules_digest(source, ["play", "draw"]) for source in [rules, *changes]]
    assert rules_digest(rules + drawing, ["play", "draw"]) == digests[0]
    assert rules_digest(changes[0] + drawing, ["play", "draw"]) == digests[1]
    assert all(a != b for a, b in itertools.combinations(digests, 2))
