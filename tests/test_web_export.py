"""Exported pages in a real browser, and modules under Node."""

import json
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

import pypolygames
from examples.quoridor import steps_across
from pypolygames import _core
from pypolygames.checkpoint.format import write_checkpoint
from pypolygames.errors import UserError
from pypolygames.evaluation import levels
from pypolygames.export import wasm
from pypolygames.games import layout, loading
from pypolygames.notation import record
from tests.browser import PHONE, choose, click, load, moves, open_page, press, save
from tests.helpers import (
    ROOT,
    TINY,
    analyses,
    find_program,
    largest_gap,
    random_lines,
    read_lines,
    stirred,
)
from tests.test_alphabeta import arbitrary

KALAH = ROOT / "examples/by_hand/kalah.py"


@pytest.fixture(autouse=True)
def short_calibration(monkeypatch):
    monkeypatch.setattr(levels, "_MOST_SECONDS", 0.3)


def untrained(cli, game):
    cli("train", "--game", game, *TINY, "--num_epoch=0", "--eval_share=0", "--checkpoint_dir=run")
    return ["--game", game, "--checkpoint=run"]


def node(script):
    """What the script logs as JSON, with `loadBot` from bot.mjs."""
    Path("main.mjs").write_text(f'import {{ loadBot }} from "./bot.mjs";\n{script}')
    done = subprocess.run([find_program("node"), "main.mjs"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    return json.loads(done.stdout)


def play_by_clicks(page, state, move):
    ply = str(len(state.moves()))
    click(page, *layout.cells_of(state, [move])[0])
    if page.get_attribute("body", "data-ply") == ply and page.locator("#choices button").count():
        button = page.locator(f"#choices [title='{move}']")
        press(page, button.or_(page.get_by_role("button", name=move, exact=True)).first)
    expect(page.locator("body")).not_to_have_attribute("data-ply", ply)


def losing_move(state):
    """One that lets the other side win at once, as every level does, or that leads to one."""

    def after(position, move):
        (position := position.copy()).play(move)
        return position

    def preference(move):
        own = after(state, move)
        replies = own.legal_moves() if own.player == 1 else []
        loses = any(after(own, reply).returns[1] == 1 for reply in replies)
        is_king = any(c.name == move[:2] and c.piece.upper() == "K" for c in state.board().cells)
        return loses, move in ("f2f3", "g2g4"), is_king and move[3]

    return max(state.legal_moves(), key=lambda move: tuple(map(str, preference(move))))


@pytest.mark.parametrize(
    "name",
    [
        "Hex9",
        *(
            pytest.param(own, marks=pytest.mark.deep)
            for own in ("domineering.cc", "Connect4", "Chess", "Einstein")
        ),
    ],
)
def test_a_whole_game_in_a_page_from_disk_with_no_network(cli, browser, name):
    name = str(ROOT / "examples" / name) if "." in name else name
    shipped = name in ("Connect4", "Hex9")
    flags = [f"--checkpoint=pretrained:{name}"] if shipped else untrained(cli, name)
    cli("export", *flags, "--out=bot.html")
    assert str(ROOT) not in Path("bot.html").read_text()
    device = PHONE if name == "Hex9" else {}
    page = open_page(
        browser, Path("bot.html").absolute().as_uri(), problems := [], offline=True, **device
    )
    page.on("console", lambda message: problems.append(message.text))
    choose(page, page.locator("#level"), "Level 8" if shipped else "Level 1: beginner")
    while page.locator("body:not([data-turn=engine])").get_attribute("data-turn") == "person":
        state = record.from_content(read_lines(save(page))[0]).state
        play_by_clicks(page, state, losing_move(state))
    (saved,) = read_lines(path := save(page))
    state = record.from_content(saved).state
    assert state.moves()[-3:] == moves(page)[-3:]
    assert state.player == _core.NOBODY or "resigns" in page.text_content("#status")

    press(page, "#new")
    expect(page.locator("#earlier button")).to_have_count(1)
    load(page, path)
    page.locator("body[data-turn=over]").wait_for()
    page.reload()
    page.locator("body[data-turn=over]").wait_for()
    Path("other.jsonl").write_text(json.dumps(saved | {"moves": ["zz"]}))
    load(page, "other.jsonl")
    expect(page.locator("#error")).to_contain_text("'zz' is not a legal move")
    page.close()
    assert not problems


def shortest_way(rules, moves):
    """In Quoridor: a step that shortens the pawn's way."""
    barred = {s for wall in rules.walls.items() if wall[1] for s in steps_across(*wall)}

    def length(move):
        (after := rules.copy()).play(move)
        return len(after.path(rules.player, barred))

    return min((own for own in moves if len(own) == 2 and isinstance(own[0], int)), key=length)


def hindmost(rules, moves):
    """In Backgammon: the first that is listed."""
    return moves[0]


@pytest.mark.parametrize(
    ("name", "strategy"),
    [("quoridor", shortest_way), pytest.param("backgammon", hindmost, marks=pytest.mark.deep)],
)
def test_a_whole_game_in_a_page_that_was_exported_from_python(cli, browser, name, strategy):
    file = ROOT / f"examples/{name}.py"
    cli("export", *untrained(cli, file), "--out=bot.html")
    assert str(ROOT) not in Path("bot.html").read_text()
    page = open_page(browser, Path("bot.html").absolute().as_uri(), problems := [], offline=True)
    page.evaluate("const wait = setTimeout; window.setTimeout = (then) => wait(then); 0")
    choose(page, page.locator("#level"), "Level 1: beginner")
    adapter = loading.adapter_of(game := loading.load(str(file)))
    position, state = adapter.referee.start(), _core.State(game)
    while True:
        turn = page.locator("body[data-turn=person], body[data-turn=over]").get_attribute(
            "data-turn"
        )
        for move in moves(page)[len(state.moves()) :]:
            option = position.options[state.legal_moves().index(move)]
            position = adapter.referee.after(position, option)
            state.play(move)
        if turn == "over":
            break
        move = state.legal_moves()[
            position.options.index(strategy(position.rules, position.options))
        ]
        play_by_clicks(page, state, move)
    assert state.player == _core.NOBODY or "resigns" in page.text_content("#status")
    assert len(state.moves()) >= 13 and not problems  # in Quoridor: six steps and a jump
    page.close()


@pytest.mark.parametrize("planes", [{}, {"history": 2, "geometric_features": True}])
def test_the_module_answers_as_the_python_agent_does(cli, planes):
    stirred("Connect4", "net.pt.gz", blocks=2, channels=24, **planes)
    cli("export", "--checkpoint=net.pt.gz", "--out=bot.mjs")
    lines = random_lines("Connect4", 40)
    raw, searched, mistakes, again = node(f"""
        const [bot, lines] = [await loadBot(), {json.dumps(lines)}];
        const all = (options) => Promise.all(lines.map((moves) => bot.analyze(moves, options)));
        const [raw, searched] = [await all({{ numRollouts: 0 }}), await all({{ numRollouts: 50 }})];
        const mistakes = await Promise.all([
          bot.analyze(["9"]), bot.analyze([..."1212121"]), bot.analyze("44"),
          bot.analyze([], {{ level: 11 }}), bot.analyze([], {{ rollouts: 1 }}),
        ].map((answer) => answer.catch((error) => error.message)));
        console.log(JSON.stringify([raw, searched, mistakes, await all({{ numRollouts: 0 }})]));
    """)
    for own, wanted in zip(raw, analyses(cli, "net.pt.gz", lines), strict=True):
        assert own["value"] == pytest.approx(wanted["value"], abs=1e-3)
        assert own["policy"] == pytest.approx(wanted["policy"], abs=1e-3)
    wanted = analyses(cli, "net.pt.gz", lines, "--num_rollouts=50")
    assert sum(a["move"] == b["move"] for a, b in zip(searched, wanted, strict=True)) >= 38
    causes = ["not a legal move", "is over", "array", "from 1 to 10", "no option rollouts"]
    assert all(cause in told for cause, told in zip(causes, mistakes, strict=True)) and again == raw


@pytest.mark.deep
def test_the_module_of_a_table_network_searches_as_the_python_agent_does(cli):
    write_checkpoint(Path("net.pt.gz"), arbitrary("Connect4"))
    cli("export", "--checkpoint=net.pt.gz", "--out=bot.mjs")
    lines = random_lines("Connect4", 20)
    searched = node(f"""
        const [bot, lines] = [await loadBot(), {json.dumps(lines)}];
        const answers = lines.map((moves) => bot.analyze(moves, {{ numRollouts: 50 }}));
        console.log(JSON.stringify(await Promise.all(answers)));
    """)
    wanted = analyses(cli, "net.pt.gz", lines, "--num_rollouts=50")
    assert [own["move"] for own in searched] == [own["move"] for own in wanted]
    assert largest_gap(searched, wanted) < 1e-4


def test_node_plays_kalahs_twin_and_names_its_first_difference(cli):
    cli("export", *untrained(cli, KALAH), "--out=bot.mjs")
    played, policy, faults = node(f"""
        import {{ Kalah }} from "{KALAH.with_suffix(".mjs").as_uri()}";
        const [own, moves] = [new Kalah(), []];
        const bot = await loadBot({{ rules: own }});
        own.play(1);
        while (!(await bot.position(moves)).returns) {{
          moves.push((await bot.analyze(moves, {{ level: 1 + (moves.length % 9) }})).move);
        }}
        const twins = [
          undefined,
          new Kalah(3),
          new (class extends Kalah {{
            play(move) {{ const p = this.player; super.play(move); this.player = 1 - p; }}
          }})(),
          new (class extends Kalah {{ result() {{ return super.result()?.reverse(); }} }})(),
          new (class extends Kalah {{ copy() {{ return this; }} }})(),
        ];
        const fault = (rules) => loadBot({{ rules }}).catch((error) => error.message);
        const faults = await Promise.all(twins.map(fault));
        const {{ policy }} = await bot.analyze(moves.slice(0, 5), {{ numRollouts: 0 }});
        console.log(JSON.stringify([moves, policy, faults]));
    """)
    assert record.replay(loading.load(str(KALAH)), played).player == _core.NOBODY
    (wanted,) = analyses(cli, "run", [played[:5]], "--game", KALAH)
    assert policy == pytest.approx(wanted["policy"], abs=1e-3)
    causes = ["loadBot({ rules })", "at the start: number 3 of planes(0) is 1, not 0"]
    causes += [": player is", "of result() is", "played in a copy"]
    assert all(cause in told for cause, told in zip(causes, faults, strict=True)), faults
    assert "--out FILE.mjs" in cli.refusal(
        "export", "--game", KALAH, "--checkpoint=run", "--out=a.html"
    )


DICE = """
import pypolygames

class Dice(pypolygames.Rules):
    all_moves = [(0, 0), (0, 1), "stop"]

    def __init__(self):
        self.total, self.rolling = 0, False

    def legal_moves(self):
        return self.all_moves

    def chances(self):
        return {1: 0.75, 2: 0.25} if self.rolling else None

    def play(self, move):
        if self.rolling:
            self.total, self.player = self.total + move, 1 - self.player
        self.rolling = not self.rolling

    def result(self):
        return None if self.total < 5 else [1, -1] if self.player else [-1, 1]

    def planes(self, player):
        return [[[self.total, player]]]
"""


def test_a_twin_may_be_a_plain_object_with_dice_and_cells(cli):
    Path("dice.py").write_text(DICE)
    cli("export", *untrained(cli, "dice.py"), "--out=bot.mjs")
    analysis, position, fault = node("""
        const twin = (odds) => ({
          player: 0, total: 0, rolling: false,
          legal_moves: () => ["stop", [0, 1], [0, 0]],
          chances() { return this.rolling ? new Map([[2, odds], [1, 1 - odds]]) : null; },
          play(move) {
            if (this.rolling) [this.total, this.player] = [this.total + move, 1 - this.player];
            this.rolling = !this.rolling;
          },
          result() { return this.total < 5 ? null : this.player ? [1, -1] : [-1, 1]; },
          planes(player) { return [[[this.total, player]]]; },
        });
        const bot = await loadBot({ rules: twin(0.25) });
        const analysis = await bot.analyze(["a1", "2", "b1", "1"], { numRollouts: 2000 });
        const fault = await loadBot({ rules: twin(0.5) }).catch((error) => error.message);
        console.log(JSON.stringify([analysis, await bot.position(["stop"]), fault]));
    """)
    assert analysis["policy"].keys() == {"a1", "b1", "stop"}
    assert analysis["value"] == pytest.approx(-0.5, abs=0.05)  # it wins only on a 2
    assert position["roll"] in ("1", "2") and "the probability of 2 is 0.5, not 0.25" in fault


def test_each_built_in_game_has_its_sources():
    for family in _core.families():
        sources = wasm.rules_sources(_core.load_game(family.examples[0]))
        assert any(f'"{family.name}"' in path.read_text() for path in sources)


def test_what_cannot_run_in_a_browser_is_refused(cli, monkeypatch):
    stirred("Hex5", "zoo.pt.gz", model_name="DeepConvConvLogitModel")
    assert "only the default network" in cli.refusal(
        "export", "--checkpoint=zoo.pt.gz", "--out=a.mjs"
    )
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(UserError, match="`wasm` extra: pip install 'ziglang"):
        wasm.compile_player(pypolygames.load_game("Hex5")._core, None)
