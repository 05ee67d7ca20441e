// The game in progress: its tree of moves, who sits where, and what the backend is asked next.

import { call } from "./backend.js";
import { GameNode, flatten, unflatten } from "./tree.js";

export const LEVELS = 10;

const ADVISER = -1; // the role of the searches that play no move
const ADVICE = { simulations: 1600, milliseconds: 400 };
const PLAYOUT_ADVICE = { simulations: 40000, milliseconds: 400 };
const GLANCE_MILLISECONDS = 60; // for the positions that are only on the chart
const REPLY = { simulations: 131072, milliseconds: 2000 }; // lower levels search less
const PLAYOUT_REPLY = { simulations: 32768, milliseconds: 5000 };
const LEAST_MILLISECONDS = 300; // between moves that nobody clicked for, so that they can be seen
const RETRY_MILLISECONDS = 1000;
const FEW_MOVES = 2;
// A network that learnt from resigned games may never be surer than -0.95.
const HOPELESS = { value: -0.94, turns: 3 }; // so long, running, and an opponent resigns

export class Table {
  flags = new Set(); // the covered cells that a person has marked
  root = new GameNode();
  node = this.root;
  paused = false;
  movesForAll = false; // after Pause, but not after a take-back
  advises = false;
  mayResign = true;
  error = "";
  hasFailed = false; // so that nothing more is asked for
  // Where information is hidden: the seat whose view is shown, and whether its person has asked.
  viewer = 0;
  isUnveiled = false;
  onChange = () => {};
  #working = false;
  #closed = false;
  #movedAt = 0;

  // Each seat has one of the game's opponents, or null for a person. `start` is the text of the
  // first position, if that is not the usual one.
  constructor(game, seats, level, start = "") {
    Object.assign(this, { game, seats, level, start });
  }

  // All that is needed to go on later.
  describe() {
    const { game, seats, level, start, mayResign, paused } = this;
    const players = seats.map((opponent) => opponent?.name ?? "human");
    return { label: game.label, players, level, start, mayResign, paused, flags: [...this.flags], ...flatten(this.root, this.node) };
  }

  // An opponent that is not here gives its seat to the usual one.
  static restore(game, described) {
    const { players, level, start, mayResign } = described;
    const find = (name) => game.opponents.find((own) => own.name === name) ?? game.opponents[0];
    const seats = game.seats.map((_, seat) => (players[seat] === "human" ? null : find(players[seat])));
    const table = new Table(game, seats, level, start);
    table.mayResign = mayResign !== false;
    table.flags = new Set(Array.isArray(described.flags) ? described.flags : []);
    table.node = unflatten(table.root, described);
    table.paused = table.node.next !== null || (described.paused === true && !seats.includes(null));
    return table;
  }

  get line() {
    const nodes = [];
    for (let node = this.root; node; node = node.next) nodes.push(node);
    return nodes;
  }

  placeOf(node) {
    const seat = this.game.hides ? { seat: this.viewer } : {};
    return { game: this.game.label, start: this.start, moves: node.path.map(({ move }) => move), ...seat };
  }

  // As far as the viewer knows it.
  nameOf(node) {
    return this.game.hides ? node.known || "?" : node.move;
  }

  // Of chance's outcomes that are not known, even the number may tell something.
  isTold(node) {
    return !this.game.hides || node.seat !== null || Boolean(node.known);
  }

  // The seat whose person must take the screen before anything is shown, or null.
  get awaited() {
    if (!this.game.hides || this.seats.filter((own) => own === null).length < 2) return null;
    const mover = this.node.position?.mover ?? null;
    if (mover !== null && !this.seats[mover] && mover !== this.viewer) return mover;
    const { position } = this.node;
    const isDealing = !position || (position.roll !== null && !this.paused && this.node.path.every(({ seat }) => seat === null));
    return this.isUnveiled || isDealing ? null : this.viewer;
  }

  unveil() {
    this.#viewFrom(this.awaited ?? this.viewer);
    this.isUnveiled = true;
    this.update();
  }

