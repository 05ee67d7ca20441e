"""A program written against a release keeps working: nothing in data/offered.json goes away."""

import argparse
import inspect
import json

import pytest

import pypolygames
from pypolygames.cli import make_parser
from tests.helpers import ROOT

OFFERED = json.loads((ROOT / "tests/data/offered.json").read_text())
# The first release, and what each later one added.
each_release = pytest.mark.parametrize("release", [OFFERED, *OFFERED["later"]])


def flags():
    actions = make_parser(brief=False)._actions
    (commands,) = (a for a in actions if isinstance(a, argparse._SubParsersAction))
    return {name: sorted(own._option_string_actions) for name, own in commands.choices.items()}


def python_names():
    """Each public name, with its parameters in order. Those that only a keyword gives end in =."""
    things = {name: getattr(pypolygames, name) for name in pypolygames.__all__}
    for owner, kind in list(things.items()):
        if isinstance(kind, type):
            for name in {*dir(kind), *inspect.get_annotations(kind)}:
                if not name.startswith("_"):
                    things[f"{owner}.{name}"] = getattr(kind, name, None)
    return {name: parameters_of(thing) for name, thing in sorted(things.items())}


def parameters_of(thing):
    parameters = inspect.signature(thing).parameters.values() if inspect.isfunction(thing) else ()
    return [p.name + "=" * (p.kind >= p.KEYWORD_ONLY) for p in parameters]


@each_release
def test_every_command_keeps_its_flags(release):
    now = flags()
    for command, offered in release["commands"].items():
        assert set(offered.split()) <= set(now[command]), command


@each_release
def test_every_public_name_keeps_its_parameters(release):
    now = python_names()
    for name, offered in release["python"].items():
        in_order = [parameter for parameter in offered.split() if not parameter.endswith("=")]
        assert now[name][: len(in_order)] == in_order, name
        assert set(offered.split()) <= set(now[name]), name
