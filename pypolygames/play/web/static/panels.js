// Everything beside the board: the players, the chart, the best lines and the moves.

import { drawDie } from "./board.js";
import { AS_TEXT, byId, colourOf, html, percent, svg } from "./dom.js";
import { byNextPart } from "./picking.js";
import { isAskedFor } from "./story.js";
import { LEVELS } from "./table.js";

const LINES_SHOWN = 4;
const MOST_BUTTONS = 8;
const [WIDTH, HEIGHT] = [300, 72];

const usualButtons = new WeakMap(); // their names, for each table

const dot = (game, seat) => html("i", { class: `dot ${colourOf(game, seat)}` });
const signed = (value) => (value < -0.005 ? "−" : "+") + Math.abs(value).toFixed(2);
const outlook = (game, value) => (game.twoPlayerZeroSum ? percent((value + 1) / 2) : signed(value));

export function drawSeats(table) {
  byId("seats").replaceChildren(...table.seats.map((_, index) => seatRow(table, index)));
  byId("rules").textContent = table.game.rules;
}

function seatRow(table, index) {
  const { game, seats } = table;
  const choices = [null, ...game.opponents];
  const onchange = ({ target }) => {
    table.seat(index, choices[target.selectedIndex]);
  };
  const who = html(
    "select",
    { "aria-label": `Who plays ${game.seats[index]}`, onchange },
    choices.map((own) => html("option", { selected: own === seats[index] }, own?.name ?? "You")),
  );
  return html("div", { class: "seat" }, html("span", {}, dot(game, index), game.seats[index]), who);
}

export function drawStatus(table) {
  const { game, node } = table;
  const [seat, text] = node.position.returns ? resultText(game, node.position) : turnText(table);
  byId("status").replaceChildren(seat === null ? "" : dot(game, seat), text);
  const isSpent = isAskedFor(node) && node.path.findLast((own) => own.seat !== null).seat !== node.position.mover;
  const rolled = node.parent && node.seat === null && !isSpent && /^[1-6](-[1-6]){0,5}$/.test(table.nameOf(node));
  byId("die").replaceChildren(...(rolled ? table.nameOf(node).split("-").map(Number).map(drawDie) : []));
}

export function resultText(game, { returns }) {
  const best = Math.max(...returns);
  const winners = game.seats.filter((_, index) => returns[index] === best);
  if (winners.length < returns.length) {
    if (winners.length > 1) return [null, `${winners.join(" and ")} win`];
    return [returns.indexOf(best), `${winners[0]} wins`];
  }
  if (Math.abs(best) === 1) return [null, best > 0 ? "The game is won" : "The game is lost"];
  if (best === 0 && returns.length > 1) return [null, "The game is drawn"];
  return [null, `The game is over, with ${Math.round(50 * (best + 1))} points of 100`];
}

function turnText({ game, node, seats, paused, level, hasFailed }) {
  const { mover, legal } = node.position;
  if (hasFailed) return [null, "Stopped by an error"];
  if (mover === null) return [null, "Chance moves"];
  const name = game.seats[mover];
  if (node.resigned) return [1 - mover, `${name} resigns: ${game.seats[1 - mover]} wins`];
  if (!seats[mover] && legal.length === 1 && legal[0].name === "pass") return [mover, `You must pass, as ${name}`];
  if (!seats[mover]) return [mover, seats.length > 1 ? `Your move, as ${name}` : "Your move"];
  if (paused) return [mover, `${name} to move: paused`];
  const isReady = seats[mover].calibrated || level === LEVELS;
  return [mover, `${name} ${isReady ? "is thinking…" : "is measuring its levels, once: up to a minute"}`];
}

// The moves that no click on the board can make. Promotions are shown by their pieces.
export function drawChoices(table, moves, goBack = null) {
  const arePieces = moves.length > 1 && new Set(moves.map((own) => own.becomes)).size === moves.length;
  const choice = ({ name, becomes }) => {
    const piece = arePieces && becomes && { class: "becomes", "aria-label": name, title: name };
    const onclick = () => table.play(name);
    return html("button", { onclick, ...piece }, piece ? becomes + AS_TEXT : name);
  };
  const choices = byId("choices");
  const again = () => drawChoices(table, moves, goBack);
  const group = ([start, own]) =>
    own.length === 1 ? choice(own[0]) : html("button", { onclick: () => drawChoices(table, own, again) }, `${start}…`);
  const shown = moves.length > MOST_BUTTONS ? [...byNextPart(moves)].map(group) : inUsualPlaces(table, moves, choice);
  choices.replaceChildren(...shown, goBack ? html("button", { onclick: goBack }, "Back") : "");
  // It never shrinks during a game, so that nothing moves under a finger.
  choices.style.minHeight = `${choices.offsetHeight}px`;
}

