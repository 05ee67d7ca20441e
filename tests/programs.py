"""Writes random programs in the subset that compiles, and runs them both ways."""

# ruff: noqa: E501

import random
import re
import textwrap
import types
from pathlib import Path

from pypolygames.rules import own_game
from pypolygames.rules.compiler import building, entries, linker
from pypolygames.rules.declared import store_of

HEAD = """
import bisect, copy, dataclasses, enum, functools, heapq, itertools, math, operator
from collections import Counter, defaultdict, deque
from typing import NamedTuple
from pypolygames import *

class Suit(enum.Enum):
    HEARTS = "h"
    SPADES = "s"
    @property
    def other(self):
        return Suit.SPADES if self is Suit.HEARTS else Suit.HEARTS

class Side(enum.IntEnum):
    LEFT, RIGHT = 0, 1

class Phase(str, enum.Enum):
    BID, PLAY = "bid", "play"

class Card(NamedTuple):
    rank: int
    suit: Suit = Suit.HEARTS

@dataclasses.dataclass(frozen=True, order=True)
class Tile:
    low: int
    high: int = 6
    def pips(self):
        return self.low + self.high

@dataclasses.dataclass
class Tally:
    total: int = 0
    seen: list = dataclasses.field(default_factory=list)

class Anything:
    def __eq__(self, other):
        return other is not None

class Box:
    made = 7
    def __init__(self, n, *, more=1):
        self.n = n + more
    def __len__(self):
        return abs(self.n) % 5
    @classmethod
    def of(cls, n):
        return cls(n, more=cls.made)

class Crate(Box):
    def __init__(self, n, more=0):
        super().__init__(2 * n, more=more)

@functools.cache
def steps(n, first=1):
    return (first,) if n <= 0 else (*steps(n - 1, first), n)

def spread(a, b=2, *rest, by=1, **named):
    return (a - b) * by + len(rest) + sum(named.values())

PRIMES = {2, 3, 5, 7, 11, 13, 40, 72, -1}
PRIMES.discard(40)
TABLE = {n: [n, -n] for n in range(-2, 6)}
WIDE = 1 << 70

class Game(Rules):
    case = Number(0, 100_000)
    count = Number(-3, 20)
    turn = Choice(Suit)
    board = Grid(3, 4, diagonal=True)
    men = Grid(2, 2, Piece(["man", "king"]))
    cups = Each(4, Number(0, 9))
    hands = PerPlayer(Pile([1, 2, 2, 3, 3, 3], full=True))
    towers = Track(3, Stack(4))

    def legal_moves(self):
        if not self.case:
            return range(1, len(CASES) + 1)
        own = self.copy()
        return [repr((CASES[self.case - 1](own), own.count, own.turn, own.board, own.cups, own.hands, own.towers))]

    def play(self, move):
        self.case = move

    def result(self):
        return None
"""

