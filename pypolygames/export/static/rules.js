// Rules in JavaScript, with the methods of pypolygames.Rules: see docs/export.md.

import { encode } from "./engine.js";

const [CHANCE, NOBODY] = [-1, -2];
const TOLERANCE = 1e-5;

const show = (value) => JSON.stringify(value);
const chancesOf = (rules) => [...(rules.chances?.() ?? [])];
const resultOf = (rules) => rules.result() ?? null;

function numbersIn(nested, numbers = []) {
  if (typeof nested !== "object") numbers.push(Number(nested));
  else for (const part of nested) numbersIn(part, numbers);
  return numbers;
}

function movesOf(rules) {
  const chances = chancesOf(rules);
  return chances.length > 0 ? chances.map(([outcome]) => outcome) : [...rules.legal_moves()];
}

export const copyOf = (rules) => rules.copy?.() ?? deepCopy(rules);

function after(rules, move) {
  const next = copyOf(rules);
  next.play(move);
  return next;
}

function deepCopy(rules) {
  const copy = Object.create(Object.getPrototypeOf(rules));
  for (const [name, value] of Object.entries(rules)) {
    copy[name] = typeof value === "object" ? structuredClone(value) : value;
  }
  return copy;
}

// By default as in Python, where [1, 2] is c2.
function nameOf(rules, move) {
  if (rules.move_name) return String(rules.move_name(move));
  const parts = Array.isArray(move) ? [...move] : [move];
  const within = (part, end) => Number.isInteger(part) && part >= 0 && part < end;
  if (within(parts[0], 1000) && within(parts[1], 26)) {
    parts.splice(0, 2, String.fromCharCode(97 + parts[1]) + (parts[0] + 1));
  }
  return parts.join("-").replace(/[\s,;#"]+/g, "_");
}

// What cpp/bindings/wasm/javascript_game.cc imports.
export function hostFor(first, { logits }) {
  const logitOf = new Map(logits.map(([move, logit]) => [show(move), logit]));
  return (memory) => {
    const positions = new Map();
    let [handles, numbers] = [0, []];
    const leave = (own) => (numbers = own).length;
    const enter = (rules) => {
      const result = resultOf(rules);
      const odds = result ? [] : chancesOf(rules).map(([, share]) => share);
      const moves = result ? [] : movesOf(rules);
      const actions = moves.map((move, index) => (odds.length ? index : logitOf.get(show(move))));
      if (actions.includes(undefined)) {
        throw new Error(`the legal move ${show(moves[actions.indexOf(undefined)])} is not in all_moves`);
      }
      positions.set(++handles, { rules, moves, actions });
      const mover = result ? NOBODY : odds.length ? CHANCE : (rules.player ?? 0);
      return leave([handles, mover, actions.length, ...actions, ...(result ?? odds)]);
    };
    return {
      start: () => enter(first),
      step(handle, action) {
        const { rules, moves, actions } = positions.get(handle);
        return enter(after(rules, moves[actions.indexOf(action)]));
      },
      planes: (handle, viewer) => leave(numbersIn(positions.get(handle).rules.planes(viewer))),
      name(handle, index) {
        const { rules, moves } = positions.get(handle);
        return leave(Int8Array.from(encode(nameOf(rules, moves[index]))));
      },
      take: (address) => new Float64Array(memory(), address >>> 0, numbers.length).set(numbers),
      release: (handle) => positions.delete(handle),
    };
  };
}

// Throws at the first difference from the games that the rules in Python played.
export function checkRules(first, { games }) {
  for (const method of ["legal_moves", "play", "result", "planes"]) {
    if (typeof first[method] !== "function") throw new Error(`the rules have no method ${method}`);
  }
  for (const plies of games) {
    const played = [];
    try {
      let rules = first;
      for (const ply of plies) {
        checkPosition(rules, ply);
        if (ply.result) break;
        const before = rules;
        rules = after(rules, movesOf(rules).find((move) => nameOf(rules, move) === ply.played));
        checkPosition(before, ply, "once a move is played in a copy, ");
        played.push(ply.played);
      }
    } catch (error) {
      const where = played.length > 0 ? `after ${played.join(" ")}` : "at the start";
      throw new Error(`the rules differ from Python's ${where}: ${error.message}`, { cause: error });
    }
  }
}

function checkPosition(rules, wanted, when = "") {
  const compare = (what, own, other) => {
    const near = Math.abs(own - other) <= TOLERANCE * Math.max(1, Math.abs(other));
    if (typeof own === "number" ? near : show(own) === show(other)) return;
    throw new Error(`${when}${what} is ${show(own)}, not ${show(other)}`);
  };
  const compareAll = (what, own, other) => {
    compare(`the length of ${what}`, own.length, other.length);
    for (const [i, value] of own.entries()) compare(`number ${i} of ${what}`, value, other[i]);
  };
  const result = resultOf(rules);
  if (result && wanted.result) return compareAll("result()", [...result], wanted.result);
  compare("result()", result, wanted.result ?? null);
  const [moves, chances] = [movesOf(rules), chancesOf(rules)];
  compare("whether chances() gives any", chances.length > 0, "odds" in wanted);
  if (!wanted.odds) compare("player", rules.player ?? 0, wanted.player);
  const sorted = (own) => own.map(show).sort().map((text) => JSON.parse(text));
  const method = wanted.odds ? "the outcomes of chances()" : "legal_moves()";
  compare(method, sorted(moves), sorted(Object.values(wanted.moves)));
  for (const [name, move] of Object.entries(wanted.moves)) {
    compare(`move_name(${show(move)})`, nameOf(rules, move), name);
  }
  for (const [outcome, share] of chances) {
    compare(`the probability of ${show(outcome)}`, share, wanted.odds[nameOf(rules, outcome)]);
  }
  if (wanted.planes) {
    compareAll(`planes(${wanted.player})`, numbersIn(rules.planes(wanted.player)), wanted.planes);
  }
}
