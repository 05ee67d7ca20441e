"""What C++ calls, and reads, of compiled rules: see cpp/bindings/compiled_host.cc."""

from typing import Any

from pypolygames.rules.adapter import RulesAdapter
from pypolygames.rules.base import Rules
from pypolygames.rules.compiler.library.records import of_rules
from pypolygames.rules.declared import store_of

_DESCRIPTION = (
    "name zero_sum max_actions max_plies cyclic teams seats legal_planes plane_rules shape "
    "earlier_layouts policy_planes extra_logits bit_planes number_planes symmetries "
    "hides_information needs_memory secret_rules secret_planes"
)


def for_play(adapter: RulesAdapter) -> dict[str, Any]:
    """All that a search needs. The interpreter does the rest."""
    kind = type(adapter.rules)
    entries = {name: getattr(kind, name) for name in ("setup", "play", "result")}
    for name in "chances", "planes":
        if getattr(kind, name) is not getattr(Rules, name):
            entries[name] = getattr(kind, name)
    if adapter.hides_information:
        entries["things"] = adapter.things
    return entries | {
        "legal_moves": of_rules(kind, "legal_moves"),
        "class": kind,
        "store": tuple(store_of(adapter.rules)),
        "players": adapter.players,
        "move_terms": adapter.move_terms,
    }


def standalone(adapter: RulesAdapter) -> dict[str, Any]:
    """With the logits, the names and the picture, for a player that has no Python."""
    presenter = adapter.presenter
    entries = {name: getattr(presenter, name) for name in ("logits", "names", "picture")}
    # Named here, so that they must compile.
    shown = {name: getattr(type(adapter.rules), name) for name in ("draw", "move_name")}
    described = {name: getattr(adapter, name) for name in _DESCRIPTION.split()}
    return for_play(adapter) | entries | described | shown
