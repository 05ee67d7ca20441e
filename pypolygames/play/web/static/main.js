// Joins the table to the page.

import { drawBoard, neighbour } from "./board.js";
import { byId, html } from "./dom.js";
import * as panels from "./panels.js";
import { buttons, pick, pickable } from "./picking.js";
import { Table, call } from "./table.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const OTHER = "";

let table = null;
let shown = null; // the node that `picked` belongs to
let picked = [];
let cursor = null;
let pressed = false;
let drawn = {}; // what each part of the page last showed

// A board that has sides is seen from that of a lone person.
function isFlipped() {
  const [first, second] = table.seats;
  return Boolean(table.node.position.board.checkered && first.opponent && !second.opponent);
}

// A part is left alone while nothing in it changes, so that it keeps the focus.
function redraw(part, facts, draw) {
  const same = drawn[part]?.length === facts.length && facts.every((f, i) => f === drawn[part][i]);
  if (!same) draw();
  drawn[part] = facts;
}

function render() {
  showError(table.error);
  const { game, node, personMoves } = table;
  const { position, analysis } = node;
  // An element that is replaced between press and release would lose its click.
  if (!position || pressed) return;
  if (shown !== node) [shown, picked] = [node, []];
  const kind = byId("heat").value;
  const legal = personMoves ? position.legal : [];
  const candidates = kind && analysis && picked.length === 0 ? analysis.candidates : [];
  drawBoard(byId("board"), {
    game,
    position,
    picked,
    cursor,
    flipped: isFlipped(),
    targets: picked.length > 0 ? pickable(legal, picked) : new Set(),
    heat: new Map(candidates.map((candidate) => [candidate.move, candidate[kind]])),
  });
  byId("notes").textContent = position.board.notes.join("\n");
  byId("notes").classList.toggle("alone", byId("board").hasAttribute("hidden"));
  redraw("choices", [node, personMoves, picked], () => {
    const choice = ({ name }) => html("button", { onclick: () => table.play(name) }, name);
    byId("choices").replaceChildren(...buttons(legal, picked).map(choice));
    byId("legal").replaceChildren(...legal.map(({ name }) => html("option", { value: name })));
  });
  redraw("lines", [node, analysis, kind, personMoves], () => panels.drawLines(table, kind));
  redraw("history", [node, ...table.line], () => panels.drawHistory(table));
  panels.drawStatus(table);
  panels.drawChart(table);
  byId("pause").textContent = table.paused ? "Resume" : "Pause";
  byId("first").disabled = byId("back").disabled = !node.parent;
  byId("last").disabled = byId("forward").disabled = !node.next;
  Object.assign(document.body.dataset, { game: game.label, ply: node.moves.length });
  document.body.dataset.turn = position.returns ? "over" : personMoves ? "person" : "engine";
}

function showError(message) {
  byId("error").hidden = !message;
  byId("error").textContent = message;
}

const reporting = (action) => async (event) => {
  try {
    await action(event);
  } catch (error) {
    if (table) [table.error, byId("game").value] = [error.message, table.game.label];
    showError(error.message);
  }
};

function sitDown(game, seats, { moves = [], start = "" } = {}) {
  table?.close();
  const own = new Table(game, seats, start, () => own === table && render());
  [table, cursor, drawn] = [own, null, {}];
  for (const { name, seat } of moves) table.node = table.node.follow(name, seat);
  table.paused = moves.length > 0 || start !== "";
  const menu = byId("game");
  if (![...menu.options].some(({ value }) => value === game.label)) {
    menu.prepend(html("option", { value: game.label }, game.label));
  }
  menu.value = game.label;
  history.replaceState(null, "", `#${encodeURIComponent(game.label)}`);
  panels.drawSeats(table);
  table.update();
}

async function open(label, saved) {
  const game = await call("game", { game: label });
  const [opponent] = game.opponents;
  const simulations = panels.usualStrength(opponent);
  const seats = game.seats.map((_, seat) => ({ opponent: seat > 0 ? opponent : null, simulations }));
  sitDown(game, seats, saved);
}

function choose(name) {
  const { position } = table.node;
  const cell = position?.board.cells.find((own) => own.name === name);
  if (!cell || !table.personMoves) return;
  const outcome = pick(table.game, position, picked, cell);
  if (outcome.move) return table.play(outcome.move);
  picked = outcome.picked;
  render();
}