# By the letter of a type: whole number, bool, text, list, tuple, set, dict, cell, float, generator.
LEAVES = {
    "I": "i; j; i; j; 0; 1; 2; 3; -1; 5; -7; 64; self.count; Side.RIGHT; True",
    "B": "True; False; i < j",
    "T": "t; ''; 'ab'; 'A♠ b,c'; '12'; Phase.BID",
    "L": "a; b; a; []; [3, 1, 2]; [8, 0, 16, 24]",
    "U": "(i, j); (); (1, 2, 3)",
    "S": "s; s; set(); PRIMES; {9, 1, 17, 33}",
    "D": "d; d; {}",
    "C": "c; Cell(1, 1); Cell(0, 3)",
    "F": "0.5; -2.25; 0.001; 3.0",
    "G": "a; b; s; d; range(4); self.hands[0]; self.cups",
}
FORMS = {
    "I": """
        $I + $I; $I - $I; $I * $I; $I // $I; $I % $I; $I & $I; $I | $I; $I ^ $I; -$I; ~$I
        $I << $I % 60; $I >> $I % 70; $I ** ($I % 4); WIDE * $I // 7 % 1000; (WIDE + $I) >> 68
        abs($I); min($I, $I); max($I, $I, $I); len($L); len($S); len($T); len($D); sum($G)
        $L[$I]; $U[$I]; $D[$I]; $D.get($I, $I); max($G); min($G, default=$I); a.pop(); s.pop()
        max($G, key=lambda x: x % 3); $I if $B else $I; $I and $I; $I or $I; (i := $I); int($F)
        $L.count($I); $L.index($I); sum(x * $I for x in $G if $B); next(iter($G), $I); $C.row
        $C[$I]; int($T); ord($T[0]); $T.find($T); $T.count($T); round($F); divmod($I, $I)[$I % 2]
        Tile($I).pips(); len(Crate($I, $I)); Box.of($I).n; spread($I, by=$I); spread(*$L, x=$I)
        functools.reduce(operator.sub, $G, $I); steps($I % 6)[-1]; math.gcd($I, $I); math.floor($F)
        $I.bit_length(); $I.bit_count(); Counter($G)[$I]; bisect.bisect(sorted($G), $I); hash($U) % 999
        self.cups[$I]; self.hands[$I].count($I); self.board.count(None); len(self.towers[$I])
        self.towers[$I % 3].pop(); Card($I)._replace(rank=$I).rank; TABLE[$I][$I]; Side($I)
        d.setdefault($I, $I); d.pop($I); (lambda x, y=$I: x - y + j)($I); hash(frozenset($S)) % 999
        math.comb($I % 9, $I); pow($I, $I % 9, 7); len({Tile($I), Tile($I)}); math.isqrt($I)
    """,
    "B": """
        $I < $I; $I <= $I < $I; $I == $I; $L == $L; $U < $U; $L >= $L; $T < $T; $S <= $S; $S > $S; $S >= $D.keys()
        $D == $D; $S == $S; $F < $I; $I in $G; $I not in $S; $T in $T; $C in self.board; not $L
        $B and $B; $B or $B; not $B; any($B for x in $G); all(x for x in $G); bool($D); $C == $U
        isinstance($I, bool); isinstance($C, tuple); self.board.get($C) is None; $B ^ $B
        Tile($I) < Tile($I, $I); $S.isdisjoint($G); $T.startswith($T); $T.isupper(); $T.isdigit()
        self.hands[0] == $L; Counter($L) <= Counter($L); bool(Box($I)); $I in range($I, 9, 2)
    """,
    "T": """
        $T + $T; $T * ($I % 3); $T[$I]; $T[$I:$I]; $T[::-1]; str($I); repr($L); str($F); repr($D)
        $T.upper(); $T.title(); $T.strip('a'); $T.replace($T, $T); $T.join(map(str, $G))
        f'{i}-{t}'; f'{i:>4}|{j:03}|{t:^7}|{i * 999:,}|{i:+d}|{j:b}'; format($F, '.2f'); chr(65 + $I % 26)
        '%s:%3d%%%c' % ($T, $I, 97); '{} {n}'.format($I, n=$T); str(Card($I)); repr(Tile($I))
        Suit('h').other.name; f'{Phase.PLAY} {Side.LEFT} {Suit.SPADES}'; $T.center($I % 9); bin($I)
        repr($T.split()); repr($T.split(',')); repr($T.partition('b')); format($F, 'g'); $T.zfill(4)
        repr([[*g] for _, g in itertools.groupby($G, lambda x: x % 2)]); repr([*zip($G, $G)])
        repr([*itertools.permutations($L[:3])]); repr([*itertools.combinations($L[:4], $I % 4)])
        repr([*itertools.product($L[:3], repeat=$I % 3)]); repr([*{($I, x) for x in $G}])
        repr([*enumerate($G, $I)]); repr([*itertools.zip_longest($G, $G)]); repr($D.items().__class__.__name__)
        repr(Counter($G).most_common()); repr([*(Counter($L) - Counter($L)).items()])
        repr(self.board.ray($C, Direction(0, 1))); repr(self.board.neighbours($C)); repr($C - $C)
    """,
    "L": """
        [$I, $I]; [*$G, $I]; $L + $L; $L * ($I % 3); $L[$I:]; $L[:$I:$I]; list($G); sorted($G)
        sorted($G, key=lambda x: x % 3, reverse=$B); [x + $I for x in $G]; [x for x in $G if $B]
        [x * y for x in $G for y in range(x % 3)]; $L or $L; self.cups[$I:]; self.hands[$I].kinds()
        [f() for f in [lambda: x for x in $G]]; copy.deepcopy($L); heapq.nsmallest($I, $G)
    """,
    "U": "tuple($G); ($I, $I); ($I, *$G); $U + $U; $U[$I:]; divmod($I, $I); steps($I % 5, +$I)",
    "S": """
        {$I, $I}; set($G); {x * $I for x in $G}; $S | $S; $S & $S; $S - $S; $S ^ $S; $S.copy()
        $S.union($G); $S.intersection($G); $S.difference($G); {*$G, $I}; set(range($I % 40))
        $D.keys() & $S; $S & $D.keys(); $S - $D.keys(); $S | $D.keys(); $D.keys() ^ $S; $D.keys() - $S; set(frozenset($G)); $S.symmetric_difference($G)
    """,
    "D": """
        {$I: $I, $I: $I}; {x: $I for x in $G}; dict(zip($G, $G)); $D | $D; {**$D, $I: $I}
        dict.fromkeys($G, $I); dict(Counter($G)); $D.copy()
    """,
    "C": "Cell($I % 3, $I % 4); $C + ($I % 2, 0); $C + -Direction(1, 0) * ($I % 2); self.board.index(None)",
    "F": "$I / $I; $F + $F; $F * $I; $F // $F; $F % $F; -$F; float($I); math.sqrt($I); round($F, 1)",
    "G": """
        $L; $U; $S; $D; $D.values(); range($I % 7); range($I % 9, $I % 5, -2); reversed($L)
        (x - $I for x in $G); map(abs, $G); map($L.__getitem__, $U); filter($S.__contains__, $G); filter(None, $G); itertools.chain($G, $G); deque($G)
        itertools.islice(itertools.count($I), $I % 5); itertools.accumulate($G); range(9)[$I::2]
        itertools.takewhile(lambda x: $B, $G); self.hands[$I]; self.towers[$I % 3]
    """,
}
SIMPLE = """
    i = $I % 10**15; j += $I % 99; t = $T[:20]; a = $L[:9]; b = a; s = set($S) if len(s) < 99 else s; d = dict($D); c = $C; i, j = j, -i
    a.append($I % 999); a += $L[:3]; a.extend($U[:3]); a[$I] = $I % 99; a[$I] -= i; a[$I:$I] = $U[:3]; del a[$I]; a.sort()
    b.insert($I % 9 - 4, $I); b.remove($I); b.reverse(); i, *b = $G; i, j = $U; heapq.heappush(a, $I)
    heapq.heapify(a); s.add($I); s.discard($I); s.remove($I); s |= $S; s -= $S; s &= $S; s ^= $S
    s.update($L); d[$I] = $I; d[$I] += 1; del d[$I]; d.update($D); assert $B; out.append($B)
    out.append($T); out.append($F); out.append([*$S]); out.append($D); out.append($U); out.append($I)
    self.count = $I; self.count += 1; self.board[$C] = $I % 2; self.cups[$I] = $I; self.cups = $L
    self.hands[$I].remove($I); self.hands[0].append($I); self.hands[1] = $L; self.cups.clear()
    self.hands[0], self.hands[1] = self.hands[1], self.hands[0]; self.towers[$I].append($I % 2)
    self.towers[0] += [0, 1]; self.turn = Suit.SPADES; self.towers[$I % 3][$I] = 1; a += self.cups
    out.append(self.board.where($I)); out.append(Tally($I).seen); out.append(self.towers[0].top)
"""
COMPOUND = [
    "if $B:\n@\nelse:\n@",
    "if $B:\n@\nelif $L:\n    return $I",
    "for i in list($G):\n@\n    if $B:\n        break\nelse:\n@",
    "for j in range($I % 4):\n    if $B:\n        continue\n@",
    "for x, y in d.items():\n@\n    out.append(y)",
    "for x in s:\n@",
    "for x in a:\n@\n    if len(out := [*out, x]) > 8:\n        break",
    "n = 0\nwhile (n := n + 1) < 4 and $B:\n    j += n",
    "try:\n@\nexcept (IndexError, ZeroDivisionError):\n@",
    "try:\n@\nexcept LookupError:\n    out.append('lookup')\nexcept ValueError:\n@\nelse:\n@",
    "def walk(n):\n    nonlocal j\n    for x in $G:\n        j += x\n        yield $I\n    yield from $L\n"
    "out.append([*itertools.islice(walk($I), 9)])",
    "match $U:\n    case (0, y) | (y, 1):\n        j = y\n    case (x, *_) if x > $I:\n        i = x\n"
    "    case _:\n        out.append(None)",
    "match Card($I):\n    case Card(1 | 2):\n        j = 9\n    case Card(rank=int(x), suit=Suit.HEARTS):\n        i = x",
    "q = deque($G)\nq.rotate($I)\nq.appendleft($I)\nout.append((q.popleft(), [*q]))",
    "q = defaultdict(list)\nfor x in $G:\n    q[x % 3].append(x)\nout.append(dict(q))",
]


