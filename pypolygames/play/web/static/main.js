// Joins the table to the page.

import { call } from "./backend.js";
import { drawBoard, neighbour } from "./board.js";
import { byId, html } from "./dom.js";
import { readFile, saveFile } from "./files.js";
import { drawChart, drawChoices, drawEarlier, drawHistory, drawLines, drawSeats, drawStatus, resultText } from "./panels.js";
import { buttons, dropIn, openings, pick, pickable } from "./picking.js";
import { listenToPointer, pressed } from "./pointer.js";
import { StoredGame, isAllSaved, storeSettings, storedGames, storedSettings } from "./storage.js";
import { dropHint, storyOf } from "./story.js";
import { LEVELS, Table } from "./table.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const OTHER = "";
const FIRST_LEVEL = 3;
const LONG_STORY = 76; // characters, which fill two lines of a small phone
const SECRET_PARTS = "board picture notes story die score choices legal history branches lines chart chance".split(" ");

let table = null;
let place = null; // its place in storage
let shown = null; // the node that `picked` belongs to
let picked = [];
let refused = ""; // the answer to a click that did nothing
let asked = new Set(); // the covered cells that were clicked, although they cannot be played
let isFlagging = false;
let cursor = null;
let drawn = {}; // what each part of the page last showed

// A board that has sides is seen from that of a lone person.
function isFlipped() {
  const [first, second] = table.seats;
  return Boolean(table.node.position.board.checkered && first && !second);
}

// A part is left alone while nothing in it changes, so that it keeps the focus.
function redraw(part, facts, draw) {
  const same = drawn[part]?.length === facts.length && facts.every((f, i) => f === drawn[part][i]);
  if (!same) draw();
  drawn[part] = facts;
}

function render() {
  const { game, node, personMoves, seats, level, line } = table;
  const { position, analysis } = node;
  const hints = byId("heat").value;
  showError(table.error);
  redraw("storage", [node, node.resigned, position?.returns, table.paused, level, hints, table.flags.size, ...seats], store);
  if (renderVeil()) return;
  if (!position) document.body.dataset.turn = "engine"; // the board is still the one before
  if (!position || pressed) return;
  if (shown !== node) [shown, picked, refused] = [node, [], ""];
  const legal = personMoves ? position.legal : [];
  renderBoard(legal, hints);
  redraw("choices", [node, position, personMoves, picked], () => {
    drawChoices(table, buttons(legal, picked));
    // Where cells are covered, the legal moves tell which are certain to lose.
    const listed = position.board.cells.some((cell) => cell.covered) ? [] : legal;
    byId("legal").replaceChildren(...listed.map(({ name }) => html("option", { value: name })));
  });
  redraw("lines", [node, analysis, hints, personMoves], () => drawLines(table, hints));
  redraw("history", [node, position, ...line], () => drawHistory(table));
  drawStatus(table);
  const story = refused || (picked.length > 0 && buttons(legal, picked).length > 0 ? "Choose the move below the board." : storyOf(table));
  const drop = picked.length === 0 && !refused && dropIn(legal);
  byId("story").textContent = story + (drop ? dropHint(position, drop) : "");
  byId("story").classList.toggle("long", byId("story").textContent.length > LONG_STORY);
  byId("hints").hidden = !hints;
  if (hints) drawChart(table);
  byId("pause").textContent = table.paused ? "Resume" : "Pause";
  byId("resign").textContent = node.resigned ? "Play on" : "Resign";
  byId("resign").disabled = !game.twoPlayerZeroSum || !(node.resigned || personMoves);
  byId("flagging").hidden = !position.board.cells.some((cell) => cell.covered);
  byId("flagging").setAttribute("aria-pressed", isFlagging);
  byId("first").disabled = byId("back").disabled = !node.parent;
  byId("last").disabled = byId("forward").disabled = !node.next;
  const turn = position.returns || node.resigned ? "over" : personMoves ? "person" : "engine";
  Object.assign(document.body.dataset, { game: game.label, ply: node.path.length, turn });
}

// Between two people's turns, nothing of the game is on the screen. Says whether that is so.
function renderVeil() {
  const { awaited, game, node } = table;
  // The last view stays drawn until the next has come.
  const isDrawn = awaited !== null || (document.body.classList.contains("veiled") && !node.position);
  document.body.classList.toggle("veiled", isDrawn);
  byId("unveil").hidden = awaited === null;
  if (awaited === null) return isDrawn;
  byId("unveil").textContent = `Show ${game.seats[awaited]}'s view`;
  for (const id of SECRET_PARTS) byId(id).replaceChildren();
  byId("status").textContent = `Pass the screen to ${game.seats[awaited]}`;
  Object.assign(document.body.dataset, { game: game.label, ply: node.path.length, turn: "veiled" });
  drawn = { storage: drawn.storage };
  return true;
}

