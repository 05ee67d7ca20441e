"""The page of `serve` loses no game: to files, reloads, other tabs or an outage."""

from pathlib import Path

from playwright.sync_api import expect

from tests.browser import (
    choose,
    click,
    load,
    moves,
    press,
    save,
    settle,
)
from tests.helpers import read_lines


def test_an_sgf_file_with_set_up_stones_is_loaded_played_on_and_saved(visit):
    Path("game.sgf").write_bytes("(;CA[Shift_JIS]C[表]SZ[5]AB[aa][ee];W[cc])".encode("sjis"))
    page = visit("Connect4")
    load(page, "game.sgf")
    expect(page.locator(".stone")).to_have_count(3)
    click(page, "b2")
    expect(page.locator(".stone")).to_have_count(4)
    (saved,) = read_lines(save(page))
    assert saved["moves"][:2] == ["c3", "b2"] and saved["start"] == "X" + "-" * 23 + "X O"


def test_no_game_is_lost_to_a_reload_a_key_or_another_game(visit):
    page = visit("Connect4")
    choose(page, page.locator("#level"), "Level 2")
    choose(page, page.locator("#heat"), "heat map: network")
    click(page, "d6")
    settle(page, 2)
    played = moves(page)
    page.reload()
    settle(page, 2)
    assert (moves(page), page.input_value("#level"), page.input_value("#heat")) == (
        played,
        "2",
        "prior",
    )

    choose(page, page.locator("#game"), "Hex9")
    settle(page, 0)
    choose(page, page.locator("#game"), "Connect4")
    settle(page, 2)
    page.keyboard.press("ArrowLeft")
    settle(page, 0)
    assert (moves(page), page.get_attribute("body", "data-game")) == (played, "Connect4")

    press(page, "#new")
    settle(page, 0)
    click(page, "a6")
    settle(page, 2)
    page.keyboard.press("Space")
    assert moves(page)[0] == "1"
    press(page, "#earlier button")
    expect(page.locator("#history button").first).to_have_text("4")
    expect(page.locator("#earlier button")).to_have_count(1)


def test_two_tabs_keep_their_games_apart(server, browser):
    with browser.new_context() as context:
        first, second = context.new_page(), context.new_page()
        for page in first, second:
            page.touch = False
            page.goto(f"http://127.0.0.1:{server.port}/#Connect4")
            settle(page, 0)
        click(first, "a6")
        settle(first, 2)
        press(second, "#new")
        expect(second.locator("#earlier button")).to_contain_text("Connect4, move 2")


def test_a_file_keeps_the_seats_the_level_and_the_branches(visit):
    page = visit("Connect4", opponent="You")
    choose(page, page.locator(".seat select").first, "pure MCTS")
    choose(page, page.locator("#level"), "Level 2")
    settle(page, 1)
    click(page, "a6")
    settle(page, 3)
    press(page, "#back")  # one's own move, and not just the reply
    settle(page, 1)
    click(page, "g6")
    settle(page, 3)
    load(other := visit("Hex9"), save(page))
    settle(other, 3)
    assert other.locator(".seat option:checked").all_text_contents() == ["pure MCTS", "You"]
    assert (moves(other), other.input_value("#level")) == (moves(page), "2")
    expect(other.locator("#branches")).to_have_text("Also tried: 2. 1")

    press(other, other.locator("#history button").nth(1))
    expect(other.locator("#status")).to_have_text("Black to move: paused")
    click(other, "d6")
    expect(other.locator(".stone")).to_have_count(2)


def test_a_click_during_an_outage_is_not_played_and_the_page_recovers(visit):
    page = visit("Connect4")
    page.route("**/api/*", lambda route: route.abort())
    click(page, "a6")
    expect(page.locator("#error")).to_contain_text("does not answer")
    page.unroute("**/api/*")
    expect(page.locator("#error")).to_be_hidden()
    page.route("**/api/think", lambda route: route.abort(), times=2)
    click(page, "d6")
    settle(page, 2)
    assert moves(page)[0] == "4"