def _choices(text):
    return [own.strip() for own in re.split("[;\n]", text) if own.strip()]


def _filled(form, rng, depth):
    def expression(found):
        is_leaf = depth <= 0 or rng.random() < 0.4
        own = rng.choice(_choices((LEAVES if is_leaf else FORMS)[found[1]]))
        # Python allows no assignment in some places, such as what a comprehension goes over.
        is_refused = ":=" in own and re.search(r"\bfor\b|lambda|yield", form)
        return "i" if is_refused else f"({_filled(own, rng, depth - 1)})"

    return re.sub(r"\$([A-Z])", expression, form)


def _statements(rng, count, depth):
    def block(_):
        return textwrap.indent(_statements(rng, rng.randint(1, 2), depth - 1), "    ")

    forms = [
        rng.choice(COMPOUND if depth and rng.random() < 0.3 else _choices(SIMPLE))
        for _ in range(count)
    ]
    return "\n".join(re.sub("@", block, _filled(own, rng, 2)) for own in forms)


def random_bodies(seed, count):
    rng, bodies = random.Random(seed), []
    start = "i, j, t, c, out = 2, -3, 'Ab', Cell(2, 1), []\na, b, s, d = [4, 0, 2, 2], [1], {1, 8, 2}, {0: 3, 2: 1}"
    while len(bodies) < count:
        body = f"{start}\n{_statements(rng, 3, 2)}\nreturn i, j, t, c, a, b, [*s], d, out"
        try:
            compile(f"def f():\n{textwrap.indent(body, ' ')}", "", "exec")
        except SyntaxError:
            continue
        bodies.append(body)
    return bodies


