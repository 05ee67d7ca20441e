// Draws any game from its board description.

import { AS_TEXT, SVG, colourOf, percent, svg } from "./dom.js";

const ROW_HEIGHT = { hexagon: Math.sqrt(3) / 2, square: 1, point: 1 };
const HEXAGON = [0, 1, 2, 3, 4, 5]
  .map((i) => [Math.sin((Math.PI * i) / 3), Math.cos((Math.PI * i) / 3)])
  .map(([x, y]) => `${x / Math.sqrt(3)},${y / Math.sqrt(3)}`)
  .join(" ");
const MARGIN = 0.62;
const LEAST_SIDE = 5; // in cells, so that a tiny board has no giant pieces
const RING = "○";
const FLAG = "M-0.16 0.32V-0.32L0.28 -0.12L-0.16 0.08";
const MOST_ARROWS = 4;
const LEAST_TEXT_PIXELS = 11;

// `scene` has: game, position, flipped, picked, targets, marked, flags, cursor, heat (a share for each move),
// and `deduced`, which says of a covered cell whether to show what can be deduced of it.
export function drawBoard(root, scene) {
  const { game, position, flipped } = scene;
  const { board } = position;
  root.toggleAttribute("hidden", board.cells.length === 0 && !board.svg);
  if (board.cells.length === 0) {
    const box = { x: 0, y: 0, width: 9, height: 9 };
    root.setAttribute("viewBox", viewBoxOf(box));
    return root.replaceChildren(board.svg && svg("image", { ...box, href: urlOf(board.svg) }));
  }

  const turn = flipped ? -1 : 1;
  const at = ({ x, y }) => [turn * x, turn * y * ROW_HEIGHT[board.shape]];
  const ends = (line) => [at({ x: line.x1, y: line.y1 }), at({ x: line.x2, y: line.y2 })];
  const goals = board.lines.some((line) => line.owner >= 0);
  const labels = game.labels.map((label) => ({
    text: label.text,
    place: labelPlace(at(label), board.cells.filter((cell) => cell.size === 1).map(at), goals),
  }));
  const points = [...board.cells.map(at), ...board.lines.flatMap(ends)];
  const box = boxAround(points, labels);
  root.setAttribute("viewBox", viewBoxOf(box));

  const cellPixels = root.getScreenCTM()?.a || Infinity;
  const textSize = Math.max(0.26, LEAST_TEXT_PIXELS / cellPixels);
  const { cells: heat, arrows } = spread(scene);
  const drawLine = (line, thick) => {
    const [[x1, y1], [x2, y2]] = ends(line);
    const kind = thick ? `thick ${colourOf(game, line.owner)}` : "line";
    return svg("line", { x1, y1, x2, y2, class: kind });
  };
  const places = new Map(board.cells.map((cell) => [cell.name, at(cell)]));
  const placed = (cell) => ({ transform: `translate(${at(cell)})${cell.size < 1 ? ` scale(${cell.size})` : ""}` });
  const whole = board.cells.filter((cell) => cell.size === 1);
  const background = board.svg
    ? [picture(board.svg, board.cells.map(at))]
    : [
        ...whole.map((cell) => svg("g", placed(cell), tile(board, cell))),
        ...board.lines.map((line) => drawLine(line, line.owner >= 0)),
        ...board.segments.map((line) => drawLine(line, true)),
      ];
  root.replaceChildren(
    shading(),
    svg("rect", { ...box, rx: 0.25, class: "wood" }),
    ...background,
    ...labels.map(({ text, place: [x, y] }) =>
      svg("text", { x, y, class: "label", "font-size": Math.min(textSize, 0.5) }, text),
    ),
    ...board.cells.map((cell) =>
      svg(
        "g",
        { ...placed(cell), class: "cell", "data-cell": cell.name },
        svg("title", {}, cell.name),
        contents(scene, cell, heat.get(cell.name) ?? 0, textSize),
      ),
    ),
    ...arrows.map(({ cells, share }) => arrow(...cells.map((name) => places.get(name)), share)),
  );
}

