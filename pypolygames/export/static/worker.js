// Answers the page in an export, as pypolygames/play/web/app.py does in `serve`.

import { loadEngine, randomSeed, readDescription } from "./engine.js";

const MOST_ROLLOUTS = 8192; // as pypolygames/play/engine.py has it

const labelOf = (game) =>
  [game?.name, ...Object.entries(game?.options ?? {}).map((pair) => pair.join("=")).sort()].join(" ");

async function loadCalls() {
  const description = await readDescription();
  const engine = await loadEngine(description);
  const { record, view, levels } = description;
  const label = labelOf(record.game);
  const texts = ({ start = "", moves }) => [start, ...moves];
  const position = (place) => engine(view.hides ? "seat_position" : "position", texts(place), randomSeed(), place.seat);
  const seal = async (place) => ({ move: (await engine("moves", texts(place), randomSeed())).at(-1).name });
  const opponents = [{ number: 0, name: "Computer", network: true, calibrated: true }];
  return {
    catalogue: () => ({ first: [label], others: [] }),
    game({ game }) {
      if (game !== label) throw new Error(`This page plays ${label}, not ${game}.`);
      return { ...view, label, opponents };
    },
    position,
    seal,
    async think({ simulations, milliseconds, level = levels.length, ...place }) {
      const budget = level < levels.length ? levels[level - 1] : { simulations, temperature: 0 };
      const limits = [Math.min(budget.simulations, simulations, view.hides ? MOST_ROLLOUTS : Infinity), milliseconds / 1000];
      const found = await engine("think", texts(place), ...limits, budget.temperature, randomSeed());
      if (!view.hides || place.seat === found.mover) return found;
      return { candidates: [await seal({ ...place, moves: [...place.moves, found.candidates[0].move] })] };
    },
    async save({ players, moves, start }) {
      const { returns } = await engine("position", texts({ moves, start }), randomSeed());
      const begun = view.hides ? { format_version: 3 } : start ? { format_version: 2, start } : {};
      return { text: `${JSON.stringify({ ...record, players, moves, returns, ...begun })}\n` };
    },
    async load({ data }) {
      const { players, moves, start = "" } = readRecord(data, record);
      return { game: label, players, start, moves: await engine("moves", texts({ start, moves }), randomSeed()) };
    },
  };
}

function readRecord(base64, { format, game }) {
  let saved = null;
  try {
    const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
    saved = JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    // It gets the message below.
  }
  if (saved?.format !== format || !Array.isArray(saved.moves) || !Array.isArray(saved.players)) {
    throw new Error("This page loads one game in UTF-8, as Save writes it.");
  }
  if (saved.format_version > 3) throw new Error("That file is from a newer release.");
  if (labelOf(saved.game) !== labelOf(game)) {
    throw new Error(`That is a game of ${labelOf(saved.game)}, not of ${labelOf(game)}.`);
  }
  return saved;
}

const loaded = loadCalls();

self.addEventListener("message", async ({ data: { name, fields }, ports: [port] }) => {
  try {
    port.postMessage({ content: await (await loaded)[name](fields) });
  } catch (error) {
    port.postMessage({ error: error.message });
  }
});
