"""The page of `serve`, used as a person would."""

import itertools
import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import pypolygames
from pypolygames import _core
from pypolygames.notation import record
from tests.browser import (
    PHONE,
    SMALL_PHONE,
    box_of,
    choose,
    click,
    drag,
    load,
    moves,
    press,
    save,
    settle,
    type_into,
)
from tests.helpers import MARKUP, read_lines


def test_a_whole_game_of_connect4_by_clicking(visit):
    page, state = visit("Connect4"), _core.State(_core.load_game("Connect4"))
    choose(page, page.locator("#level"), "Level 9")
    while state.player != _core.NOBODY:
        column = state.legal_moves()[0]
        click(page, f"{'abcdefg'[int(column) - 1]}6")
        settle(page, len(state.moves()) + 2)
        played = moves(page)[len(state.moves()) :]
        assert played[0] == column
        for move in played:
            state.play(move)
    result = {1: "Black wins", 0: "The game is drawn", -1: "White wins"}[state.returns[0]]
    expect(page.locator("#status")).to_have_text(result)
    expect(page.locator("#story")).to_contain_text(
        {1: "You won with the marked line", 0: "", -1: "You lost to the marked line"}[
            state.returns[0]
        ]
    )
    expect(page.locator(".stone")).to_have_count(len(state.moves()))
    assert page.locator(".winning").count() >= 4

    (saved,) = read_lines(path := save(page))
    assert (saved["moves"], saved["returns"]) == (state.moves(), state.returns)
    load(other := visit("Chess"), path)
    expect(other.locator("#status")).to_have_text(result)
    assert moves(other) == state.moves()


def test_hex_by_touch_with_hints_and_a_branch(visit):
    page = visit("Hex5", hints=True, **PHONE)
    expect(page.locator(".heat").first).to_be_visible()
    assert page.locator(".seat option:checked").nth(1).text_content().endswith(MARKUP)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    click(page, "c3")
    settle(page, 2)
    first_line = moves(page)
    expect(page.locator("#lines button")).to_have_count(4)
    expect(page.locator("#chart polygon")).to_have_count(2)
    press(page, "#first")
    click(page, "a1")
    settle(page, 2)
    assert (first_line[0], moves(page)[0]) == ("c3", "a1")
    press(page, "#branches button")
    assert moves(page) == first_line


@pytest.mark.parametrize("touch", [False, True], ids=["mouse", "touch"])
def test_every_control_answers_to_a_real_press(visit, touch):
    page = visit("Hex5", has_touch=touch)
    body = page.locator("body")
    choose(page, page.locator("#game"), "Connect4")
    expect(body).to_have_attribute("data-game", "Connect4")
    choose(page, page.locator("#game"), "Another size or rule…")
    type_into(page, "#other-name", "Hex4")
    press(page, "#other button[value=play]")
    expect(body).to_have_attribute("data-game", "Hex4")

    choose(page, page.locator(".seat select").nth(1), "You")
    choose(page, page.locator("#heat"), "heat map: network")
    expect(page.locator(".heat").first).to_be_visible()
    press(page, page.locator("#lines button").first)
    settle(page, 1)
    type_into(page, "#typed", "a1" if moves(page) != ["a1"] else "a2")
    page.keyboard.press("Enter")
    settle(page, 2)

    for control, ply in ("#first", 0), ("#forward", 1), ("#last", 2), ("#back", 1):
        press(page, control)
        settle(page, ply)
    press(page, "#chart", position={"x": 1, "y": 10})
    settle(page, 0)
    press(page, page.locator("#history button").last)
    settle(page, 2)
    pause = page.text_content("#pause")
    press(page, "#pause")
    expect(page.locator("#pause")).not_to_have_text(pause)
    press(page, "#resign")
    expect(page.locator("#status")).to_have_text("Black resigns: White wins")
    press(page, "#resign")
    settle(page, 2)
    choose(page, page.locator("#heat"), "no hints")
    expect(page.locator(".heat, #chart, #chance, #lines").filter(visible=True)).to_have_count(0)
    press(page, "#new")
    expect(page.locator("#history button")).to_have_count(0)