// The cell that an arrow key leads to.
export function neighbour(cells, from, [dx, dy]) {
  const cost = ({ x, y }) => {
    const ahead = (x - from.x) * dx + (y - from.y) * dy;
    const aside = Math.abs((x - from.x) * dy - (y - from.y) * dx);
    return ahead > 0.01 ? ahead + 3 * aside : Infinity;
  };
  return cells.reduce((best, cell) => (cost(cell) < cost(best) ? cell : best), from);
}

// Labels come a whole cell from the board. They move closer, or make room for a goal's line.
function labelPlace([x, y], cells, goals) {
  const distance = ([cx, cy]) => Math.hypot(cx - x, cy - y);
  const near = cells.filter((cell) => distance(cell) < 1.3);
  if (near.length === 0) return [x, y];
  const least = Math.min(...near.map(distance));
  const nearest = near.filter((cell) => distance(cell) < least + 0.01);
  const mean = (axis) => nearest.reduce((sum, cell) => sum + cell[axis], 0) / nearest.length;
  const reach = goals ? 1.3 : nearest.length === 1 ? 0.8 : 1;
  return [mean(0) + reach * (x - mean(0)), mean(1) + reach * (y - mean(1))];
}

function boxAround(points, labels) {
  const span = (axis) => {
    const edges = points.flatMap((point) => [point[axis] - MARGIN, point[axis] + MARGIN]);
    edges.push(...labels.flatMap(({ place }) => [place[axis] - 0.3, place[axis] + 0.3]));
    return [Math.min(...edges) - 0.1, Math.max(...edges) - Math.min(...edges) + 0.2];
  };
  const [[x, width], [y, height]] = [span(0), span(1)];
  return { x, y, width, height };
}

function viewBoxOf({ x, y, width, height }) {
  const extra = Math.max(LEAST_SIDE - width, 0);
  return [x - extra / 2, y, width + extra, height].join(" ");
}

// As an image, a game's own SVG runs no script and fetches nothing.
function urlOf(text) {
  const named = text.includes("xmlns=") ? text : text.replace("<svg", `<svg xmlns="${SVG}"`);
  return `data:image/svg+xml,${encodeURIComponent(named.trim())}`;
}

// The game's own, over all its cells.
function picture(text, places) {
  const [xs, ys] = [0, 1].map((axis) => places.map((place) => place[axis]));
  const [x, y] = [Math.min(...xs) - 0.5, Math.min(...ys) - 0.5];
  const [width, height] = [Math.max(...xs) + 0.5 - x, Math.max(...ys) + 0.5 - y];
  return svg("image", { href: urlOf(text), x, y, width, height });
}

function tile(board, cell) {
  if (board.shape === "point") return null;
  if (board.shape === "hexagon") return svg("polygon", { points: HEXAGON, class: "tile" });
  let shade = cell.covered ? "covered" : "";
  if (board.checkered) shade = (cell.x + cell.y) % 2 ? "dark" : "light";
  return svg("rect", { x: -0.5, y: -0.5, width: 1, height: 1, class: `tile ${shade}` });
}

function contents({ game, position, picked, targets, marked, flags = new Set(), cursor, deduced }, cell, share, textSize) {
  const hidden = cell.covered && (flags.has(cell.name) || !deduced(cell));
  const empty = hidden || (cell.owner < 0 && !cell.piece);
  const figure = textSize < 0.34 ? percent(share) : String(Math.round(100 * share));
  const disc = (r, kind, more = {}) => svg("circle", { r, class: kind, ...more });
  const opacity = Math.min(1.4 * Math.sqrt(share), 0.92);
  const hot = share > 0.008;
  return [
    position.board.shape === "hexagon"
      ? svg("polygon", { points: HEXAGON, class: "touch" })
      : svg("rect", { x: -0.5, y: -0.5, width: 1, height: 1, class: "touch" }),
    marked.has(cell.name) && disc(empty ? 0.09 : 0.45, empty ? "playable" : "playable rim"),
    position.last.includes(cell.name) && disc(0.46, "last"),
    hot && empty && disc(0.4, "heat", { opacity }),
    hot && empty && share >= 0.03 && svg("text", { class: "share", "font-size": textSize }, figure),
    ...(position.board.svg || hidden ? [] : piece(game, cell)),
    cell.covered && flags.has(cell.name) && svg("path", { d: FLAG, class: "flag" }),
    position.winning.includes(cell.name) && disc(0.42, "winning"),
    hot && !empty && disc(0.44, "heat rim", { opacity }),
    targets.has(cell.name) && disc(empty ? 0.12 : 0.45, empty ? "target" : "target rim"),
    picked.includes(cell.name) && disc(0.46, "picked"),
    cursor === cell.name && disc(0.48, "cursor"),
  ];
}

