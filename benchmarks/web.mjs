// For web.py: answers each list of moves on standard input, and says how long that took.
//   node web.mjs BOT.mjs SIMULATIONS

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const { loadBot } = await import(pathToFileURL(process.argv[2]));
const [bot, answers] = [await loadBot(), []];
const began = performance.now();
for (const moves of JSON.parse(readFileSync(0, "utf8"))) {
  answers.push(await bot.analyze(moves, { numRollouts: Number(process.argv[3]) }));
}
console.log(JSON.stringify({ answers, seconds: (performance.now() - began) / 1000 }));
