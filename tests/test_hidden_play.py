"""Nothing that decides for a seat, or is shown to it, depends on what it cannot see."""

import collections
import itertools
import json
import random
import re
import signal
from pathlib import Path

import pytest
from playwright.sync_api import expect

import pypolygames
from pypolygames import _core
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.evaluation import levels
from pypolygames.games import loading
from pypolygames.models.spec import ModelSpec
from pypolygames.notation import record
from pypolygames.params.common import InferenceSettings
from pypolygames.params.play import ServeSettings
from pypolygames.play.web import app
from pypolygames.play.web.service import EngineService
from pypolygames.players import Budget, SearchPlayer
from pypolygames.players.agent import Agent
from tests.browser import choose, load, moves, open_page, press, save
from tests.helpers import ROOT, TINY, converse, process, user_game, wait_until
from tests.hidden_games import DECK, Jumble, Tricks, decisions, played
from tests.own_games import Kuhn

HEARTS = ROOT / "examples/hearts.py"
CARD = r"[2-9TJQKA][CDSH]"


@pytest.fixture
def tricks():
    Path("tricks.py").write_text(
        "from tests import hidden_games\n\nclass Trio(hidden_games.Tricks):\n    pass\n"
    )
    return "tricks.py"


def untrained_agent(game, *, is_even=False):
    checkpoint = Checkpoint.untrained(ModelSpec.default(game._core, 1, 16), 0)
    for weight in checkpoint.weights.values() if is_even else ():
        weight.zero_()
    return Agent(checkpoint, InferenceSettings(devices=("cpu",)))


def experience(state):
    """All that the mover has been shown and has done, by the rules' own word and not the core's."""
    seat, game, seen = state.player, state.game, []
    if adapter := loading.adapter_of(game._core):
        position = adapter.referee.start()
        for move in [*state.moves, None]:
            if position.mover >= 0:
                seen.append(
                    (position.mover, adapter.view(position, seat), position.mover == seat and move)
                )
            if move:
                names = [adapter.action_name(position, i) for i in range(len(position.options))]
                position = adapter.referee.after(position, position.options[names.index(move)])
        return repr(seen)
    import pyspiel

    theirs, ours = (
        pyspiel.load_game_as_turn_based(game.name.partition(":")[2]).new_initial_state(),
        game.new_state(),
    )
    for move in state.moves:
        theirs.apply_action(theirs.legal_actions()[ours.legal_moves().index(move)])
        ours.play(move)
    return theirs.information_state_string(seat)


def twins(game, count, every=1):
    """Pairs of different states that their mover cannot tell apart."""
    pairs = []
    for seed, state in enumerate(decisions(game, count * every)[::every]):
        twin = played(game, _core.drawn_to_fit(state._core, seed).moves())
        assert twin.player == state.player and experience(twin) == experience(state)
        pairs += [(state, twin)] * (twin.moves != state.moves)
    assert len(pairs) >= count // 3
    return pairs


GAMES = [Tricks, Jumble, Kuhn, "openspiel:leduc_poker", "openspiel:phantom_ttt"]
GAMES += ["openspiel:goofspiel(imp_info=True,num_cards=4)"]


@pytest.mark.parametrize("name", GAMES, ids=lambda own: getattr(own, "__name__", own))
def test_states_that_a_seat_cannot_tell_apart_give_it_the_same(name):
    game = pypolygames.load_game(name)
    agent, mcts = untrained_agent(game), SearchPlayer("", Budget(12)).search_agent(game._core)

    def all_that_it_gets(state):
        (found,) = _core.analyze(mcts, [state._core], 7, lambda: None)
        onlooker = _core.Onlooker(game._core, state.player)
        analyses = [agent.analyze(state, num_rollouts=count) for count in (0, 12)]
        return (
            [(own.policy, own.value, own.values) for own in analyses],
            _core.search_json(game._core, found),
            _core.seat_position_json(state._core, onlooker, 7),
            state.seen_by(state.player),
            state.planes().tobytes(),
        )

    for state, twin in twins(game, 8):
        assert all_that_it_gets(state) == all_that_it_gets(twin), (state, twin)


def test_the_server_gives_them_the_same_bytes(tricks):
    game = pypolygames.load_game(tricks)

    def replies(state):
        random.seed(0)
        service = EngineService(ServeSettings(game=tricks, devices=("cpu",), seed=1))
        (opponent,) = service.opponents_for("Trio")
        asked = {"game": "Trio", "moves": state._core.sealed_moves(1), "seat": state.player}
        asked |= {"opponent": opponent, "role": -1, "simulations": 12, "milliseconds": 5000}
        return [app._json(200, call(service, asked)).body for call in (app._position, app._think)]

    for state, twin in twins(game, 4):
        assert replies(state) == replies(twin)


