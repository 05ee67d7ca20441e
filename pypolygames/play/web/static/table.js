// The game in progress: its tree of moves, who sits where, and what the server is asked next.

const ADVISER = -1; // the role of the searches that play no move
const ADVICE = { simulations: 1600, milliseconds: 400 };
const PLAYOUT_ADVICE = { simulations: 40000, milliseconds: 400 };
const GLANCE_MILLISECONDS = 60; // for the positions that are only on the chart
const MOST_MILLISECONDS = 5000;
const LEAST_MILLISECONDS = 300; // between moves that nobody clicked for, so that they can be seen

export async function call(name, fields = {}) {
  const body = JSON.stringify(fields);
  const response = await fetch(`api/${name}`, { method: "POST", body }).catch(() => {
    throw new Error("The server does not answer. Is `pypolygames serve` still running?");
  });
  const content = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Error(content.error);
  return content;
}

// A position, with the move that led to it. `next` is the child that the line follows.
class Node {
  children = [];
  next = null;
  position = null;
  analysis = null;
  advised = false;

  constructor(parent = null, move = null, seat = null) {
    Object.assign(this, { parent, move, seat });
  }

  follow(move, seat) {
    this.next = this.children.find((child) => child.move === move);
    if (!this.next) this.children.push((this.next = new Node(this, move, seat)));
    return this.next;
  }

  get moves() {
    const moves = [];
    for (let node = this; node.parent; node = node.parent) moves.push(node.move);
    return moves.reverse();
  }

  // By seat, as far as they are known.
  get returns() {
    return this.position?.returns ?? this.analysis?.returns;
  }
}

export class Table {
  root = new Node();
  node = this.root;
  paused = false;
  error = "";
  #working = false;
  #closed = false;
  #movedAt = 0;

  // A seat is { opponent, simulations }, where the opponent of a person's seat is null.
  constructor(game, seats, start, onChange) {
    this.start = start; // the text of the first position, if it is not the usual one
    Object.assign(this, { game, seats, onChange });
  }

  get line() {
    const nodes = [];
    for (let node = this.root; node; node = node.next) nodes.push(node);
    return nodes;
  }

  placeOf(node) {
    return { game: this.game.label, start: this.start, moves: node.moves };
  }

  get personMoves() {
    const mover = this.node.position?.mover ?? null;
    return mover !== null && (this.paused || !this.seats[mover].opponent);
  }

  // A move from an earlier position starts a branch, and the old line stays.
  play(move) {
    if (this.seats[this.node.position.mover].opponent === null) this.paused = false;
    this.#advance(move);
    this.update();
  }

  goTo(node) {
    if (!node) return;
    for (let step = node; step.parent; step = step.parent) step.parent.next = step;
    this.node = node;
    this.paused ||= node.next !== null;
    this.update();
  }

  update() {
    this.error = "";
    this.onChange();
    this.#work();
  }

  close() {
    this.#closed = true;
  }

  #advance(move) {
    this.node = this.node.follow(move, this.node.position.mover);
    this.#movedAt = performance.now();
  }

  // One request at a time, and always the one that matters most now.
  async #work() {
    if (this.#working) return;
    this.#working = true;
    try {
      for (let task; !this.#closed && (task = this.#nextTask()); ) {
        await task();
        if (!this.#closed) this.onChange();
      }
    } catch (error) {
      this.error = error.message;
      this.onChange();
    }
    this.#working = false;
  }

  #nextTask() {
    const node = this.node;
    if (!node.position) return () => this.#fetch(node);
    const { mover, roll } = node.position;
    if (roll !== null && !(this.paused && node.next)) return () => this.#roll(node);
    if (mover !== null && !this.personMoves) return () => this.#reply(node, this.seats[mover]);
    if (mover !== null && !node.advised) return () => this.#advise(node);
    const blank = this.line.find((n) => !n.position || (n.position.mover !== null && !n.analysis));
    return blank && (() => (blank.position ? this.#advise(blank) : this.#fetch(blank)));
  }

  async #fetch(node) {
    node.position = await call("position", this.placeOf(node));
  }

  #think(node, role, opponent, budget) {
    const place = this.placeOf(node);
    return call("think", { ...place, role, opponent: opponent.number, ...budget });
  }

  async #advise(node) {
    const seated = this.seats.map((seat) => seat.opponent).find((opponent) => opponent?.network);
    const adviser = seated ?? this.game.opponents[0];
    const budget = { ...(adviser.network ? ADVICE : PLAYOUT_ADVICE) };
    const shown = node === this.node;
    if (!shown) budget.milliseconds = GLANCE_MILLISECONDS;
    node.analysis = await this.#think(node, ADVISER, adviser, budget);
    node.advised = shown;
  }

  // Dice that have been rolled stay as they fell.
  async #roll(node) {
    if (this.node === node) this.#advance(node.next?.move ?? node.position.roll);
  }

  async #reply(node, { opponent, simulations }) {
    const seat = node.position.mover;
    const budget = { simulations, milliseconds: MOST_MILLISECONDS };
    const analysis = await this.#think(node, seat, opponent, budget);
    if (opponent.network || simulations > 0) node.analysis ??= analysis;
    const early = this.#movedAt + LEAST_MILLISECONDS - performance.now();
    await new Promise((resume) => setTimeout(resume, early));
    const stillWanted = this.node === node && !this.paused && this.seats[seat].opponent;
    if (stillWanted) this.#advance(analysis.candidates[0].move);
  }
}
