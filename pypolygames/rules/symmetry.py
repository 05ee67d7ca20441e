"""Finds out whether a symmetry holds, by playing random games beside their images."""

import random
from collections.abc import Callable
from typing import Any

import numpy as np

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.rules import policy_layout
from pypolygames.rules.adapter import RulesAdapter
from pypolygames.rules.base import Rules
from pypolygames.rules.cells import SYMMETRIES, Turn
from pypolygames.rules.declared import store_of, with_store
from pypolygames.rules.features import board_of_values
from pypolygames.rules.fields import Each, Field, Number, Pile, Scalar, Store
from pypolygames.rules.positions import Position

Poll = Callable[[], None]


def further_symmetries(adapter: RulesAdapter, games: int, poll: Poll) -> list[str]:
    """Those that held in so many games, and do not follow from the others."""
    space, names, found = adapter.space, adapter.symmetry_names, list[str]()
    is_hexagonal = adapter.has_store and any(board.is_hexagonal for board in space.boards)
    for name in reversed(SYMMETRIES) if is_hexagonal else SYMMETRIES:
        try:
            known = [space.table(turn) for turn in [Turn(), *space.group([*names, *found])]]
            is_new = space.table(space.check(name)) not in known
            found += [name] * (is_new and not find_asymmetry(adapter, name, games, poll))
        except UserError:  # it does not fit the board, or leads to what the rules cannot take
            continue
    return found


def find_asymmetry(adapter: RulesAdapter, name: str, games: int, poll: Poll) -> str | None:
    mirror, referee, rng = _Mirror(adapter, Turn((name,))), adapter.referee, random.Random(0)
    for _ in range(games):
        own = referee.start()
        twin: Position | None = None if adapter.has_store else own
        for _ in range(adapter.max_plies):
            poll()
            if twin is None and adapter.has_store and own.mover != _core.CHANCE:
                twin = referee.at(mirror.rules(own.rules))
            if twin and (fault := mirror.difference(own, twin)):
                return f"the symmetry {name} does not hold: {fault}, {referee.where(own)}"
            if own.mover == _core.NOBODY:
                break
            following = referee.after(own, rng.choice(own.options))
            own, twin = following, twin and mirror.follow(twin, following)
    return None


class _Mirror:
    def __init__(self, adapter: RulesAdapter, turn: Turn) -> None:
        self._adapter, self._turn, self._space = adapter, turn, adapter.space

    def rules(self, rules: Rules) -> Any:
        assert self._adapter.referee.layout
        image = store_of(rules)[:]
        for field in self._adapter.referee.layout.fields.values():
            self._turn_field(field, field, store_of(rules), image, is_placed=False)
        return with_store(rules, image)

    def difference(self, own: Position, twin: Position) -> str | None:
        if fault := self._difference_in_state(own, twin):
            return fault
        if own.mover != twin.mover or (own.mover == _core.NOBODY and own.numbers != twin.numbers):
            return "in the image it is another's turn, or the result differs"
        keys = set(map(self._key, twin.options)) if own.mover >= 0 else set()
        for move in own.options if own.mover >= 0 else ():
            if self._image(own, move) not in keys:
                name = self._adapter.action_name(own, list(own.options).index(move))
                return f"{name} is legal, and its image is not"
        return "the image has more moves" if len(own.options) < len(twin.options) else None

    def follow(self, twin: Position, following: Position) -> Position | None:
        """None where chance may have led the two apart."""
        own, after = following.parent, self._adapter.referee.after
        assert own
        if own.mover >= 0:
            image = self._image(own, following.taken)
            return after(twin, next(move for move in twin.options if self._key(move) == image))
        outcomes = () if self._adapter.has_store else twin.options
        alike = (after(twin, outcome) for outcome in sorted(outcomes, key=following.taken.__ne__))
        return next((image for image in alike if not self.difference(following, image)), None)

    def _difference_in_state(self, own: Position, twin: Position) -> str | None:
        adapter = self._adapter
        if layout := adapter.referee.layout:
            pairs = zip(store_of(self.rules(own.rules)), store_of(twin.rules), strict=True)
            slot = next((slot for slot, (a, b) in enumerate(pairs) if a != b), None)
            return (
                None if slot is None else f"in the image {layout.name_at(slot)} comes out otherwise"
            )
        viewer, depth = max(own.mover, 0), adapter.shape[0]
        planes, images = (adapter.planes(at, viewer).reshape(depth, -1) for at in (own, twin))
        order = policy_layout.planes_after(own.rules, self._turn, adapter.shape)
        is_alike = np.array_equal(planes, images[order][:, self._space.table(self._turn)])
        return None if is_alike else "the image has other planes"

    def _key(self, move: Any) -> Any:
        return self._adapter.grammar.parts_of(move) if self._adapter.grammar else move

    def _image(self, position: Position, move: Any) -> Any:
        if self._adapter.grammar:
            return self._adapter.grammar.turned(move, self._turn)
        with self._adapter.referee.blaming(position):
            return position.rules.turn_move(move, self._turn.on(*self._adapter.shape[1:]))

    def _turn_field(
        self, field: Field, target: Any, store: Store, image: Store, *, is_placed: bool
    ) -> None:
        """Writes the image of `field` to `target`, which is of the same shape."""
        if isinstance(field, Number):
            image[target.at] = store[field.at]
        elif isinstance(field, Scalar):
            board = None if is_placed else board_of_values(self._space, field, field.values[1:])
            image[target.at] = field.codes.get(self._turned(field.read(store), board), -1)
            if image[target.at] < 0:
                raise UserError(f"the symmetry gives {field.name} a value that it cannot hold")
        elif isinstance(field, Each):
            board = field if field in self._space.boards else None  # type: ignore[assignment]
            board = (
                board_of_values(self._space, field, field.keys)
                if isinstance(field, Pile)
                else board
            )
            board = None if is_placed else board
            for key, part in field.parts.items():
                if (other := target.parts.get(self._turned(key, board))) is None:
                    raise UserError(f"the symmetry gives {field.name} a key that it has not")
                self._turn_field(part, other, store, image, is_placed=is_placed or bool(board))

    def _turned(self, value: Any, board: Any) -> Any:
        is_cell = board is not None and value is not None
        return board.turned(value, self._turn) if is_cell else self._turn.directions_in(value)