def test_worlds_are_weighted_by_their_odds_and_by_how_the_others_play():
    class Bent(pypolygames.Rules):
        """The second bets on a bent coin, of which it has a noisy sign."""

        coin, sign = pypolygames.Flag(seen_by="nobody"), pypolygames.Flag()
        players, bet = 1, pypolygames.Choice([True, False])

        def setup(self):
            self.coin = self.roll({True: 0.8, False: 0.2})
            self.sign = self.roll({self.coin: 0.9, not self.coin: 0.1})

        def legal_moves(self):
            return ["heads", "tails"]

        def play(self, move):
            self.bet = move == "heads"

        def result(self):
            return None if self.bet is None else [1 if self.bet == self.coin else -1]

    game = pypolygames.load_game(Bent)
    found = untrained_agent(game).analyze(played(game, "True False"), num_rollouts=400)
    heads = 0.8 * 0.1 / (0.8 * 0.1 + 0.2 * 0.9)
    assert found.values["heads"] == pytest.approx(2 * heads - 1, abs=0.03)

    # This run's second player bets after a pass with a king, and seldom with a jack.
    agent = pypolygames.load_agent(ROOT / "tests/data/hidden/kuhn")
    bets = [
        agent.analyze(played(agent.game, f"Deal:1 Deal:{c} Pass"), 0).policy["Bet"] for c in "02"
    ]
    found = agent.analyze(played(agent.game, "Deal:1 Deal:0 Pass Bet"), num_rollouts=800)
    assert found.values["Bet"] == pytest.approx((bets[0] - bets[1]) / sum(bets), abs=0.05)
    assert found.values["Bet"] < -0.2


