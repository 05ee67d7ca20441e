"""Brings a user's `Rules` into the game contract: their positions, planes, logits and pictures."""

import collections
import contextlib
import hashlib
import inspect
import itertools
import random
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.rules import board, chance, naming, picture, policy_layout
from pypolygames.rules.base import Rules
from pypolygames.rules.cells import Turn
from pypolygames.rules.declared import store_of
from pypolygames.rules.features import FieldPlanes, field_planes
from pypolygames.rules.hosted import Entry, GameAdapter
from pypolygames.rules.moves import Grammar, Kind
from pypolygames.rules.policy_layout import fixed_order
from pypolygames.rules.positions import FAULTS, Position, Referee, explain
from pypolygames.rules.presenter import Presenter
from pypolygames.rules.space import Space
from pypolygames.rules.terms import TermLayout
from pypolygames.rules.visibility import Veil, veils_of

MOST_LEGAL_MOVES = 30_000
_FINGERPRINT_PLIES = 64
# The sample of moves has at least the first of these games and decisions, and at most the second.
_SAMPLE_GAMES, _SAMPLE_DECISIONS, _MOST_SAMPLED_MOVES = (3, 100), (1500, 4000), 10_000


class RulesAdapter(GameAdapter):
    """Rules may declare fields or write `planes`, and may list `all_moves` or not.

    With `all_moves` a player's action is its logit, and otherwise its place among the legal moves.
    """

    def __init__(self, rules: Rules, like: "RulesAdapter | None" = None) -> None:
        """An easier game is `like` the full one: its planes and logits mean the same."""
        self._planes: FieldPlanes | None = None
        self.grammar: Grammar | None = None
        self.lists_moves = hasattr(rules, "all_moves")
        self.presenter = Presenter(
            names_moves=type(rules).move_name is not Rules.move_name,
            lists_moves=self.lists_moves,
            draws_views=_takes_a_player(type(rules).draw),
        )
        self._keys: dict[object, int] = collections.defaultdict(itertools.count(1).__next__)
        self.referee = referee = Referee(rules, self._name_of)
        self.rules, self.name, self.players = rules, type(rules).__name__, rules.players
        self.has_store, self.max_plies = referee.layout is not None, referee.max_plies
        self.zero_sum = bool(rules.zero_sum) and self.players == 2
        self.cyclic = rules.max_plies is not None
        self.teams = _teams_by_seat(rules)
        self.writes_planes = type(rules).planes is not Rules.planes
        with referee.blaming(Position(rules)):
            if not (self.has_store or self.writes_planes):
                raise UserError(f"{self.name} has no fields: declare its state, or write planes()")
            self.easier = {key: str(value) for key, value in dict(rules.easier() or {}).items()}
            self.seats = _seat_names(rules) if self.has_store else []
            self.presenter.veils = veils_of(referee.layout, self.teams) if referee.layout else []
            drawn_space = Space.of(referee.layout) if referee.layout else None
            self.space = (
                drawn_space if drawn_space and not self.writes_planes else self._space_of_planes()
            )
        shown = self.presenter
        has_veil = any(veil != Veil() for veil in shown.veils)
        shown.shows_fields = has_veil or not self.writes_planes
        self.hides_information = bool(rules.hides_information) or has_veil or shown.draws_views
        shown.seats, shown.drawn_space, shown.has_board = (
            self.seats,
            drawn_space,
            bool(self.space.boards),
        )
        if not self.lists_moves:
            shown.grammar = Grammar(self.space, ())  # for any fault in the sample
        sample = [] if self.lists_moves else self._sample_of_moves()
        with referee.blaming(Position(rules)):
            self._lay_out(sample, like)
        if self._planes and self.hides_information:
            self._lay_out_secrets(self._planes)

    @property
    def has_keys(self) -> bool:  # type: ignore[override]
        return self.hides_information

    def keys(self, values: Sequence[Any]) -> list[int]:
        return [0 if own is None else self._keys[type(own), own] for own in values]

    def start(self) -> Entry:
        return self.entry(self.referee.start())

    def step(self, position: Position, action: int) -> Entry:
        by_logit = self.lists_moves and position.mover >= 0
        option = self._moves[action] if by_logit else position.options[action]
        return self.entry(self.referee.after(position, option))

    def foresee(self, position: Position, seed: int) -> int:
        return self.referee.foresee(position, seed)

    def entry(self, position: Position) -> Entry:
        mover, options = position.mover, position.options
        if mover < 0:
            return position, mover, range(len(options)), position.numbers
        try:
            if self.lists_moves:
                return position, mover, [*map(self._logit_of, options)], ()
            if len(options) > MOST_LEGAL_MOVES:
                raise UserError(f"there are over {MOST_LEGAL_MOVES:,} legal moves: split them up")
            position.terms = self._terms.of_moves(mover, options)
            return position, mover, range(len(options)), ()
        except (KeyError, TypeError, UserError) as error:
            raise self._bad_move(position, error) from None

    def given_planes(self, position: Position, viewer: int) -> Any:
        """It runs for each simulation, so it spares itself `blaming`."""
        try:
            return position.rules.planes(viewer)
        except FAULTS as error:
            raise explain(error, self.referee.where(position)) from None

    def checked_planes(self, position: Position, given: Any) -> NDArray[np.float32]:
        try:
            if (planes := _as_array(given)).shape == self._given_shape:
                return planes
            raise UserError(f"the planes have shape {planes.shape}, not {self._given_shape}")
        except FAULTS as error:
            raise explain(error, self.referee.where(position)) from None

    def planes(self, position: Position, viewer: int) -> NDArray[np.float32]:
        """Of rules that write them."""
        return self.checked_planes(position, self.given_planes(position, viewer))

    def action_name(self, position: Position, index: int) -> str:
        try:
            return self._name_of(position, position.options[index])
        except FAULTS as error:
            raise explain(error, self.referee.where(position)) from None

    def stored_names(self, position: Position) -> list[str]:
        is_usual = self.lists_moves and not self.presenter.names_moves
        return list(map(naming.stored_name, position.options)) if is_usual else []

    def board(self, position: Position, viewer: int | None = None) -> board.BoardDescription:
        with self.referee.blaming(position):
            rules = position.rules.copy() if self.has_store else position.rules
            drawn = self.presenter.picture(rules, viewer)
        return drawn or picture.draw_planes(
            self.planes(position, viewer or 0).reshape(self.shape), self.players, viewer or 0
        )

    def view(self, position: Position, viewer: int) -> object:
        """Equal for positions that look the same to the player."""
        if not ((layout := self.referee.layout) and self.presenter.shows_fields):
            return self.planes(position, viewer).tobytes()
        veil, store = self.presenter.veils[viewer], store_of(position.rules)
        return [veil.seen(field, store) for field in layout.fields.values()]

    def playout(self, position: Position, seed: int, plies: int) -> Sequence[float]:
        return self.referee.playout(position, seed, plies)

    def look(self, position: Position) -> object:
        """All that C++ can see of it, asked afresh."""
        again = position if position.pending else self.referee.at(position.rules)
        viewers = range(self.players * self.writes_planes)
        planes = [self.planes(position, player).tobytes() for player in viewers]
        store = store_of(position.rules).tobytes() if self.has_store else None
        return again.mover, list(again.options), list(again.numbers), planes, store

    def checked_step(self, position: Position, action: int) -> Entry:
        """It finds what C++ cannot, because C++ takes positions never to change."""
        before, following = self.look(position), self.step(position, action)
        if self.look(position) != before:
            fault = "a copy shares state: a move in it changed the original"
        elif self.look(following[0]) != self.look(self.step(position, action)[0]):
            fault = "one move has two results: chance belongs in roll(), a field, or chances()"
        else:
            return following
        raise UserError(f"{fault}, {self.referee.where(following[0])}")

    def fingerprint(self) -> str:
        """Of what a network sees in one fixed game. Checkpoints hold it: keep its method."""
        seen = hashlib.sha256(self._fingerprint.encode())
        position, mover, actions, _ = self.start()
        for ply in range(min(_FINGERPRINT_PLIES, self.max_plies) * self.writes_planes):
            if mover == _core.CHANCE or not self.lists_moves:
                keys = list(map(fixed_order, position.options))
                actions = sorted(actions, key=keys.__getitem__)
            if mover != _core.CHANCE:
                actions = sorted(actions) if self.lists_moves else actions
                # Less the last bits, in which two machines' logarithms may differ.
                planes = self.planes(position, mover).view(np.int32) >> 12
                seen.update(planes.tobytes() + repr(actions).encode() * self.lists_moves)
            action = actions[ply**2 % len(actions)]
            position, mover, actions, _ = self.checked_step(position, action)
            if mover == _core.NOBODY:
                break
        return seen.hexdigest()[:16]

    def _space_of_planes(self) -> Space:
        self._given_shape = shape = _as_array(self.rules.planes(0)).shape
        if not 1 <= len(shape) <= 3 or 0 in shape:
            raise UserError(f"planes must be planes x rows x columns, or flat, not {shape}")
        depth, rows, columns = (*shape, 1, 1) if len(shape) == 1 else (1, *shape)[-3:]
        self.shape = depth, rows, columns
        return Space.of_planes(rows, columns)

    def _lay_out(self, sample: list[tuple[int, Any]], like: "RulesAdapter | None") -> None:
        rules, layout = self.rules, self.referee.layout
        names = [rules.symmetries] if isinstance(rules.symmetries, str) else list(rules.symmetries)
        self.symmetry_names = names
        facing = rules.facing if layout and not (self.writes_planes or self.lists_moves) else ""
        if not self.lists_moves:
            self.grammar = self.presenter.grammar = Grammar(self.space, (own for _, own in sample))
            has_cells = any(Kind.CELL in shape.kinds for shape in self.grammar.shapes)
            if not (has_cells or names or facing or self.writes_planes or self._is_mostly_board()):
                self.space = Space()  # side boards, which are better read with the rest
        facings = [
            Turn(self.space.check(facing).names * s if facing else ()) for s in range(self.players)
        ]
        turns = [] if self.writes_planes and self.lists_moves else self.space.group(names)
        if facing:
            self.space.check_facing(facing, turns)
        if layout and not self.writes_planes:
            veils, model = self.presenter.veils, like._planes if like else None
            self._planes = field_planes(layout, self.space, facings, turns, veils, model)
        features = self._planes.seen if self._planes else None
        self._fingerprint = repr([[*features.bits], [*features.numbers]]) if features else ""
        if features:
            self.shape, self.plane_rules = (0, self.space.rows, self.space.columns), features.rules
            self.bit_planes, self.number_planes = len(features.bits), len(features.numbers)

        def planes_after(turn: Turn) -> list[int]:
            return (
                [*features.table(turn), *range(len(features.bits), self.bit_planes)]
                if features
                else policy_layout.planes_after(rules, turn, self.shape)
            )

        if self.grammar:
            terms = TermLayout(self.grammar, sample, facings, turns, like._terms if like else None)
            self._terms: TermLayout = terms
            self.presenter.terms = terms
            self.policy_planes, self.extra_logits = terms.policy_planes, terms.extra_logits
            self.move_terms, self.max_actions = terms.terms, MOST_LEGAL_MOVES
            self._fingerprint += terms.fingerprint
            if features:
                parts = terms.parts_by_plane()
                self.legal_planes = [self.bit_planes + own if own >= 0 else -1 for own in parts]
                self.bit_planes += max(parts, default=-1) + 1
            self.symmetries = [
                (self.space.table(t), terms.table(t), planes_after(t)) for t in turns
            ]
            return
        if not isinstance(rules.all_moves, Collection):  # nor an iterator
            raise UserError("all_moves must be a list of every possible move, or be left out")
        listed = policy_layout.lay_out(rules.all_moves, *self.shape[1:])
        self.policy_planes, self.extra_logits = listed.policy_planes, listed.extra_logits
        self.logits, self._moves = listed.logits, {i: move for move, i in listed.logits.items()}
        self._logit_of, self.presenter.listed = listed.logits.__getitem__, listed.logits
        self.max_actions = max(len(listed.logits), chance.MOST_OUTCOMES)
        self._fingerprint += repr([*listed.logits]) * bool(features)
        self.symmetries = policy_layout.symmetry_tables(
            rules, names, listed, self.shape, planes_after
        )

    def _lay_out_secrets(self, planes: FieldPlanes) -> None:
        seen, secret = planes
        self.secret_rules, self.secret_planes = (
            secret.rules,
            (len(secret.bits), len(secret.numbers)),
        )
        marks = [None] * (self.bit_planes - len(seen.bits))  # of where moves are legal
        self.things = (
            *map(seen.things.get, seen.bits),
            *marks,
            *map(seen.things.get, seen.numbers),
        )

    def _is_mostly_board(self) -> bool:
        return 2 * sum(own.size for own in self.space.boards) > len(store_of(self.rules))

    def _sample_of_moves(self) -> list[tuple[int, Any]]:
        """Different ones from fixed random games, each with a mover. Networks depend on them."""
        found: dict[object, tuple[int, Any]] = {}
        reader, decisions = Grammar(self.space, ()), 0
        for game in range(_SAMPLE_GAMES[1]):
            if game >= _SAMPLE_GAMES[0] and decisions >= _SAMPLE_DECISIONS[0]:
                break
            for position, options in self._fixed_game(game):
                try:
                    found |= {(position.mover, type(o), o): (position.mover, o) for o in options}
                    reader.parts_of(options[decisions % len(options)])
                except (TypeError, UserError) as error:
                    raise self._bad_move(position, error) from None
                if (decisions := decisions + 1) >= _SAMPLE_DECISIONS[1]:
                    break
        return list(found.values())[:: len(found) // _MOST_SAMPLED_MOVES + 1]

    def _fixed_game(self, seed: int) -> Iterator[tuple[Position, list[Any]]]:
        """Its decisions, with their moves in an order that is the same in every process."""
        rng, position = random.Random(seed), self.referee.start()
        for _ in range(self.max_plies):
            if position.mover == _core.NOBODY:
                return
            options = sorted(position.options, key=_text_of)
            if position.mover >= 0:
                yield position, options
            position = self.referee.after(position, options[int(rng.random() * len(options))])

    def _bad_move(self, position: Position, error: Exception) -> UserError:
        fault = f"the legal move {error} is not in all_moves" if self.lists_moves else str(error)
        for move in position.options if isinstance(error, TypeError) else ():
            try:
                Grammar(self.space, [move])
            except UserError as shape:
                fault = str(shape)
        code = getattr(inspect.unwrap(type(self.rules).legal_moves), "__code__", None)
        line = (
            f'\n  File "{code.co_filename}", line {code.co_firstlineno}, in legal_moves'
            if code
            else ""
        )
        return UserError(f"{fault}, {self.referee.where(position)}{line}")

    def _name_of(self, position: Position, option: Any) -> str:
        if self.grammar and position.mover >= 0 and not self.presenter.names_moves:
            if position.names is None:  # each depends on the others
                keys = [(type(own), own) for own in position.options]
                position.names = dict(zip(keys, self.grammar.names(position.options), strict=True))
            return position.names[type(option), option]
        is_mid_move = bool(position.pending)
        return self.presenter.names(position.rules, position.mover, [option], is_mid_move)[0]


def _takes_a_player(draw: Any) -> bool:
    _, *others = inspect.signature(draw).parameters.values()
    return any(own.default is own.empty and own.kind <= own.POSITIONAL_OR_KEYWORD for own in others)


def _text_of(option: Any) -> str:
    text = repr(option)
    return repr(fixed_order(option)) if "frozenset" in text or " at 0x" in text else text


def _seat_names(rules: Rules) -> list[str]:
    names = [] if isinstance(rules.seats, str) else list(map(str, rules.seats))[: rules.players]
    if rules.seats and len(set(names)) < rules.players:
        raise UserError(f"seats must have a different name for each of the {rules.players} players")
    return names


def _teams_by_seat(rules: Rules) -> list[int]:
    with contextlib.suppress(TypeError, ValueError):
        seats = sorted((seat, i) for i, team in enumerate(rules.teams) for seat in team)
        if not seats or [seat for seat, _ in seats] == list(range(rules.players)):
            return [team for _, team in seats]
    raise UserError("teams must hold each player once, as [(0, 2), (1, 3)] does, or be left out")


def _as_array(planes: Any) -> NDArray[np.float32]:
    try:
        return np.asarray(planes, np.float32)
    except (TypeError, ValueError):
        raise UserError("the planes are not numbers in rows of equal length") from None
