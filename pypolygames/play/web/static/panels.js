// Everything beside the board: the players, the chart, the best lines and the moves.

import { byId, colourOf, html, percent, svg } from "./dom.js";

export const STRENGTHS = [0, 8, 32, 128, 512, 2048, 8192, 32768, 131072];
export const usualStrength = (opponent) => (opponent.network ? 2048 : 32768);

const LINES_SHOWN = 4;
const [WIDTH, HEIGHT] = [300, 72];

const dot = (game, seat) => html("i", { class: `dot ${colourOf(game, seat)}` });
const signed = (value) => (value < -0.005 ? "−" : "+") + Math.abs(value).toFixed(2);
const outlook = (game, value) => (game.twoPlayerZeroSum ? percent((value + 1) / 2) : signed(value));

export function drawSeats(table) {
  byId("seats").replaceChildren(...table.seats.map((_, index) => seatRow(table, index)));
  byId("rules").textContent = table.game.rules;
}

function seatRow(table, index) {
  const { game } = table;
  const seat = table.seats[index];
  const choices = [null, ...game.opponents];
  const who = html(
    "select",
    { "aria-label": `Who plays ${game.seats[index]}` },
    choices.map((own) => html("option", { selected: own === seat.opponent }, own?.name ?? "You")),
  );
  const name = `${game.seats[index]}'s strength`;
  const slider = html("input", { type: "range", max: STRENGTHS.length - 1, "aria-label": name });
  const caption = html("output");
  const strength = html("div", { class: "strength" }, slider, caption);
  const show = () => {
    strength.hidden = !seat.opponent;
    slider.value = STRENGTHS.indexOf(seat.simulations);
    const count = seat.simulations.toLocaleString("en");
    caption.value = seat.simulations ? `${count} simulations` : "no search";
  };
  who.onchange = () => {
    seat.opponent = choices[who.selectedIndex];
    if (seat.opponent) seat.simulations = usualStrength(seat.opponent);
    show();
    table.update();
  };
  slider.oninput = () => {
    seat.simulations = STRENGTHS[slider.value];
    show();
  };
  show();
  const title = html("span", {}, dot(game, index), game.seats[index]);
  return html("div", { class: "seat" }, title, who, strength);
}

export function drawStatus(table) {
  const { game, node, seats } = table;
  const { mover, returns } = node.position;
  let [seat, text] = [mover, "Chance moves"];
  if (returns?.length === 1) {
    text = `The game is over, with a return of ${signed(returns[0])}`;
  } else if (returns) {
    const winners = game.seats.filter((_, index) => returns[index] === Math.max(...returns));
    seat = winners.length === 1 ? game.seats.indexOf(winners[0]) : null;
    text = `${winners.join(" and ")} ${winners.length > 1 ? "win" : "wins"}`;
    if (winners.length === returns.length) text = "The game is drawn";
  } else if (mover !== null && !seats[mover].opponent) {
    text = seats.length > 1 ? `Your move, as ${game.seats[mover]}` : "Your move";
  } else if (mover !== null) {
    text = `${game.seats[mover]} ${table.paused ? "to move: paused" : "is thinking…"}`;
  }
  byId("status").replaceChildren(seat === null ? "" : dot(game, seat), text);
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
  const { game, node: current } = table;
  const button = (node) =>
    html(
      "button",
      {
        class: node.parent.children.length > 1 && "fork",
        "aria-current": node === current && "step",
        onclick: () => table.goTo(node),
      },
      dot(game, node.seat),
      node.move,
    );
  const list = byId("history");
  list.replaceChildren(...table.line.slice(1).map(button));
  list.scrollTop = (list.querySelector("[aria-current]")?.offsetTop ?? 0) - list.clientHeight / 2;
  const others = current.parent?.children.filter((node) => node !== current) ?? [];
  byId("branches").replaceChildren(others.length ? "Also tried: " : "", ...others.map(button));
}