def test_compiled_rules_are_fitted_deep_into_a_game(monkeypatch):
    monkeypatch.setenv("POLYGAMES_INTERPRET", "")
    game = pypolygames.load_game(HEARTS)
    assert not game._core.in_python
    for state, twin in twins(game, 7, every=4):
        assert state.planes().tobytes() == twin.planes().tobytes()
        known = _core.Onlooker(game._core, state.player).names(state._core)
        passes, plays = known[51:63], known[63:]
        assert plays == state.moves[63:] and not any(known[:51])
        assert all(not name for i, name in enumerate(passes) if i // 3 != state.player)


def test_among_few_worlds_a_search_follows_a_lead_but_not_noise():
    game = pypolygames.load_game(user_game("rps"))
    agent, even = (
        untrained_agent(game, is_even=True),
        dict.fromkeys(["rock", "paper", "scissors"], 1 / 3),
    )
    for state in game.new_state(), played(game, "rock"):
        for rollouts in 30, 100, 400:
            assert agent.analyze(state, rollouts).policy == pytest.approx(even, abs=0.03)
    state_with_king = (game := pypolygames.load_game("openspiel:kuhn_poker")).new_state()
    for place in 0, -1, -1:  # the jack bets into the king
        state_with_king.play(state_with_king.legal_moves()[place])
    agent, call = untrained_agent(game), state_with_king.legal_moves()[-1]
    raw, searched = (agent.analyze(state_with_king, n).policy[call] for n in (0, 100))
    assert raw < 0.6 < 0.8 < searched


def test_a_player_draws_its_moves_and_one_in_python_cannot_peek():
    game = pypolygames.load_game(user_game("rps"))
    agent, state = untrained_agent(game), played(game, "rock")
    assert {agent.analyze(state, num_rollouts=0).move for _ in range(100)} == {*state.legal_moves()}
    beats = {"rock": "paper", "paper": "scissors", "scissors": "rock"}

    def cheat(state):
        return beats[state.moves[0]] if state.moves else "rock"

    for player in cheat, "mcts:30":
        match = pypolygames.evaluate(player, "random", game=game, num_game_eval=120)
        assert match["by_seat"][1]["wins"] < 35 and match["lead_low"] < 0 < match["lead_high"]


def test_each_deal_is_played_from_every_seat(cli, tricks):
    flags = ["--checkpoint=random", "--opponent=mcts:2", "--num_game_eval=12", "--out=games"]
    (summary,) = cli.json("eval", f"--game={tricks}", *flags)
    deals = collections.defaultdict(set)
    for game in record.split(Path("games/games.jsonl").read_text()):
        deals[*game["moves"][:9]].add(tuple(name == "random" for name in game["players"]))
    assert [len(seatings) for seatings in deals.values()] == [6, 6] and summary[
        "openings"
    ] == "none"


def test_a_sealed_move_is_the_move_and_a_sealed_roll_has_its_odds():
    game = pypolygames.load_game(Jumble)
    for seed, state in enumerate(decisions(game, 10)):
        assert played(game, state._core.sealed_moves(seed)).moves == state.moves
    state, onlooker = played(game, "0")._core, _core.Onlooker(game._core, 1)
    rolls = (json.loads(_core.seat_position_json(state, onlooker, i))["roll"] for i in range(400))
    counts = collections.Counter(played(game, ["0", roll]).moves[-1] for roll in rolls)
    assert counts == pytest.approx({"1-1": 100, "1-2": 200, "2-2": 100}, abs=35)


def test_the_terminal_shows_a_person_only_their_own_cards(cli, monkeypatch, tricks):
    deal = "1a 2a 3a 4a 5a 1b 2b 3b 4b"
    Path("dealt.jsonl").write_text(
        record.to_line(
            record.Record(
                (g := pypolygames.load_game(tricks))._core,
                ["human", "a", "b"],
                played(g, deal)._core,
            )
        )
    )
    assert not re.search(r'"[1-5][ab]"', Path("dealt.jsonl").read_text())
    flags = ["human", f"--game={tricks}", "--pure_mcts", "--num_rollouts=4", "--human_first"]
    typed = ["load dealt.jsonl", "history", "1a", "hint", "history", "save later.jsonl"]
    converse(cli, monkeypatch, "\n".join(typed), *flags)
    after_loading = cli.out.split("your move> ", 1)[1]
    assert {card for card in DECK if card in after_loading} == {"1a", "2a", "3a"}
    assert "plays something unseen" in after_loading and "1a ? ?" in after_loading
    assert record.from_line(Path("later.jsonl").read_text()).state.moves()[:10] == [
        *deal.split(),
        "1a",
    ]

    converse(cli, monkeypatch, "\nload dealt.jsonl\n\n1a\n\nhistory", *flags, "--people=2")
    _, _, first, second = cli.out.split("Press Enter")
    assert "4a" not in first and "4a" in second and "2a" not in second and "1a" not in second
    for protocol in "gtp", "uci", "tp":
        assert "hides information" in cli.refusal(protocol, f"--game={tricks}", "--pure_mcts")


def cards_on(page):
    return set(re.findall(CARD, page.locator("main").inner_text()))


def take_turn(page):
    page.locator("body[data-turn=person], body[data-turn=over]").wait_for()
    ply = page.get_attribute("body", "data-ply")
    if is_on := page.get_attribute("body", "data-turn") == "person":
        press(page, page.locator("#choices button").first)
        expect(page.locator("body")).not_to_have_attribute("data-ply", ply)
    return is_on


def test_a_whole_game_of_cards_in_an_exported_page(cli, browser, monkeypatch):
    monkeypatch.setattr(levels, "_MOST_SECONDS", 0.1)
    monkeypatch.setenv("POLYGAMES_INTERPRET", "")
    cli("train", "--game", HEARTS, *TINY, "--num_epoch=0", "--eval_share=0", "--checkpoint_dir=run")
    cli("export", "--game", HEARTS, "--checkpoint=run", "--out=bot.html")
    Path("bot.html").write_text(  # no pause between moves
        Path("bot.html").read_text().replace("LEAST_MILLISECONDS = 300", "LEAST_MILLISECONDS = 0")
    )
    problems = []
    page = open_page(browser, Path("bot.html").absolute().as_uri(), problems)
    page.locator("body[data-turn=person]").wait_for()
    hand = cards_on(page)
    assert len(hand) == 13 and "13 hidden" in page.inner_text("#picture")
    for _ in range(3):
        take_turn(page)
    page.locator("body[data-turn=person]").wait_for()
    saved = save(page)
    assert not re.search(
        rf'"{CARD}"', saved.read_text() + page.evaluate("JSON.stringify(localStorage)")
    )
    so_far = record.from_line(saved.read_text()).state.moves()
    assert hand == set(so_far[:13])
    assert cards_on(page) == hand | {*so_far[60:]}  # what it was passed, and what has been played

    while take_turn(page):
        pass
    ended = record.from_line(save(page).read_text())
    assert ended.state.player == _core.NOBODY and ended.returns == pytest.approx(
        ended.state.returns
    )
    assert moves(page)[-52:] == ended.state.moves()[-52:]
    load(page, saved)
    expect(page.locator("body")).to_have_attribute("data-ply", str(len(so_far)))
    assert not problems


def test_two_people_share_a_served_page(browser, tricks):
    with process("serve", "--game", tricks, "--port=0", "--json") as child:
        wait_until(lambda: "url" in child.output(), child)
        problems, replies = [], []
        page = open_page(
            browser, re.search(r"http://127.0.0.1:[0-9]+/", child.output())[0], problems
        )
        page.locator("body[data-turn=person]").wait_for()
        choose(page, page.locator("#seats select").nth(1), "You")
        page.on("response", replies.append)
        hands = []
        for _ in range(2):
            page.locator("body[data-turn=veiled]").wait_for()
            assert not re.search("[1-5][ab]", page.locator("main").inner_html())
            press(page, "#unveil")
            page.locator("body[data-turn=person]").wait_for()
            hands.append(set(re.findall(r"\b[1-5][ab]\b", page.locator("main").inner_text())))
            take_turn(page)
        page.locator("body[data-turn=veiled]").wait_for()
        assert list(map(len, hands)) == [3, 3] and not hands[0] & hands[1]
        told = itertools.chain(*(re.findall(r"\b[1-5][ab]\b", own.text()) for own in replies))
        assert set(told) == hands[0] | hands[1] and not problems
        child.send_signal(signal.SIGINT)
        assert child.wait(60) == 130
