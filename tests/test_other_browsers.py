"""An exported page, from disk, in Firefox and in Safari's engine. Selenium drives those."""

import os
import subprocess
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

from pypolygames.cli import main
from tests.helpers import find_program


def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = find_program("firefox-esr")
    options.add_argument("-headless")
    options.set_preference("network.dns.disabled", True)  # it would call home
    return webdriver.Firefox(options, webdriver.FirefoxService(find_program("geckodriver")))


def webkit():
    options = webdriver.WebKitGTKOptions()
    options.binary_location = str(next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser")))
    options.add_argument("--automation")
    service = webdriver.WebKitGTKService(find_program("WebKitWebDriver"), env=dict(os.environ))
    return webdriver.WebKitGTK(options, service)


@pytest.fixture
def screen(monkeypatch):
    command = [find_program("Xvfb"), "-displayfd", "1", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        yield
        server.terminate()


def play_to_the_end(browser, page):
    browser.get(page.as_uri())
    body, wait = browser.find_element(By.TAG_NAME, "body"), WebDriverWait(browser, 60, 0.02)
    for ply in range(0, 81, 2):
        wait.until(
            lambda _, ply=ply: (
                body.get_attribute("data-turn") == "over"
                or (body.get_attribute("data-turn"), body.get_attribute("data-ply"))
                == ("person", str(ply))
            )
        )
        if body.get_attribute("data-turn") == "over":
            break
        free = browser.find_element(By.CSS_SELECTOR, "[data-cell]:not(:has(.stone)) .touch")
        webdriver.ActionChains(browser, duration=0).click(free).perform()
    return browser.find_element(By.ID, "status").text, ply


def test_a_whole_game_by_clicks(screen):
    find_program("WebKitWebDriver")
    assert main(["export", "--checkpoint=pretrained:Hex9", "--out=bot.html"]) == 0
    for launch in webkit, firefox:
        with launch() as browser:
            status, plies = play_to_the_end(browser, Path("bot.html").absolute())
        assert status.endswith(" wins") and plies >= 16, launch.__name__
