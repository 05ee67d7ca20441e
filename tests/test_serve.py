import http.client
import json
import re
import signal
import socket
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from pypolygames import _core
from tests.helpers import ROOT, find_program, process, read_lines, stirred, wait_until

MARKUP = "<img src=x onerror=alert(1)>.pt.gz"
OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1"
THINK = {"game": "Hex5", "moves": [], "opponent": 0, "role": 0}
THINK |= {"simulations": 10, "milliseconds": 5000}

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    network = tmp_path_factory.mktemp("served") / MARKUP
    stirred("Hex5", network, blocks=1, channels=8)
    flags = ["--game", ROOT / "examples/kalah.py", "--checkpoint", network, "--port=0", "--json"]
    with process("serve", *flags) as child:
        wait_until(lambda: "url" in child.output(), child)
        child.port = int(re.search(r"127.0.0.1:([0-9]+)", child.output())[1])
        yield child
        child.send_signal(signal.SIGINT)
        assert child.wait(60) == 130 and "Traceback" not in child.output()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=find_program("chromium"), args=[OFFLINE])


@pytest.fixture
def visit(server, browser):
    """Opens the page on a game. It must raise no error, and ask no other host for anything."""
    address, problems, pages = f"http://127.0.0.1:{server.port}/", [], []

    def page_for(game, *, opponent=None, **options):
        pages.append(page := browser.new_page(**options))
        page.set_default_timeout(60_000)
        page.on("pageerror", problems.append)
        page.on("dialog", problems.append)
        page.on("request", lambda r: address in r.url or problems.append(r.url))
        page.goto(f"{address}#{game}")
        expect(page.locator("#status")).not_to_be_empty()
        page.touch = options.get("has_touch", False)
        if opponent:
            choose(page, page.locator(".seat select").nth(1), opponent)
        for slider in page.locator(".strength input:visible").all():
            slide(page, slider, 1 / 8)
        return page

    yield page_for
    for page in pages:
        page.close()
    assert not problems


def settle(page, ply):
    """Until a person may move, at that ply or later, or the game is over."""
    page.locator(f"body[data-ply='{ply}'][data-turn=person], body[data-turn=over]").wait_for()


def press(page, control, **options):
    """With a finger, on a page that has touch, and otherwise with the mouse."""
    control = page.locator(control) if isinstance(control, str) else control
    (control.tap if page.touch else control.click)(**options)


def choose(page, menu, label):
    """A press must open the menu. The browser draws its list, where only keys can reach."""
    press(page, menu)
    expect(menu.and_(page.locator(":open"))).to_have_count(1)
    page.keyboard.press("Home")
    for _ in range(menu.locator("option").all_text_contents().index(label)):
        page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")


def slide(page, slider, share):
    box = slider.bounding_box()
    press(page, slider, position={"x": 8 + share * (box["width"] - 16), "y": box["height"] / 2})


def type_into(page, box, text):
    press(page, box)
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(text)


def click(page, *cells):
    for cell in cells:
        press(page, f"[data-cell='{cell}']")


def moves(page):
    return page.locator("#history button").all_text_contents()


def ask(server, path, content=None, headers=(), method="POST"):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    body = content if isinstance(content, bytes | None) else json.dumps(content)
    connection.request(method, path, body, dict(headers))
    response = connection.getresponse()
    return response.status, response.read().decode()


def test_a_whole_game_of_connect4_by_clicking(visit):
    page, state = visit("Connect4"), _core.State(_core.load_game("Connect4"))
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
    expect(page.locator(".stone")).to_have_count(len(state.moves()))

    with page.expect_download() as download:
        page.click("#save")
    (saved,) = read_lines(download.value.path())
    assert (saved["moves"], saved["returns"]) == (state.moves(), state.returns)
    other = visit("Chess")
    with other.expect_file_chooser() as chooser:
        other.click("#load")
    chooser.value.set_files(download.value.path())
    expect(other.locator("#status")).to_have_text(result)
    assert moves(other) == state.moves()


def test_an_sgf_file_with_set_up_stones_is_loaded_played_on_and_saved(visit):
    Path("game.sgf").write_bytes("(;CA[Shift_JIS]C[表]SZ[5]AB[aa][ee];W[cc])".encode("sjis"))
    page = visit("Connect4")
    with page.expect_file_chooser() as chooser:
        page.click("#load")
    chooser.value.set_files("game.sgf")
    expect(page.locator(".stone")).to_have_count(3)
    click(page, "b2")
    expect(page.locator(".stone")).to_have_count(4)
    with page.expect_download() as download:
        page.click("#save")
    (saved,) = read_lines(download.value.path())
    assert saved["moves"][:2] == ["c3", "b2"] and saved["start"] == "X" + "-" * 23 + "X O"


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
        page, problems = browser.new_page(), []
        page.on("console", lambda message: problems.append(message.text))
        page.on("dialog", problems.append)
        page.goto(re.search(r"http://[^\"]+", child.output())[0])
        page.touch = False
        for ply in 0, 2:
            settle(page, ply)
            expect(page.locator("#board line.thick")).to_have_count(ply)
            free = next(cell for cell in ("a1", "b2", "c3") if cell not in "".join(moves(page)))
            click(page, free)
            press(page, page.locator("#choices button").first)
        expect(page.locator("#board image")).to_be_visible()
        page.close()
    assert not problems


