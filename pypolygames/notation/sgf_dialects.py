"""What some servers and programs write in SGF, as the standard would have it."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

Node = Mapping[str, Sequence[str]]  # each property's values

_OTHER_COLOUR = {"B": "W", "W": "B"}
_WINNER = re.compile(r"([黑黒흑])|[白백]")


def standardized(nodes: Sequence[Node]) -> list[Node]:
    root, rest = dict(nodes[0]), list(nodes[1:])
    source = " ".join([*root.get("AP", ()), *root.get("SO", ())]).lower()
    if "littlegolem" in source and root.get("EV", [""])[0].startswith("hex"):
        # Its first player is B in the header, and W in the moves.
        root["GM"] = ["11"]
        if next((key for node in rest for key in "BW" if key in node), "") == "W":
            rest = [{_OTHER_COLOUR.get(key, key): own for key, own in n.items()} for n in rest]
    if re.search(r"hexgui:0\.[0-9]\b", source):
        rest = list(_with_swapped_sides(rest))
    if "KM" in root:
        is_chinese = root.get("RU", [""])[0].lower() == "chinese"
        root["KM"] = [_komi(root["KM"][0], is_fox="foxwq" in source, is_chinese=is_chinese)]
    if "RE" in root:
        root["RE"] = [_result(root["RE"][0])]
    return [root, *rest]


def _with_swapped_sides(nodes: Iterable[Node]) -> Iterator[Node]:
    """Up to 0.9, HexGui gave a swap of sides the name of the other kind."""
    for node in nodes:
        yield {
            key: ["swap-sides"] if key in _OTHER_COLOUR and own[0] == "swap-pieces" else own
            for key, own in node.items()
        }


def _komi(text: str, *, is_fox: bool, is_chinese: bool) -> str:
    """Fox counts in hundredths. Chinese rules may count in stones, each of which is two points."""
    if not (found := re.fullmatch(r"([-+]?[0-9]{1,9}(?:[.,][0-9]+)?)(?:目|子)?", text)):
        return text
    komi = float(found[1].replace(",", "."))
    is_scaled = is_fox and komi.is_integer() and abs(komi) >= 25
    komi /= 100 if is_scaled else 1
    in_stones = (is_scaled and is_chinese) or komi % 0.5 == 0.25 or text.endswith("子")
    return f"{komi * (2 if in_stones else 1):g}"


def _result(text: str) -> str:
    """It may be a colour alone, or be in Chinese, Japanese or Korean."""
    if text.upper() in _OTHER_COLOUR:
        return f"{text}+"
    if (winner := _WINNER.match(text)) and re.search("[胜勝승]", text):
        points = re.search(r"([0-9]+(?:\.[0-9]+)?)[目집](?!半)", text)
        return f"{'B' if winner[1] else 'W'}+{points[1] if points else ''}"
    return text