def translated(bodies):
    """Rules whose first moves each run one of them, and their translation."""
    functions = [f"def f{i}(self):\n{textwrap.indent(own, '    ')}" for i, own in enumerate(bodies)]
    table = f"CASES = [{', '.join(f'f{i}' for i in range(len(bodies)))}]"
    (path := Path("programs.py")).write_text("\n".join([HEAD, *functions, table]), "utf-8")
    rules = own_game.from_file(path).first_position({})
    adapter = types.SimpleNamespace(
        rules=rules, players=2, move_terms=1, name="Game", hides_information=False
    )
    return adapter, linker.translate(rules, entries.for_play(adapter) | {"logits": _no_logits})


def both_ways(bodies, *, in_python=True):
    """For each: Python's result or exception, and the build's result or fault."""
    adapter, translation = translated(bodies)
    rules = adapter.rules
    native = building._open(building._build(adapter, translation, "-O0"), translation, None)
    start = native.step(None, 0)
    for place in range(len(bodies)):
        own = rules.copy()
        own.play(place + 1)
        try:
            (wanted,) = own.legal_moves() if in_python else [None]
        except Exception as error:
            wanted = error
        found = native.step(start, place)
        if isinstance(found, tuple):
            yield wanted, Fault(translation.explain(*found))
        else:
            assert found.store == store_of(own).tolist()
            yield wanted, native.options(found, translation)[0]


class Fault(str):
    pass


def _no_logits(mover, moves):
    return [0] * len(moves)
