"""The Smart Game Format, read with sgfmill's grammar: each game's main line."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from pypolygames import _core
from pypolygames.errors import UserError, require_extra
from pypolygames.notation.gtp_position import BLACK, SWAP_PIECES, SWAP_SIDES, WHITE, Position
from pypolygames.notation.record import Record
from pypolygames.notation.sgf_dialects import Node, standardized
from pypolygames.notation.vertices import to_vertex
from pypolygames.user_input import harmless

# SGF's own numbers for the games that it defines.
GAME_NUMBERS = {"Go": 1, "Othello": 2, "MNKGame": 4, "OuterOpenGomoku": 4, "Hex": 11}
_NAMES = {"1": "Go{}", "2": "Othello{}", "4": "MNKGame_{0}_{1}_5", "11": "Hex{}"}
_USUAL_SIZES = {"1": "19", "2": "8", "4": "15", "11": "11"}
_SWAPS = ("swap", SWAP_SIDES, SWAP_PIECES)


def is_sgf(text: str) -> bool:
    return re.search(r"(?m)^[\s\ufeff]*\(\s*;\s*(;\s*)*[A-Za-z]+\s*\[", text) is not None


def main_lines(text: str) -> list[list[Node]]:
    """Of each game in the text."""
    require_extra("sgf", "sgfmill")
    from sgfmill import sgf_grammar

    try:
        trees = sgf_grammar.parse_sgf_collection(text.encode(errors="replace"))
    except ValueError as error:
        raise UserError(f"its SGF is damaged: {error}") from None

    def plain(node: Mapping[str, Sequence[bytes]]) -> Node:
        return {
            key: [sgf_grammar.simpletext_value(v).decode(errors="replace").strip() for v in values]
            for key, values in node.items()
        }

    return [standardized([*map(plain, sgf_grammar.main_sequence_iter(tree))]) for tree in trees]


def read_sgf(text: str, like: _core.Game | None) -> list[Callable[[], Record]]:
    """`like` settles what the file leaves open, such as whether Hex has the pie rule."""
    return [functools.partial(_record, nodes, like) for nodes in main_lines(text)]


def positions(nodes: Sequence[Node], game: _core.Game) -> Iterator[tuple[int, Position]]:
    """After each node, with the number of moves so far. It ends where a player gives up."""
    position, moves = Position(game, _core.State(game)), 0
    for index, node in enumerate(nodes):
        try:
            position = _after_set_up(position, node, nodes[index:])
            for colour, key in (BLACK, "B"), (WHITE, "W"):
                for value in node.get(key, [])[:1]:
                    if value.lower() in ("resign", "forfeit"):
                        return
                    moves += 1
                    position = _after_move(position, colour, value)
        except UserError as error:
            raise UserError(f"move {moves}: {error}" if moves else str(error)) from None
        yield moves, position


def game_of(nodes: Sequence[Node], like: _core.Game | None) -> _core.Game:
    number = _first(nodes, "GM") or str(GAME_NUMBERS.get(like.family, 1) if like else 1)
    if number not in _NAMES:
        raise UserError(f"it is of SGF's game {number[:10]!r}, not of Go, Hex, Othello or Gomoku")
    size = re.fullmatch(
        r"([0-9]{1,2})(?::([0-9]{1,2}))?", _first(nodes, "SZ") or _USUAL_SIZES[number]
    )
    if size is None:
        raise UserError(f"its size, {_first(nodes, 'SZ')[:20]!r}, is not that of a board")
    width, height = int(size[1]), int(size[2] or size[1])
    swaps = any(node.get(key, [""])[0].lower() in _SWAPS for node in nodes for key in "BW")

    def fits(game: _core.Game) -> bool:
        shape = GAME_NUMBERS.get(game.family), game.encoders[0].width, game.encoders[0].height
        return shape == (int(number), width, height)

    named = None
    with contextlib.suppress(UserError):  # our own files have the game's name there
        named = _core.load_game(_first(nodes, "GN"))
    game = next((own for own in (named, like) if own and fits(own)), None)
    game = game or _core.load_game(_NAMES[number].format(width, height) + "pie" * swaps)
    if not fits(game):
        raise UserError(f"{game.family} cannot be played on {width} by {height}")
    if "komi" not in game.options or not (komi := _first(nodes, "KM")):
        return game
    try:
        return _core.load_game(game.name, {"komi": komi})
    except UserError as error:
        raise UserError(f"its komi, KM[{komi[:20]}], cannot be used: {error}") from None


@functools.lru_cache(maxsize=16)
def points(game: _core.Game) -> dict[str, str]:
    """SGF's name for each cell, by ours."""
    cells = _core.State(game).board().cells
    if game.family == "Hex":
        return {cell.name: cell.name for cell in cells}
    left, top = min(cell.x for cell in cells), min(cell.y for cell in cells)
    return {
        c.name: chr(ord("a") + round(c.x - left)) + chr(ord("a") + round(c.y - top)) for c in cells
    }


