import re
import shlex
import subprocess
import sys

import pytest

from pypolygames.cli import COMMANDS, make_parser
from pypolygames.cli.arguments import normalize
from tests.helpers import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def test_the_flag_reference_is_that_of_the_settings():
    written = subprocess.check_output([sys.executable, ROOT / "docs" / "flags.py"], text=True)
    assert (ROOT / "docs" / "flags.md").read_text() == written, "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_have_real_flags(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
    parser = make_parser(brief=False)
    for block in re.findall(r"(?s)```sh\n(.*?)```", text):
        pattern = rf"pypolygames ((?:{'|'.join(COMMANDS)})\b[^\n|>&]*)"
        for command in re.findall(pattern, block.replace("\\\n", " ")):
            parser.parse_args(normalize(shlex.split(command, comments=True)))