@pytest.mark.parametrize("device", [{}, PHONE], ids=["mouse", "touch"])
def test_chess_by_clicking_and_dragging_with_a_promotion(visit, device):
    page = visit("Chess", opponent="You", **device)
    line = ["h2h4", "g7g5", "h4g5", "h7h6", "g5h6", "a7a6", "h6h7", "a6a5"]
    click(page, "e2")
    expect(page.locator(".target")).to_have_count(2)
    for ply, move in enumerate(line, 1):
        (drag if ply % 2 else click)(page, move[:2], move[2:])
        settle(page, ply)
    click(page, "h7", "g8")
    press(page, page.locator("#choices").get_by_text("♞"))
    settle(page, 9)
    assert moves(page) == [*line, "h7g8n"]
    expect(page.locator("[data-cell=g8] .symbol.seat-white")).to_contain_text("♞")


def test_the_keyboard_is_enough(visit):
    page = visit("Hex5", opponent="You")
    while page.locator("#board:focus").count() == 0:
        page.keyboard.press("Tab")
    for key in "ArrowUp", "ArrowRight", "Enter":
        page.keyboard.press(key)
    settle(page, 1)
    for typed in "d3", "B2":
        type_into(page, "#typed", typed)
        page.keyboard.press("Enter")
        expect(page.locator("#error")).to_be_visible(visible=typed == "d3")
    settle(page, 2)
    assert moves(page) == ["d3", "b2"]


def test_two_agents_play_each_other(visit):
    page = visit("TicTacToe")
    choose(page, page.locator(".seat select").first, "pure MCTS")
    expect(page.locator("#status")).to_have_text("Black to move: paused")  # for a change of sides
    page.reload()
    expect(page.locator("#status")).to_have_text("Black to move: paused")
    press(page, "#pause")
    page.locator("body[data-turn=over]").wait_for()
    assert len(moves(page)) >= 5


def opened_at(visit, game, line, **options):
    Path("line.txt").write_text(line)
    load(page := visit(game, **options), "line.txt")
    settle(page, len(line.split()))
    return page


def test_a_drag_to_a_cell_out_of_reach_drops_nothing(visit):
    page = opened_at(visit, "Minishogi", "1e1b 1a1b")
    expect(page.locator("#story")).to_contain_text("White plays 1a1b. To drop a piece")
    drag(page, "5e", "3c")
    expect(page.locator("#story")).to_have_text("5e cannot go on to 3c.")
    expect(page.locator(".playable.rim")).to_have_count(5)
    click(page, "5c")
    expect(page.locator("#story")).to_have_text("No move begins at 5c.")
    click(page, "3c")
    expect(page.locator("#story")).to_have_text("Choose the move below the board.")
    press(page, "#choices button")
    settle(page, 3)
    assert moves(page)[2] == "P*3c"


def test_a_capture_and_a_check_are_told(visit):
    page = visit("Minishogi", opponent="You")
    click(page, "1e", "1b")
    expect(page.locator("#story")).to_have_text("Black plays 1e1b (takes 1). Check!")