// A move with no cell keeps its place from turn to turn, so that no other slides under the pointer.
function inUsualPlaces(table, moves, choice) {
  if (moves.length === 0 || table.game.hides || moves.some(({ cells }) => cells.length > 0)) return moves.map(choice);
  const byName = new Map(moves.map((move) => [move.name, move]));
  const names = new Set([...(usualButtons.get(table) ?? []), ...byName.keys()]);
  usualButtons.set(table, names.size > MOST_BUTTONS ? [...byName.keys()] : [...names]);
  return usualButtons.get(table).map((name) => (byName.has(name) ? choice(byName.get(name)) : html("span", {}, name)));
}

// In a two-player zero-sum game one curve says it all; otherwise each seat has its own.
export function drawChart(table) {
  const { game, line, node } = table;
  const step = WIDTH / Math.max(line.length - 1, 12);
  const known = line.map((own, ply) => ({ x: ply * step, own })).filter(({ own }) => own.returns);
  const curve = (seat) => known.map(({ x, own }) => [x, (HEIGHT * (1 - own.returns[seat])) / 2]);
  const shapes = [];
  if (game.twoPlayerZeroSum && known.length > 0) {
    const between = (y) => [[known[0].x, y], ...curve(0), [known.at(-1).x, y]].join(" ");
    shapes.push(svg("polygon", { points: between(0), class: `area ${colourOf(game, 1)}` }));
    shapes.push(svg("polygon", { points: between(HEIGHT), class: `area ${colourOf(game, 0)}` }));
  } else if (!game.twoPlayerZeroSum) {
    for (const seat of game.seats.keys()) {
      const kind = `curve ${colourOf(game, seat)}`;
      shapes.push(svg("polyline", { points: curve(seat).join(" "), class: kind }));
    }
  }
  const x = line.indexOf(node) * step;
  const chart = byId("chart");
  chart.replaceChildren(
    ...shapes,
    svg("line", { x2: WIDTH, y1: HEIGHT / 2, y2: HEIGHT / 2, class: "even" }),
    svg("line", { x1: x, x2: x, y2: HEIGHT, class: "now" }),
  );
  chart.onclick = ({ clientX }) => {
    const { left, width } = chart.getBoundingClientRect();
    table.goTo(line[Math.round((((clientX - left) / width) * WIDTH) / step)] ?? line.at(-1));
  };
  const latest = known.findLast((point) => point.x <= x)?.own.returns;
  byId("outlook").textContent = game.twoPlayerZeroSum ? "Win chance" : "Expected return";
  byId("chance").replaceChildren(
    ...(latest ?? []).flatMap((value, seat) => [dot(game, seat), outlook(game, value)]),
  );
}

export function drawLines(table, heat) {
  const { analysis } = table.node;
  const row = ({ move, line, value, visits, proven, proof_plies: plies, ...shares }) => {
    let outcome = visits || proven ? outlook(table.game, value) : "";
    if (proven) outcome = value === 0 ? "draw" : `${value > 0 ? "win" : "loss"} in ${plies}`;
    return html(
      "button",
      { disabled: !table.personMoves, onclick: () => table.play(move) },
      html("b", {}, move),
      html("meter", { value: shares[heat], title: percent(shares[heat]) }),
      html("span", { class: "outcome" }, outcome),
      html("span", { class: "rest" }, line.slice(1).join(" ")),
    );
  };
  const shown = heat && analysis ? analysis.candidates.slice(0, LINES_SHOWN) : [];
  byId("lines").replaceChildren(...shown.map(row));
}

export function drawHistory(table) {
  const { game, line, node: current } = table;
  const button = (node, before = "") =>
    html(
      "button",
      {
        class: node.parent.children.length > 1 && "fork",
        "aria-current": node === current && "step",
        onclick: () => table.goTo(node),
      },
      before,
      dot(game, node.seat),
      table.nameOf(node),
    );
  const list = byId("history");
  // Of several outcomes of chance running, as when cells open, the last stands for all.
  const listed = line.slice(1).filter((node) => table.isTold(node) && (node.seat !== null || node.next?.seat !== null));
  list.replaceChildren(...listed.map((node) => button(node)));
  list.scrollTop = (list.querySelector("[aria-current]")?.offsetTop ?? 0) - list.clientHeight / 2;
  const branches = line.flatMap((node, ply) =>
    node.children.filter((child) => child !== node.next).map((child) => button(child, `${ply + 1}. `)),
  );
  byId("branches").replaceChildren(branches.length ? "Also tried: " : "", ...branches);
}

export function drawEarlier(games, open) {
  const row = (stored) => {
    const when = new Date(stored.time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const text = `${stored.label}, move ${stored.plies}: ${when}${stored.result ? `. ${stored.result}` : ""}`;
    return html("button", { onclick: () => open(stored) }, text);
  };
  byId("earlier").replaceChildren(...games.map(row));
}