function renderBoard(legal, hints) {
  const { game, node } = table;
  const { position, analysis } = node;
  const candidates = hints && analysis && picked.length === 0 ? analysis.candidates : [];
  drawBoard(byId("board"), {
    game,
    position,
    picked,
    cursor,
    flags: table.flags,
    flipped: isFlipped(),
    targets: picked.length > 0 ? pickable(legal, picked) : new Set(),
    marked: picked.length > 0 ? new Set() : openings(game, position, legal),
    heat: new Map(candidates.map((candidate) => [candidate.move, candidate[hints]])),
    deduced: (cell) => hints || position.returns || asked.has(cell.name),
  });
  byId("board").classList.toggle("has-drags", legal.some(({ cells }) => cells.length === 2));
  const notes = position.board.notes.join("\n");
  const hasBoard = !byId("board").hasAttribute("hidden");
  byId("notes").textContent = hasBoard ? notes : "";
  byId("picture").textContent = hasBoard ? "" : notes;
  byId("score").textContent = position.board.score;
}

function store() {
  const usual = table.game.opponents[0].name;
  const end = table.line.at(-1).position;
  const result = end ? end.returns && resultText(table.game, end)[1] : place.result;
  place.result = result;
  place.write({ ...table.describe(), usual, result, plies: table.line.length - 1 });
  storeSettings({ hints: byId("heat").value, level: table.level });
  byId("unsaved").hidden = isAllSaved();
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

// The game that it replaces stays among the earlier ones, unless it has no move.
function sitDown(next, stored) {
  table?.close();
  if (table && !table.root.next) place.forget();
  [table, place, cursor, asked, drawn, isFlagging] = [next, new StoredGame(stored), null, new Set(), {}, false];
  const { label } = table.game;
  place.result = stored?.result;
  const menu = byId("game");
  if (![...menu.options].some(({ value }) => value === label)) {
    menu.prepend(html("option", { value: label }, label));
  }
  [menu.value, byId("level").value, byId("choices").style.minHeight] = [label, table.level, ""];
  history.replaceState(null, "", `#${encodeURIComponent(label)}`);
  drawSeats(table);
  const earlier = storedGames().filter(({ id, plies }) => id !== place.id && plies > 0);
  drawEarlier(earlier, reporting(resume));
  Object.assign(table, { onChange: render, advises: Boolean(byId("heat").value) }).update();
}

async function resume(stored) {
  sitDown(Table.restore(await call("game", { game: stored.label }), stored), stored);
}

// Goes on with its latest game, unless the server now has another network for it, or other rules.
async function openGame(label, level = undefined) {
  const game = await call("game", { game: label });
  const stored = storedGames().find((own) => own.label === game.label);
  if (stored?.usual === game.opponents[0].name) {
    const kept = stored.plies > 0 ? stored.level : Number(byId("level").value);
    const restored = Table.restore(game, { ...stored, level: level ?? kept });
    const end = call("position", restored.placeOf(restored.line.at(-1)));
    if (await end.catch((error) => error.isOutage)) return sitDown(restored, stored);
  }
  const seats = game.seats.map((_, seat) => (seat > 0 ? game.opponents[0] : null));
  sitDown(new Table(game, seats, Number(byId("level").value)));
}

// One cell that is clicked, or the two ends of a drag.
function choose(...names) {
  const { position } = table.node;
  if (names.length > 1) picked = [];
  for (const name of new Set(names)) {
    const cell = position?.board.cells.find((own) => own.name === name);
    if (!cell || !table.personMoves) return;
    if (cell.covered && isFlagging) return toggleFlag(name);
    if (cell.covered && table.flags.has(name)) {
      refused = `${name} has your flag: take that away first.`;
      break;
    }
    const outcome = pick(table.game, position, picked, cell);
    if (outcome.move) return table.play(outcome.move);
    asked.add(name);
    const isIdle = outcome.picked.length === 0 && !picked.includes(name) && !cell.covered;
    refused = isIdle ? (picked.length > 0 ? `${picked.join("-")} cannot go on to ${name}.` : `No move begins at ${name}.`) : "";
    if (cell.covered && cell.piece) refused = `${name} is certain to be a mine, so it is marked F and stays shut.`;
    picked = outcome.picked;
  }
  render();
}

// Says whether the cell can have one.
function toggleFlag(name) {
  if (!table.node.position?.board.cells.some((cell) => cell.name === name && cell.covered)) return false;
  if (!table.flags.delete(name)) table.flags.add(name);
  refused = "";
  render();
  return true;
}

const mayDrag = (name) =>
  table.personMoves && table.node.position.legal.some(({ cells }) => cells.length === 2 && cells[0] === name);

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

async function load({ target }) {
  const described = await readFile(target.files[0], table).finally(() => (target.value = ""));
  await resume({ ...described, id: undefined });
}

function chooseGame({ target }) {
  if (target.value !== OTHER) return openGame(target.value);
  target.value = table.game.label;
  byId("other").returnValue = "";
  byId("other").showModal();
}

const openOther = ({ target }) => target.returnValue && openGame(byId("other-name").value);

const steps = {
  first: () => table.goTo(table.root),
  back: () => table.goTo(table.turnTowards(-1)),
  forward: () => table.goTo(table.turnTowards(1)),
  last: () => table.goTo(table.line.at(-1)),
};
const KEYS = { Home: steps.first, ArrowLeft: steps.back, ArrowRight: steps.forward, End: steps.last };

// Not by `onclick` and its kin, which cancel the event if their handler happens to return false.
function listen() {
  const on = (id, type, handler) => byId(id).addEventListener(type, handler);
  const setting = (change) => (event) => {
    Object.assign(table, change(event.target.value)).update();
  };
  for (const [id, step] of Object.entries(steps)) on(id, "click", step);
  document.addEventListener("keydown", (event) => {
    const plain = !event.altKey && !event.metaKey && !event.target.matches("input, select");
    if (!plain || !(event.key in KEYS)) return;
    event.preventDefault();
    KEYS[event.key]();
  });
  releaseFocusAfterUse();
  listenToPointer({ choose, toggleFlag, mayDrag, released: render });
  addEventListener("resize", render);
  on("board", "keydown", steer);
  on("pause", "click", setting(() => ({ paused: !table.paused, movesForAll: !table.paused })));
  on("heat", "change", setting((hints) => ({ advises: Boolean(hints) })));
  on("level", "change", setting((level) => ({ level: Number(level) })));
  on("flagging", "click", () => {
    isFlagging = !isFlagging;
    render();
  });
  on("unveil", "click", () => table.unveil());
  on("resign", "click", () => table.toggleResignation());
  on("typing", "submit", reporting(playTyped));
  on("new", "click", () => sitDown(new Table(table.game, [...table.seats], table.level)));
  on("save", "click", reporting(() => saveFile(table)));
  on("load", "click", () => byId("file").click());
  on("file", "change", reporting(load));
  on("game", "change", reporting(chooseGame));
  on("other", "close", reporting(openOther));
}

// A control that was pressed must not take the next key. One that was reached by Tab still does.
function releaseFocusAfterUse() {
  let last = null;
  document.addEventListener("pointerdown", ({ target }) => (last = target.closest("button, select")));
  const release = ({ target }) => last?.contains(target) && last.blur();
  document.addEventListener("change", release);
  document.addEventListener("click", (event) => last?.matches("button") && release(event));
  // A menu that was opened and left as it was has had no change.
  const releaseMenu = (event) => {
    if (event.target !== last || !["ArrowLeft", "ArrowRight"].includes(event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    last.blur();
    KEYS[event.key]();
  };
  document.addEventListener("keydown", releaseMenu, { capture: true });
  byId("other").addEventListener("close", () => byId("game").blur());
}

function fillMenus({ first, others }) {
  const options = (labels) => labels.map((label) => html("option", { value: label }, label));
  const more = [
    html("optgroup", { label: "More games" }, options(others)),
    html("option", { value: OTHER }, "Another size or rule…"),
  ];
  byId("game").append(html("optgroup", { label: "Ready to play" }, options(first)));
  if (others.length > 0) byId("game").append(...more);
  for (let level = 1; level <= LEVELS; level++) {
    const remark = { 1: ": beginner", [LEVELS]: ": full strength" }[level] ?? "";
    byId("level").append(html("option", { value: level }, `Level ${level}${remark}`));
  }
}

reporting(async () => {
  const catalogue = await call("catalogue");
  fillMenus(catalogue);
  const { hints = "", level = FIRST_LEVEL, flag } = storedSettings();
  const newFlag = (catalogue.level !== flag && catalogue.level) || undefined; // `--level` counts once
  storeSettings({ flag: catalogue.level });
  [byId("heat").value, byId("level").value] = [hints, newFlag ?? level];
  // Unlike decodeURIComponent, this reads any address.
  const named = new URLSearchParams(`game=${location.hash.slice(1)}`).get("game");
  const usual = catalogue.first[0] ?? catalogue.others[0];
  const wanted = named || catalogue.opens || storedGames()[0]?.label || usual;
  const error = await openGame(wanted, newFlag).catch((failure) => openGame(usual).then(() => failure));
  if (named && error) showError((table.error = error.message));
  listen();
})();
