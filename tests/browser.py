"""Uses a page as a person does: by real clicks, taps and keys."""

import time

from playwright.sync_api import expect

OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1"
PHONE = {"has_touch": True, "viewport": {"width": 390, "height": 800}}
SMALL_PHONE = PHONE | {"viewport": {"width": 360, "height": 640}}

expect.set_options(timeout=60_000)


def open_page(browser, address, problems, **options):
    """Errors, dialogs and requests to anywhere else are added to `problems`."""
    page, own = browser.new_page(**options), (address.partition("#")[0], "blob:", "data:")
    page.touch = options.get("has_touch", False)
    page.set_default_timeout(60_000)
    page.on("pageerror", problems.append)
    page.on("dialog", problems.append)
    page.on("request", lambda request: request.url.startswith(own) or problems.append(request.url))
    page.goto(address)
    expect(page.locator("#status")).not_to_be_empty()
    return page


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


def type_into(page, box, text):
    press(page, box)
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(text)


def click(page, *cells):
    for cell in cells:
        press(page, f"[data-cell='{cell}']")


def moves(page):
    return page.locator("#history button").all_text_contents()


def save(page):
    with page.expect_download() as download:
        press(page, "#save")
    return download.value.path()


def load(page, path):
    with page.expect_file_chooser() as chooser:
        press(page, "#load")
    chooser.value.set_files(path)


def box_of(control):
    """There is none if the page draws it anew between finding it and measuring it."""
    return next(filter(None, (control.bounding_box() for _ in range(100))))


def drag(page, *cells):
    (x1, y1), (x2, y2) = (
        (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        for box in (box_of(page.locator(f"[data-cell='{cell}']")) for cell in cells)
    )
    if not page.touch:
        page.mouse.move(x1, y1)
        page.mouse.down()
        page.mouse.move(x2, y2, steps=4)
        page.mouse.up()
        return
    screen = page.context.new_cdp_session(page)
    way = [[{"x": x1 + s * (x2 - x1), "y": y1 + s * (y2 - y1)}] for s in (0, 0.5, 1)]
    events, now = zip(["Start", "Move", "Move", "End"], [*way, []], strict=True), time.time()
    for index, (kind, points) in enumerate(events):
        # A flick, however slow the machine is.
        event = {"type": f"touch{kind}", "touchPoints": points, "timestamp": now + 0.005 * index}
        screen.send("Input.dispatchTouchEvent", event)