def test_hex_by_touch_with_hints_and_a_branch(visit):
    page = visit("Hex5", has_touch=True, viewport={"width": 390, "height": 800})
    expect(page.locator(".heat").first).to_be_visible()
    assert page.locator(".seat option:checked").nth(1).text_content().endswith(MARKUP)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.locator("[data-cell=c3]").tap()
    settle(page, 2)
    first_line = moves(page)
    expect(page.locator("#lines button")).to_have_count(4)
    expect(page.locator("#chart polygon")).to_have_count(2)
    page.click("#first")
    click(page, "a1")
    settle(page, 2)
    assert (first_line[0], moves(page)[0]) == ("c3", "a1")
    page.click("#back")
    page.locator("#branches button").click()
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

    slide(page, page.locator(".strength input:visible"), 2 / 8)
    expect(page.locator(".strength output:visible")).to_have_text("32 simulations")
    choose(page, page.locator(".seat select").nth(1), "You")
    expect(page.locator(".strength input:visible")).to_have_count(0)
    expect(page.locator(".heat").first).to_be_visible()
    press(page, page.locator("#lines button").first)
    settle(page, 1)
    choose(page, page.locator("#heat"), "no hints")
    expect(page.locator(".heat")).to_have_count(0)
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
    press(page, "#new")
    expect(page.locator("#history button")).to_have_count(0)


def test_chess_by_clicking_with_a_promotion(visit):
    page = visit("Chess", opponent="You")
    line = ["h2h4", "g7g5", "h4g5", "h7h6", "g5h6", "a7a6", "h6h7", "a6a5"]
    click(page, "e2")
    expect(page.locator(".target")).to_have_count(2)
    for ply, move in enumerate(line, 1):
        click(page, move[:2], move[2:])
        settle(page, ply)
    click(page, "h7", "g8")
    page.locator("#choices").get_by_text("h7g8n").click()
    settle(page, 9)
    assert moves(page) == [*line, "h7g8n"]
    expect(page.locator("[data-cell=g8] .symbol.seat-white")).to_contain_text("♞")


def test_the_keyboard_is_enough(visit):
    page = visit("Hex5", opponent="You")
    page.focus("#board")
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
    page.locator("body[data-turn=over]").wait_for()
    assert len(moves(page)) >= 5


def test_a_game_with_no_cells_has_a_list_of_moves(visit):
    page = visit("")
    expect(page.locator("#board")).to_be_hidden()
    name = page.locator("#choices button").first.text_content()
    page.locator("#choices button").first.click()
    expect(page.locator("#history button").first).to_have_text(name)


def test_dice_roll_by_themselves(visit):
    page = visit("DiceShogi")
    settle(page, 1)
    assert f"die: {moves(page)[0]}" in page.text_content("#notes")


def test_it_listens_on_loopback_alone(server):
    sockets = psutil.Process(server.pid).net_connections()
    assert {own.laddr.ip for own in sockets if own.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_other_sites_are_refused(server):
    own = f"localhost:{server.port}"
    assert ask(server, "/api/think", THINK, {"Host": own, "Origin": f"http://{own}"})[0] == 200
    for host in "example.invalid", "localhost.example.invalid", "localhost:1@example.invalid", "":
        assert ask(server, "/", None, {"Host": host}, "GET")[0] == 403
    for origin in "http://example.invalid", "null", "http://127.0.0.1:1":
        assert ask(server, "/api/think", THINK, {"Origin": origin})[0] == 403


def test_requests_are_bounded_and_name_no_file(server):
    for changes, cause in [
        ({"simulations": 10**9}, "simulations must be"),
        ({"milliseconds": 10**9}, "5 s at most"),
        ({"milliseconds": 0}, "5 s at most"),
        ({"opponent": "runs/other"}, "needs opponent"),
        ({"opponent": -1}, "no such opponent"),
        ({"game": "Chess"}, "no such opponent"),
        ({"game": str(ROOT / "examples/pig.py")}, "game"),
        ({"game": "\ud800"}, "game"),
        ({"moves": [1]}, "list of text"),
        ({"moves": ["a1", "\ud800"]}, "move 2"),
    ]:
        status, text = ask(server, "/api/think", THINK | changes)
        assert status == 400 and cause in text, changes
    assert ask(server, "/api/think", b" " * (2**20 + 1))[0] == 413
    assert ask(server, "/api/think", b"[" * 100_000)[0] == 400
    assert ask(server, "/../app.py", method="GET")[0] == 404
    stored = {"name": "openspiel:chess", "version": 1, "options": {}}
    record = {"format": "pypolygames game", "format_version": 1, "game": stored}
    assert "not built in" in ask(server, "/api/load", {"text": json.dumps(record)})[1]


def test_a_port_that_is_taken_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"cannot listen on port {port}" in cli.refusal("serve", "--port", port)