function piece(game, { owner, piece: label, symbol }) {
  const colour = colourOf(game, owner);
  if (symbol === RING) return [svg("circle", { r: 0.36, class: `ring ${colour}` })];
  if (symbol) return [svg("text", { class: `symbol ${colour}` }, symbol + AS_TEXT)];
  const size = Math.min(0.46, 1 / (label.length || 1));
  return [
    owner >= 0 && svg("circle", { r: 0.4, class: `stone ${colour}` }),
    owner >= 0 && svg("circle", { r: 0.4, class: "shine" }),
    label && svg("text", { class: `piece ${colour}`, "font-size": size }, label),
  ];
}

// A move from one cell to another is an arrow. Any other warms the cells that it concerns.
function spread({ position, heat }) {
  const moves = position.legal.map(({ name, cells }) => ({ cells, share: heat.get(name) ?? 0 }));
  const owners = new Map(position.board.cells.map((cell) => [cell.name, cell.owner]));
  const travels = ({ cells }) => cells.length === 2 && owners.get(cells[0]) >= 0;
  const cells = new Map();
  for (const move of moves.filter((move) => !travels(move))) {
    for (const name of move.cells) cells.set(name, (cells.get(name) ?? 0) + move.share);
  }
  const arrows = moves.filter((move) => travels(move) && move.share > 0.02);
  return { cells, arrows: arrows.sort((a, b) => b.share - a.share).slice(0, MOST_ARROWS) };
}

function arrow([x1, y1], [x2, y2], share) {
  const length = Math.hypot(x2 - x1, y2 - y1);
  const [shaft, neck] = [0.04 + 0.07 * Math.sqrt(share), length - 0.34];
  const half = [[0.28, shaft], [neck, shaft], [neck, 2.4 * shaft]];
  const outline = [...half, [length, 0], ...half.map(([x, y]) => [x, -y]).reverse()];
  const angle = (Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI;
  return svg("polygon", {
    points: outline.join(" "),
    transform: `translate(${x1},${y1}) rotate(${angle})`,
    opacity: Math.min(0.3 + Math.sqrt(share), 0.9),
    class: "heat arrow",
  });
}

function shading() {
  const stop = (offset, colour, opacity) =>
    svg("stop", { offset, "stop-color": colour, "stop-opacity": opacity });
  const stops = [stop(0, "#fff", 0.35), stop(0.45, "#fff", 0.03), stop(1, "#000", 0.16)];
  return svg("radialGradient", { id: "shine", cx: 0.36, cy: 0.3, r: 0.75 }, stops);
}

export function drawDie(face) {
  const pips = [[0, 0], [-1, 1], [1, -1], [-1, -1], [1, 1], [-1, 0], [1, 0]];
  const shown = pips.slice(1 - (face % 2), face + 1 - (face % 2));
  return svg(
    "svg",
    { viewBox: "-2 -2 4 4", role: "img", "aria-label": `The die shows ${face}` },
    svg("rect", { x: -2, y: -2, width: 4, height: 4, rx: 0.7 }),
    shown.map(([cx, cy]) => svg("circle", { cx, cy, r: 0.38 })),
  );
}
