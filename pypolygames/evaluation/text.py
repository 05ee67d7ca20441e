"""Results in words, for a terminal."""

from collections.abc import Mapping
from typing import Any

from pypolygames.tables import table_lines

Summary = Mapping[str, Any]

_RANDOM_OPENINGS = (
    "The openings are random, which evens the seats out: `playtest` shows who is favoured"
)


def interval(row: Summary, name: str, form: str = "+.0f") -> str:
    return f"{row[f'{name}_low']:{form}} to {row[f'{name}_high']:{form}}"


def describe_match(summary: Summary) -> str:
    games = f"{summary['games']:,} games, {summary['distinct_games']:,} distinct"
    if "mean_return" in summary:
        return (
            f"{summary['player']}: {games}\n  mean return {summary['mean_return']:+.3f} "
            f"(95% interval {interval(summary, 'mean_return', '+.3f')})"
        )
    columns = ["wins", "draws", "losses"]
    rows = [
        [f"as player {number}", *(row[c] for c in columns), *_score_cells(score)]
        for number, (row, score) in enumerate(
            zip(summary["by_seat"], summary["seats"], strict=True), 1
        )
    ]
    if any((others := summary["in_other_seats"]).values()):
        rows.append(["in all seats but one", *(others[c] for c in columns), "", ""])
    rows.append(["in all", *(summary[c] for c in columns), "", ""])
    elo = f"Elo {summary['elo']:+.0f} (95% interval {interval(summary, 'elo')})"
    lines = [
        *table_lines([["", *columns, "score", "95% interval"], *rows], "<>>>>>"),
        f"score {summary['score']:.1%}, "
        + ("and no Elo, as both sides are the same player" if summary["same_player"] else elo),
        *_lead(summary),
        *[_RANDOM_OPENINGS] * (summary["openings"] == "random"),
        *describe_forfeits(summary),
    ]
    if test := summary.get("sprt"):
        answers = {"H0": f"nearer {test['elo0']:+g}", "H1": f"nearer {test['elo1']:+g}"}
        lines.append(f"SPRT: the difference is {answers.get(test['accepted'], 'not yet clear')}")
    return "\n  ".join([f"{summary['player']} against {summary['opponent']}: {games}", *lines])


def _lead(summary: Summary) -> list[str]:
    if "lead" not in summary:
        return []
    return [
        f"its return is {summary['lead']:+.3f} a game from its opponent's (95% interval "
        f"{interval(summary, 'lead', '+.3f')}), with each deal played from every seat"
    ]


def describe_exploitability(summary: Summary) -> str:
    value, name = summary["exploitability"], summary["player"]
    if summary["exact"]:
        how = f"exactly, over {summary['information_sets']:,} information sets"
        return f"{name}: exploitability {value:.4f}, {how}"
    return (
        f"{name}: exploitability at least {summary['lower_bound']:.4f}\n"
        f"  A response that was trained against it gains {value:+.4f} (95% interval "
        f"{interval(summary, 'exploitability', '+.4f')}). A better one may gain more"
    )


def _score_cells(seat: Summary | None) -> list[str]:
    return (
        [f"{seat['score']:.0%}", f"{seat['low']:.0%} to {seat['high']:.0%}"] if seat else ["", ""]
    )


def rating_rows(summary: Summary) -> list[list[str]]:
    """A header, then a row for each player."""
    alone = "mean_return" in summary["ratings"][0]
    rows = [["player", "Elo", "95% interval", "games"] + ["mean return", "95% interval"] * alone]
    for row in summary["ratings"]:
        spread = "anchor" if row["name"] == summary["anchor"] else interval(row, "elo")
        rows.append([row["name"], f"{row['elo']:+.0f}", spread, f"{row['games']:,}"])
        if alone:
            rows[-1] += [f"{row['mean_return']:+.3f}", interval(row, "mean_return", "+.3f")]
    return rows


def describe_tournament(summary: Summary) -> str:
    rows = rating_rows(summary)
    return "\n".join(
        [*table_lines(rows, "<".ljust(len(rows[0]), ">")), *describe_forfeits(summary)]
    )


def arm_rows(summary: Summary) -> list[list[str]]:
    """A header, then a row for each arm."""
    rows = [["arm", "Elo", "95% interval", "by seed", "mean steps"]]
    for arm in summary["arms"]:
        lasts = [run[-1] for run in arm["runs"]]
        spread = "anchor" if arm is summary["arms"][0] else interval(arm, "elo")
        seeds = ", ".join(f"{last['elo']:+.0f}" for last in lasts)
        steps = sum(last["step"] for last in lasts) / len(lasts)
        rows.append([arm["name"], f"{arm['elo']:+.0f}", spread, seeds, f"{steps:,.0f}"])
    return rows


def describe_comparison(summary: Summary) -> str:
    return "\n".join(table_lines(arm_rows(summary), "<>>>>"))


def describe_forfeits(summary: Summary) -> list[str]:
    return [
        f"{row['player']} forfeited {row['games']} game{'s' * (row['games'] > 1)}: "
        f"it {row['reason']}. Those openings do not count"
        for row in summary["forfeits"]
    ]