def test_a_forced_pass_is_said_and_in_reach_on_a_small_phone(visit):
    page = opened_at(visit, "Othello8", "d3 c3 b3 b2 f5 a3 a1 c1", **SMALL_PHONE)
    expect(page.locator("#status")).to_have_text("You must pass, as Black")
    expect(page.locator("#choices button")).to_be_in_viewport(ratio=1)
    press(page, "#choices button")
    expect(page.locator("#story")).to_have_text("Black passes.")
    expect(page.locator(".playable")).to_have_count(2)
    click(page, "h8")
    expect(page.locator("#story")).to_have_text("No move begins at h8.")
    page.set_viewport_size({"width": 640, "height": 360})
    expect(page.locator("#board")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize(("game", "corner"), [("Hex5", (0.5, 0.04)), ("Go5", (0.96, 0.98))])
def test_a_cell_takes_clicks_up_to_its_corners(visit, game, corner):
    page = visit(game, opponent="You")
    box = box_of(page.locator("[data-cell=c3] .touch"))
    page.mouse.click(box["x"] + corner[0] * box["width"], box["y"] + corner[1] * box["height"])
    settle(page, 1)
    assert moves(page) == ["c3"] and box["height"] >= 0.99 * box["width"]


def test_dice_roll_by_themselves_and_are_drawn(visit):
    page = visit("DiceShogi")
    settle(page, 1)
    expect(page.locator("#die circle")).to_have_count(int(moves(page)[0]))


def test_the_opponent_resigns_a_lost_game_and_plays_on_if_asked(visit):
    page = visit("Hex9", opponent="You")
    for ply, cell in enumerate(["e5", "a1", "f3", "b1", "d7", "c1", "g2", "a2", "c8"], 1):
        click(page, cell)
        settle(page, ply)
    choose(page, page.locator(".seat select").nth(1), "pretrained:Hex9")
    agent = pypolygames.load_agent("pretrained:Hex9")
    while page.locator("#resign:enabled").wait_for() or page.text_content("#resign") == "Resign":
        state = agent.game.new_state()
        for move in moves(page):
            state.play(move)
        click(page, agent.analyze(state, 50).move)
        expect(page.locator("#history button")).not_to_have_count(len(state.moves))
    expect(page.locator("#status")).to_have_text("White resigns: Black wins")
    played = len(moves(page))
    press(page, "#resign")
    settle(page, played + 1)


def test_a_network_that_never_knew_the_swap_finds_it(visit):
    page = visit("Hex5pie", opponent="pretrained:Hex9")
    choose(page, page.locator("#level"), "Level 10: full strength")
    click(page, "c3")
    settle(page, 2)
    assert moves(page) == ["c3", "swap"]


@pytest.mark.parametrize("device", [{}, SMALL_PHONE], ids=["mouse", "touch"])
def test_minesweeper_has_flags_that_guard_a_cell_and_outlast_a_reload(visit, device):
    page = visit("Minesweeper_8_8_10", **device)
    first, second = (
        own.get_attribute("data-cell") for own in page.locator("[data-cell]").all()[:2]
    )
    expect(page.locator("#flagging")).to_be_in_viewport(ratio=1)
    press(page, "#flagging")
    click(page, first, second, second)
    press(page, "#flagging")
    click(page, first)
    expect(page.locator("#story")).to_contain_text("has your flag")
    page.reload()
    expect(page.locator(".flag")).to_have_count(1)
    assert moves(page) == []
    page.locator(f"[data-cell='{first}']").click(button="right")
    expect(page.locator(".flag")).to_have_count(0)


@pytest.mark.parametrize(
    ("game", "line", "ending"),
    [
        ("Chess", "f2f3 e7e5 g2g4 d8h4", "by checkmate"),
        ("Chess", "g1f3 g8f6 f3g1 f6g8 " * 2, "by threefold repetition"),
        ("Minishogi", "1e1d 5a5b 1d1e 5b5a " * 3, "by repetition"),
        ("Hex3", "a1 b1 a2 b2 a3", "with the marked chain"),
        ("Go5", "c3 pass pass", "on area: 25 to 0"),
        ("Connect4", "4", ""),
    ],
)
def test_the_page_is_told_why_a_game_has_ended(game, line, ending):
    state = record.replay(_core.load_game(game), line.split(), "")
    assert json.loads(_core.position_json(state, 0))["ending"].partition(",")[0] == ending


def test_minesweeper_keeps_its_secrets_and_tells_the_result(visit):
    page = visit("Minesweeper_8_8_10")
    for clicks in itertools.count(1):
        before = page.get_attribute("body", "data-ply")
        assert "F" not in page.locator(".piece").all_text_contents()
        state = pypolygames.load_game("Minesweeper_8_8_10").new_state()
        for move in read_lines(save(page))[0]["moves"]:
            state.play(move)
        click(page, state.legal_moves()[0])
        page.locator(f"body:not([data-ply='{before}'], [data-turn=engine])").wait_for()
        assert len(moves(page)) == 2 * clicks and page.locator(".tile:not(.covered)").count() > 0
        if page.get_attribute("body", "data-turn") == "over":
            break
    assert page.text_content("#status") in ("The game is won", "The game is lost")
    press(page, "#back")
    settle(page, before)


def test_on_a_phone_nothing_jumps_figures_can_be_read_and_go_gives_its_margin(visit):
    page = visit("Go9", hints=True, **PHONE)
    heights = page.locator(".share").first.evaluate("own => own.getBoundingClientRect().height")
    assert heights >= 11
    click(page, "e5")
    places = [page.locator(own).bounding_box() for own in ("#pause", "#game", "#heat")]
    settle(page, 2)
    assert places == [page.locator(own).bounding_box() for own in ("#pause", "#game", "#heat")]
    press(page, "#choices button")
    expect(page.locator("#score")).to_contain_text(re.compile(r"White leads by \d.5. Dead stones"))


def test_a_mistyped_game_is_named_and_the_page_lives(visit):
    page = visit("Go9%")
    expect(page.locator("#error")).to_contain_text("unknown game 'Go9%'")
    choose(page, page.locator("#game"), "Another size or rule…")
    type_into(page, "#other-name", "Connect Four")
    page.keyboard.press("Enter")
    expect(page.locator("body")).to_have_attribute("data-game", "Connect4")
