"""The page of `serve`, on games of a user's own."""

import re
from pathlib import Path

from playwright.sync_api import expect

import pypolygames
from tests.browser import (
    SMALL_PHONE,
    box_of,
    choose,
    click,
    moves,
    open_page,
    press,
    settle,
)
from tests.helpers import ROOT, free_port, process, wait_until

PICTURED = """
import dataclasses
from tests import own_games

class Pictured(own_games.Boxes):
    def draw(self):
        svg = '<svg viewBox="0 0 3 3"><script>alert(1)</script><circle r="2"/></svg>'
        return dataclasses.replace(super().draw(), svg=svg * (len(self.lines) > 2))
"""


def test_an_own_game_has_its_walls_and_its_own_picture(browser):
    Path("own.py").write_text(PICTURED)
    with process("serve", "--game=own.py", "--port=0", "--json") as child:
        wait_until(lambda: "url" in child.output(), child)
        page = open_page(browser, re.search(r"http://[^\"]+", child.output())[0], problems := [])
        page.on("console", lambda message: problems.append(message.text))
        for ply in 0, 2:
            settle(page, ply)
            expect(page.locator("#board line.thick")).to_have_count(ply)
            free = next(cell for cell in ("a1", "b2", "c3") if cell not in "".join(moves(page)))
            click(page, free)
            press(page, page.locator("#choices button").first)
        expect(page.locator("#board image")).to_be_visible()
        page.close()
    assert not problems


def test_a_gain_in_the_score_is_told(browser):
    flags = [f"--game={ROOT / 'examples/kalah.py'}", "--port=0", "--json"]
    with process("serve", *flags) as child:
        wait_until(lambda: "url" in child.output(), child)
        page = open_page(browser, re.search(r"http://[^\"]+", child.output())[0], [], **SMALL_PHONE)
        click(page, "c2")
        expect(page.locator("#story")).to_have_text("You play c2 (scores 1). You move again.")
    page.close()


def test_an_author_sees_dice_steady_buttons_and_faults_and_may_change_the_rules(browser):
    source = (ROOT / "examples/pig.py").read_text().replace("self.roll(6)", "self.roll([2, 3])")
    Path("pig.py").write_text(
        source.replace("    def play", "    all_moves = 'roll', 'hold'\n\n    def play")
    )
    flags = ["--game=pig.py", f"--port={free_port()}", "--json"]
    with process("serve", *flags) as child:
        wait_until(lambda: "url" in child.output(), child)
        page = open_page(browser, re.search(r"http://[^\"]+", child.output())[0], [], **SMALL_PHONE)
        place = box_of(roll := page.locator("#choices").get_by_text("roll"))
        press(page, roll)
        settle(page, 2)
        expect(page.locator("#story")).to_have_text(
            re.compile(r"You play roll → [23]. You move again.")
        )
        assert box_of(roll) == place
    Path("pig.py").write_text(
        Path("pig.py").read_text().replace("[2, 3]", "[4, 5]").replace("goal=30", "goal=20")
        + "\n    def draw(self):\n        return str(1 // (not self.at_stake))\n"
    )
    with process("serve", *flags) as child:
        wait_until(lambda: "url" in child.output(), child)
        page.reload()
        settle(page, 0)
        expect(page.locator("#error")).to_be_hidden()
        press(page, roll)
        expect(page.locator("#error")).to_contain_text("ZeroDivisionError")
        wait_until(lambda: "ZeroDivisionError" in child.output(), child)
    page.close()


def test_kalah_is_played_on_its_pits_and_ends_with_them_swept(visit):
    page = visit("", opponent="You")
    state = pypolygames.load_game(ROOT / "examples/by_hand/kalah.py").new_state()
    while not state.is_over:
        state.play(move := state.legal_moves()[0])
        click(page, move)
        settle(page, len(state.moves))
    counts = [int(text) for text in page.locator(".piece").all_text_contents()]
    assert sum(counts) == counts[6] + counts[13] == 48
    expect(page.locator("#status")).to_have_text(
        {1: "Black wins", 0: "The game is drawn", -1: "White wins"}[state.returns[0]]
    )
    assert state.returns[0] == (counts[6] > 24) - (counts[6] < 24)


def test_a_compound_move_is_made_by_clicking_its_parts(browser):
    game = ROOT / "tests/user_games/masons.py"
    with process("serve", "--game", game, "--port=0", "--json") as child:
        wait_until(lambda: "url" in child.output(), child)
        page = open_page(browser, re.search(r"http://[0-9.:]+/", child.output())[0], problems := [])
        choose(page, page.locator(".seat select").nth(1), "You")
        click(page, "a1", "b1", "a1")
        for button in "a1-b1-a1-red…", "Back", "a1-b1-a1-tan…", "a1-b1-a1-tan-2":
            press(page, page.locator("#choices").get_by_text(button, exact=True))
        settle(page, 1)
        expect(page.locator("#status")).to_have_text("Your move, as <b>Bo")
        click(page, "b2+")
        press(page, page.locator("#choices").get_by_text("b2+-v"))
        settle(page, 2)
        assert moves(page) == ["a1-b1-a1-tan-2", "b2+-v"] and not problems
        expect(page.locator("line.thick")).to_have_count(1)
        page.close()
