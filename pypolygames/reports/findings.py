"""A run in sentences: how strong it is, whether it still improves, and what limits it."""

import dataclasses
from collections.abc import Iterator
from typing import Any, NamedTuple

from pypolygames.evaluation.tally import to_score
from pypolygames.output import clock
from pypolygames.params.model import TABLE_MODEL
from pypolygames.params.train import USUAL_LRS
from pypolygames.reports.history import History

# Elo for a doubling of the time: the least that is worth it, and the most that may hide in the
# interval of a run that is called level.
WORTHWHILE_GAIN, MOST_HIDDEN_GAIN = 15, 45
MOST_CUT_OFF = 0.2  # of self-play's games
LEAST_LR_SHARE = 1 / 30  # of the usual
MOST_RULES_SHARE = 0.25  # of the cores
MOST_LOSS_GAP = 0.15  # of the loss, between fresh positions and those that are trained on
LEAST_WAIT = 0.1  # of the learner's time, if self-play is what it waits for


class Finding(NamedTuple):
    kind: str  # for programs
    text: str


@dataclasses.dataclass(frozen=True)
class Findings:
    strength: str
    trend: Finding
    limit: Finding

    def sentences(self) -> list[str]:
        return [own for own in (self.strength, self.trend.text, self.limit.text) if own]


def findings_of(run: History) -> Findings:
    return Findings(_strength(run), trend := _trend(run), next(_limits(run, trend.kind)))


def summary_of(run: History) -> dict[str, Any]:
    found = findings_of(run)
    return {
        "name": run.name,
        "seconds": run.seconds,
        **({"mcts": run.lead[0].simulations} | run.lead[1].fields("elo") if run.lead else {}),
        **(run.gain.fields("elo_per_doubling") if run.gain else {}),
        "trend": found.trend.kind,
        "limit": found.limit.kind,
        "sentences": found.sentences(),
    }


def _strength(run: History) -> str:
    if not run.lead:
        cause = ", as --eval_share is 0" if run.settings.get("eval_share") == 0 else " yet"
        return f"It has not been rated{cause}: `pypolygames eval` plays a match."
    baseline, lead = run.lead
    score, low, high = map(to_score, dataclasses.astuple(lead))
    words = next(words for least, words in _WORDS if score >= least)
    search = "a short" if run.recent("exploration") is None else "no"
    return (
        f"After {clock(run.curve[-1].seconds)}, and with {search} search, it is {words} pure MCTS "
        f"with {baseline.simulations:,} simulations: it scores {score:.0%} (95% interval {low:.0%} "
        f"to {high:.0%}), a lead of {lead.value:+.0f} Elo."
    )


_WORDS = [
    (0.8, "far stronger than"),
    (0.6, "stronger than"),
    (0.4, "about level with"),
    (0.2, "weaker than"),
    (0.0, "far weaker than"),
]


def _trend(run: History) -> Finding:
    if (gain := run.gain) is None:
        return Finding(
            "unknown", "It is too early to say whether more time would help." * bool(run.curve)
        )
    figure = (
        f"each doubling of the time has lately brought {gain.value:+.0f} Elo "
        f"({gain.low:+.0f} to {gain.high:+.0f})"
    )
    if gain.low > 0 and gain.value >= WORTHWHILE_GAIN:
        return Finding("climbing", f"It is still improving, so more time would help: {figure}.")
    if gain.high < -WORTHWHILE_GAIN:
        return Finding("falling", f"It is getting weaker: {figure}. Try a lower --lr.")
    if gain.high < MOST_HIDDEN_GAIN and run.recent("exploration") is not None:
        advice = "But sound mixed strategies score about evenly: `eval --exploitability` says more"
        return Finding("unknown", f"Its matches show no more gain: {figure}. {advice}.")
    if gain.high < MOST_HIDDEN_GAIN:
        return Finding(
            "level", f"It has levelled off, so more time alone will do little: {figure}."
        )
    advice = "A larger --eval_share plays more"
    return Finding("unknown", f"Too few games show whether it still improves: {figure}. {advice}.")


def _limits(run: History, trend: str) -> Iterator[Finding]:
    """The gravest first."""
    if not run.epochs:
        yield Finding("unknown", "")
    if (share := run.recent("cut_off_rate") or 0) > MOST_CUT_OFF:
        yield Finding(
            "cut_off",
            f"{min(share, 1):.0%} of its games are cut off at the limit of plies, and teach "
            "little. Raise max_plies, or have the rules score a game that runs so long.",
        )
    usual, lr = USUAL_LRS.get(str(run.settings.get("optimizer")).lower()), run.settings.get("lr")
    if usual and isinstance(lr, int | float) and lr < LEAST_LR_SHARE * usual:
        yield Finding(
            "learning_rate",
            f"The learner holds it back: --lr {lr:g} hardly moves the weights. Try --lr {usual:g}.",
        )
    if (share := run.recent("rules_share") or 0) > MOST_RULES_SHARE:
        yield Finding(
            "rules",
            f"The rules hold it back: they take about {min(share, 1):.0%} of the cores. "
            "Rules that declare their state are compiled; `pypolygames check_game` says if these "
            "are, and how fast they run.",
        )
    loss, fresh = run.recent("loss"), run.recent("fresh_loss")
    if loss and fresh and fresh > (1 + MOST_LOSS_GAP) * loss + 0.05:
        yield Finding(
            "overfitting",
            f"It overfits: its loss is {fresh:.2f} on fresh positions, and {loss:.2f} on those "
            "that it trains on. Try a lower --sample_ratio, or a larger --replay_capacity.",
        )
    has_tables = run.settings.get("model_name") == TABLE_MODEL
    if trend == "level":
        yield Finding(
            "capacity",
            "Either it plays about as well as this game allows, or its network is full: a new run "
            f"with {'--method mcts' if has_tables else 'more --blocks and --channels'} "
            "would show which.",
        )
    if (waits := run.recent("time_waiting") or 0) < LEAST_WAIT:
        faster = "A faster core" if has_tables else "A GPU, or a faster one,"
        yield Finding(
            "learner",
            f"The learner sets the pace, as it hardly ever waits for games. {faster} would help "
            "most, or else a lower --sample_ratio.",
        )
    yield Finding(
        "self_play",
        f"Self-play sets the pace: the learner waits for games {waits:.0%} of the time. More cores "
        "would help most, or workers on other machines, with --listen.",
    )
