"""A move's logits and name, and a position's picture.

An exported player has this compiled with the rules, so all that it calls keeps to their subset.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from pypolygames.rules import board, naming, picture
from pypolygames.rules.base import Rules
from pypolygames.rules.moves import Grammar
from pypolygames.rules.space import Space
from pypolygames.rules.terms import TermLayout
from pypolygames.rules.views import word
from pypolygames.rules.visibility import Veil

_NO_VEIL = Veil()


@dataclasses.dataclass
class Presenter:
    """It is filled in as the game is laid out."""

    names_moves: bool  # whether the rules do
    lists_moves: bool
    draws_views: bool  # whether their `draw` takes a player
    seats: Sequence[str] = ()
    veils: Sequence[Veil] = ()  # each player's, if the rules declare fields
    shows_fields: bool = True  # to a player: not if only the rules' own planes say what is hidden
    has_board: bool = False
    drawn_space: Space | None = None  # if the rules declare fields
    grammar: Grammar | None = None  # unless they list all moves
    terms: TermLayout | None = None
    listed: Mapping[Any, int] | None = None  # the logit of each of all_moves

    def logits(self, mover: int, moves: Sequence[Any]) -> list[int]:
        """Those of each move, one after another."""
        if self.terms:
            return [
                own for move in moves for own in self.terms.logits(move, self.terms.facings[mover])
            ]
        assert self.listed
        return [self.listed[move] for move in moves]

    def names(
        self, rules: Rules, mover: int, options: Sequence[Any], is_mid_move: bool
    ) -> list[str]:
        if self.names_moves and not is_mid_move:
            return [str(rules.move_name(own)) for own in options]
        if mover >= 0 and self.grammar:
            return self.grammar.names(options)
        if is_mid_move or not self.lists_moves:
            return [naming.joined([word(own)]) for own in options]
        return [naming.usual_name(own, has_board=self.has_board) for own in options]

    def picture(self, rules: Any, viewer: int | None) -> board.BoardDescription | None:
        """With no viewer it shows all. None if the rules neither declare nor draw it."""
        # A score, or a picture for no one in particular, may tell what is hidden.
        shows_scores = self.drawn_space and (viewer is None or rules.result() is not None)
        scores = picture.scores_of(rules) if shows_scores else []
        if not self.draws_views:
            drawn = rules.draw() if viewer is None else None
        elif viewer is None:
            drawn = None if self.drawn_space else rules.draw(rules.player)
        else:
            drawn = rules.draw(viewer)
        if isinstance(drawn, board.Board):
            return board.describe(drawn, rules.players)._replace(scores=scores)
        if drawn is not None:
            return board.BoardDescription(str(drawn).splitlines() or [""], scores=scores)
        if self.drawn_space and (viewer is None or self.shows_fields):
            veil = _NO_VEIL if viewer is None else self.veils[viewer]
            return picture.draw(rules, self.drawn_space, self.seats, veil, scores)._replace(
                scores=scores
            )
        return None
