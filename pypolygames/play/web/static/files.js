// Save and Load. A file is a game record, whose `table` also holds the level and the branches.

import { call } from "./backend.js";
import { html } from "./dom.js";
import { FORMAT_VERSION } from "./storage.js";
import { LEVELS } from "./table.js";

export async function saveFile(table) {
  const described = { ...table.describe(), format_version: FORMAT_VERSION };
  const { players } = described;
  const { text } = await call("save", { ...table.placeOf(table.line.at(-1)), players });
  const line = `${JSON.stringify({ ...JSON.parse(text), table: described })}\n`;
  const href = URL.createObjectURL(new Blob([line], { type: "application/octet-stream" }));
  const download = `${table.game.label.replace(/\W+/g, "_").toLowerCase()}.jsonl`;
  html("a", { href, download }).click();
  URL.revokeObjectURL(href);
}

// As Table.describe gives it. In a game between others, the person has every seat.
export async function readFile(file, { game, level }) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const data = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  const { game: label, players, start, moves } = await call("load", { data, game: game.label });
  const rows = [{}, ...moves.map(({ name, seat }, parent) => ({ parent, move: name, seat }))];
  const seated = players.includes("human") ? players : players.map(() => "human");
  const plain = { players: seated, level, rows, current: moves.length };
  return { ...plain, ...tableIn(bytes), label, start };
}

function tableIn(bytes) {
  try {
    const { table } = JSON.parse(new TextDecoder().decode(bytes));
    const isTree = table.rows.every(({ parent }, index) => index === 0 || (parent >= 0 && parent < index));
    const isKnown = table.format_version <= FORMAT_VERSION && table.level >= 1 && table.level <= LEVELS;
    return isTree && isKnown && Array.isArray(table.players) ? table : null;
  } catch {
    return null; // another program's file
  }
}