def _record(nodes: Sequence[Node], like: _core.Game | None) -> Record:
    game = game_of(nodes, like)
    moves, last = [(0, Position(game, _core.State(game))), *positions(nodes, game)][-1]
    result, returns = _first(nodes, "RE").upper(), None
    if result[:2] in ("B+", "W+"):
        returns = [1.0, -1.0] if (result[0] == "W") == last.crossed else [-1.0, 1.0]
    elif result in ("0", "DRAW", "JIGO"):
        returns = [0.0, 0.0]
    names = [harmless(_first(nodes, key), 200) or "?" for key in ("PB", "PW")]
    left_out = max(0, moves - len(last.state.moves())) if last.state.start else 0
    points = re.fullmatch(r"[BW]\+([0-9]+(?:\.[0-9]+)?)|0|DRAW|JIGO", result)
    margin = returns[0] * float(points[1] or 0) if points and returns else None
    names = names[:: -1 if last.crossed else 1]
    return Record(game, names, last.state, returns, left_out=left_out, margin=margin)


def _after_set_up(position: Position, node: Node, from_here: Sequence[Node]) -> Position:
    if not node.keys() & {"AB", "AW", "AE", "PL"}:
        return position
    added = [_cells(position.game, node.get(key, ())) for key in ("AB", "AW", "AE")]
    before = position.stones()
    stones = [before[colour].difference(*added) | added[colour] for colour in (BLACK, WHITE)]
    movers = (key for later in from_here for key in "BW" if key in later)
    is_handicap = bool(added[BLACK]) and not stones[WHITE] and position.game.family == "Go"
    mover = next(movers, None) or node.get("PL", ["W" if is_handicap else ""])[0].upper()
    colour = {"B": BLACK, "1": BLACK, "W": WHITE, "2": WHITE}.get(mover, position.colour_to_move)
    unchanged = stones == before and colour == position.colour_to_move
    return position if unchanged else position.set_up(stones, colour)


def _after_move(position: Position, colour: int, value: str) -> Position:
    game = position.game
    if value.lower() in _SWAPS:
        return position.play(colour, value)
    if value in ("", "pass") or (value == "tt" and game.encoders[0].width <= 19):
        return position if position.is_over else position.play(colour, "pass")
    vertex = to_vertex(game, _cell(game, value))
    try:
        return position.play(colour, vertex)
    except UserError:
        if game.family != "Go":
            raise
    return position.set_up(position.stones(), colour).play(colour, vertex)  # under another ko rule


def _cells(game: _core.Game, values: Sequence[str]) -> set[str]:
    """Two points with a colon are the corners of a rectangle."""
    found = set()
    for first, _, last in (value.partition(":") for value in values if value):
        found.add(_cell(game, first))
        if last and _cell(game, last):
            spans = [sorted(pair) for pair in zip(first, last, strict=False)]
            inside = (
                n
                for n, p in points(game).items()
                if all(a <= c <= b for c, (a, b) in zip(p, spans, strict=False))
            )
            found.update(inside)
    return found


def _cell(game: _core.Game, point: str) -> str:
    """Some programs write Hex with two letters, and Othello with a letter and a number."""
    if game.family != "Go" and re.fullmatch(r"[a-zA-Z][0-9]+", point):
        name = point.lower()
    elif game.family == "Hex" and re.fullmatch(r"[a-z]{2}", point):
        name = f"{point[0]}{ord(point[1]) - ord('a') + 1}"
    else:
        name = _names(game).get(point, "")
    if name not in points(game):
        raise UserError(f"{point[:10]!r} is not a point of the board")
    return name


@functools.lru_cache(maxsize=16)
def _names(game: _core.Game) -> dict[str, str]:
    return {point: name for name, point in points(game).items()}


def _first(nodes: Sequence[Node], key: str) -> str:
    return next((node[key][0] for node in nodes if key in node), "")