function steer(event) {
  const cells = table.node.position?.board.cells ?? [];
  const from = cells.find(({ name }) => name === cursor);
  if (event.key in ARROWS && cells.length > 0) {
    const step = ARROWS[event.key].map((length) => (isFlipped() ? -length : length));
    cursor = (from ? neighbour(cells, from, step) : cells[cells.length >> 1]).name;
  } else if (event.key === "Enter" || event.key === " ") {
    choose(cursor);
  } else if (event.key === "Escape") {
    picked = [];
  } else {
    return;
  }
  event.preventDefault();
  event.stopPropagation();
  render();
}

function playTyped(event) {
  event.preventDefault();
  const typed = byId("typed").value.trim();
  const legal = table.personMoves ? table.node.position.legal : [];
  const alike = legal.filter(({ name }) => name.toLowerCase() === typed.toLowerCase());
  const move = alike.length === 1 ? alike[0] : alike.find(({ name }) => name === typed);
  if (!move) throw new Error(`“${typed}” is not a move that you can make now.`);
  byId("typed").value = "";
  table.play(move.name);
}

async function save() {
  const { game, seats, line } = table;
  const players = seats.map(({ opponent }) => opponent?.name ?? "human");
  const { text } = await call("save", { ...table.placeOf(line.at(-1)), players });
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  html("a", { href, download: `${game.label.replace(/\W+/g, "_").toLowerCase()}.jsonl` }).click();
  URL.revokeObjectURL(href);
}

async function load({ target }) {
  const bytes = new Uint8Array(await target.files[0].arrayBuffer());
  target.value = "";
  const data = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  const saved = await call("load", { data, game: table.game.label });
  await open(saved.game, saved);
}

function chooseGame({ target }) {
  if (target.value !== OTHER) return open(target.value);
  target.value = table.game.label;
  byId("other").returnValue = "";
  byId("other").showModal();
}

const openOther = ({ target }) => target.returnValue && open(byId("other-name").value);

const steps = {
  first: () => table.goTo(table.root),
  back: () => table.goTo(table.node.parent),
  forward: () => table.goTo(table.node.next),
  last: () => table.goTo(table.line.at(-1)),
};
const KEYS = { Home: steps.first, ArrowLeft: steps.back, ArrowRight: steps.forward, End: steps.last };

// Not by `onclick` and its kin, which cancel the event if their handler happens to return false.
function listen() {
  const on = (id, type, handler) => byId(id).addEventListener(type, handler);
  for (const [id, step] of Object.entries(steps)) on(id, "click", step);
  document.addEventListener("keydown", (event) => {
    const plain = !event.altKey && !event.metaKey && !event.target.matches("input, select");
    if (plain && event.key in KEYS) event.preventDefault(), KEYS[event.key]();
  });
  document.addEventListener("pointerdown", ({ target }) => {
    pressed = Boolean(target.closest("#board, button"));
  });
  for (const type of ["pointerup", "pointercancel"]) {
    document.addEventListener(type, () => setTimeout(release));
  }
  document.addEventListener("click", () => (pressed = false), { capture: true });
  on("board", "click", ({ target }) => choose(target.closest("[data-cell]")?.dataset.cell));
  on("board", "mousedown", (event) => event.preventDefault()); // the arrow keys go on stepping
  on("board", "keydown", steer);
  on("pause", "click", () => {
    table.paused = !table.paused;
    table.update();
  });
  on("heat", "change", render);
  on("typing", "submit", reporting(playTyped));
  on("new", "click", () => sitDown(table.game, table.seats));
  on("save", "click", reporting(save));
  on("load", "click", () => byId("file").click());
  on("file", "change", reporting(load));
  on("game", "change", reporting(chooseGame));
  on("other", "close", reporting(openOther));
}

function release() {
  pressed = false;
  render();
}

reporting(async () => {
  const { first, others } = await call("catalogue");
  const options = (labels) => labels.map((label) => html("option", { value: label }, label));
  byId("game").append(
    html("optgroup", { label: "Ready to play" }, options(first)),
    html("optgroup", { label: "More games" }, options(others)),
    html("option", { value: OTHER }, "Another size or rule…"),
  );
  const usual = first[0] ?? others[0];
  await open(decodeURIComponent(location.hash.slice(1)) || usual).catch(() => open(usual));
  listen();
})();