  #viewFrom(seat) {
    if (seat === this.viewer) return;
    [this.viewer, this.isUnveiled] = [seat, false];
    const nodes = [this.root];
    for (const node of nodes) {
      Object.assign(node, { position: null, analysis: null, advised: false, known: "" });
      nodes.push(...node.children);
    }
  }

  // An answer that was for an earlier viewer is dropped.
  #show(node, { seat = this.viewer }, position) {
    if (seat !== this.viewer) return;
    node.position = position;
    for (const [ply, step] of position.known ? node.path.entries() : []) step.known = position.known[ply];
  }

  #maySee(node) {
    return !this.game.hides || node.position.mover === this.viewer;
  }

  get personMoves() {
    const mover = this.node.position?.mover ?? null;
    if (mover === null || !this.#maySee(this.node) || this.awaited !== null) return false;
    return (!this.seats[mover] || (this.paused && this.movesForAll)) && !this.node.resigned;
  }

  // A move from an earlier position starts a branch, and the old line stays. A move counts only
  // once it can be drawn.
  async play(move) {
    const from = this.node;
    try {
      const place = this.placeOf(new GameNode(from, move));
      const position = await call("position", place);
      const tried = from.children.find(({ known }) => known === move); // whose dice stay as they fell
      const kept = this.game.hides ? (tried ?? (await call("seal", place))).move : move;
      if (this.node !== from || !from.position) return;
      this.#advance(kept);
      this.#show(this.node, place, position);
      this.paused &&= this.movesForAll;
      this.update();
    } catch (error) {
      this.#fail(error);
    }
  }

  // The nearest position before (-1) or after (1) this one in which a person moves; or, if none
  // plays, any player.
  turnTowards(direction) {
    const { line, seats } = this;
    const isTurn = ({ next }) => next?.seat !== null && !(seats.includes(null) && seats[next?.seat]);
    const here = line.indexOf(this.node);
    const nodes = direction < 0 ? line.slice(0, here).reverse() : line.slice(here + 1);
    return nodes.find(isTurn) ?? nodes.at(-1);
  }

  goTo(node) {
    if (!node) return;
    for (const step of node.path) step.parent.next = step;
    this.paused = node.next !== null || (this.paused && this.movesForAll);
    this.node = node;
    this.update();
  }

  // When the last person leaves, they may be about to take another seat: it waits for Resume.
  seat(index, opponent) {
    const hadPerson = this.seats.includes(null);
    this.seats[index] = opponent;
    if (hadPerson !== this.seats.includes(null)) this.paused = hadPerson || this.node.next !== null;
    this.update();
  }

  // A person resigns, or plays on after anyone has.
  toggleResignation() {
    const { node } = this;
    if (this.seats[node.position.mover]) this.mayResign = false;
    node.resigned = !node.resigned;
    this.update();
  }

  update() {
    [this.error, this.hasFailed] = ["", false];
    if (this.game.hides && this.seats[this.viewer] && this.seats.includes(null)) this.#viewFrom(this.seats.indexOf(null));
    this.onChange();
    this.#work();
  }

  close() {
    [this.#closed, this.onChange] = [true, () => {}];
  }

  #advance(move) {
    this.node = this.node.follow(move, this.node.position.mover);
    this.#movedAt = performance.now();
  }

  #fail(error) {
    this.error = error.message;
    this.onChange();
    if (error.isOutage && !this.#closed) setTimeout(() => this.#retry(), RETRY_MILLISECONDS);
  }

  #retry() {
    call("catalogue").then(
      () => this.update(),
      (error) => this.#fail(error),
    );
  }

  // One request at a time, and always the one that matters most now.
  async #work() {
    if (this.#working) return;
    this.#working = true;
    try {
      for (let task; !this.#closed && (task = this.#nextTask()); ) {
        await task();
        this.onChange();
      }
    } catch (error) {
      this.hasFailed = !error.isOutage;
      this.#fail(error);
    }
    this.#working = false;
  }

  #nextTask() {
    const node = this.node;
    if (!node.position) return () => this.#fetch(node);
    const { mover, roll } = node.position;
    if (roll !== null && !(this.paused && node.next)) return () => this.#roll(node);
    if (this.seats[mover] && !this.paused && !node.resigned) return () => this.#reply(node);
    if (!this.advises) return null;
    const isOpen = (own) => own.position.mover !== null && this.#maySee(own);
    if (isOpen(node) && !node.advised) return () => this.#advise(node);
    const blank = this.line.find((own) => !own.position || (isOpen(own) && !own.analysis));
    return blank && (() => (blank.position ? this.#advise(blank) : this.#fetch(blank)));
  }

  async #fetch(node) {
    const place = this.placeOf(node);
    this.#show(node, place, await call("position", place));
  }

  #think(node, role, opponent, budget) {
    return call("think", { ...this.placeOf(node), role, opponent: opponent.number, ...budget });
  }

  async #advise(node) {
    const adviser = this.seats.find((opponent) => opponent?.network) ?? this.game.opponents[0];
    const budget = { ...(adviser.network ? ADVICE : PLAYOUT_ADVICE) };
    const shown = node === this.node;
    if (!shown) budget.milliseconds = GLANCE_MILLISECONDS;
    const { viewer } = this;
    const analysis = await this.#think(node, ADVISER, adviser, budget);
    if (viewer === this.viewer) Object.assign(node, { analysis, advised: shown });
  }

  // Dice that have been rolled stay as they fell.
  #roll(node) {
    this.#advance(node.next?.move ?? node.position.roll);
  }

  async #reply(node) {
    const seat = node.position.mover;
    const { level, seats: { [seat]: opponent } } = this;
    const budget = { ...(opponent.network ? REPLY : PLAYOUT_REPLY), level };
    // Whoever watches, the answer is to be sealed.
    const unseen = this.game.hides ? { seat: (seat + 1) % this.seats.length } : {};
    const { returns, candidates } = await this.#think(node, seat, opponent, { ...budget, ...unseen });
    opponent.calibrated ||= level < LEVELS;
    node.isHopeless = opponent.network && !this.game.hides && returns[seat] < HOPELESS.value;
    const early = this.#movedAt + LEAST_MILLISECONDS - performance.now();
    await new Promise((resume) => setTimeout(resume, early));
    if (this.node !== node || !node.position || this.paused || !this.seats[seat]) return;
    if (this.#resigns(node, seat)) node.resigned = true;
    else this.#advance(candidates[0].move);
  }

  #resigns(node, seat) {
    if (!this.mayResign || !this.game.twoPlayerZeroSum || this.seats[1 - seat]) return false;
    if (node.position.legal.length <= FEW_MOVES) return false; // the end is near, and is worth seeing
    const turns = node.path.filter((own) => own.position?.mover === seat).slice(-HOPELESS.turns);
    return turns.length === HOPELESS.turns && turns.every((own) => own.isHopeless);
  }
}
