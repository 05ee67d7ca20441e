// The module's interface.

import { loadEngine, randomSeed, readDescription } from "./engine.js";
import { checkRules, copyOf, hostFor } from "./rules.js";

const USUAL_ROLLOUTS = 400;
const MOST_ROLLOUTS = 2 ** 24;

/**
 * A first position, with the methods of `pypolygames.Rules`. A tuple is an array.
 * @typedef {object} Rules
 * @property {number} [player] who is to move, from 0
 * @property {() => Iterable<any>} legal_moves
 * @property {(move: any) => void} play in place
 * @property {() => number[] | null} result
 * @property {(player: number) => Iterable<any>} planes
 * @property {() => Iterable<[any, number]> | null} [chances] each outcome, and its probability
 * @property {() => Rules} [copy]
 * @property {(move: any) => string} [move_name]
 *
 * @typedef {object} Options
 * @property {number} [numRollouts] simulations; 0 is the raw network
 * @property {number} [level] from 1 to 10, in place of `numRollouts`
 *
 * @typedef {object} Analysis
 * @property {string} move the one to play
 * @property {number} value from -1 to 1, for the side to move
 * @property {Record<string, number>} policy the probability of each legal move
 * @property {number} simulations how many it made: a proof ends a search early
 *
 * @typedef {object} Position
 * @property {number | null} player who is to move; null if chance is, or the game is over
 * @property {string[]} legalMoves the player's
 * @property {string | null} roll if chance is to move: an outcome, drawn by its probability
 * @property {number[] | null} returns what each player gets, once the game is over
 *
 * @typedef {object} Bot
 * @property {(moves: string[], options?: Options) => Promise<Analysis>} analyze
 * @property {(moves: string[]) => Promise<Position>} position
 */

/**
 * Loads the player. Its search runs in the calling thread, so a page should load it in a worker.
 * @param {{ rules?: Rules }} [given] the rules, for a game that is written in Python
 * @returns {Promise<Bot>}
 */
export async function loadBot(given = {}) {
  const rules = given.rules && copyOf(given.rules); // the app may play on in its own
  const description = await readDescription();
  const { levels, record, rules: twin } = description;
  if (twin && !rules) {
    throw new Error(`${record.game.name}'s rules are in Python: call loadBot({ rules })`);
  }
  if (twin) checkRules(rules, twin);
  const call = await loadEngine(description, twin ? hostFor(rules, twin) : undefined);
  return {
    async analyze(moves, options = {}) {
      const { simulations, temperature } = budgetFor(options, levels);
      const found = await call("think", textsFor(moves), simulations, 0, temperature, randomSeed());
      return {
        move: found.candidates[0].move,
        value: found.returns[found.mover],
        policy: Object.fromEntries(found.candidates.map(({ move, policy }) => [move, policy])),
        simulations: found.simulations,
      };
    },
    async position(moves) {
      const { mover, legal, roll, returns } = await call("position", textsFor(moves), randomSeed());
      return { player: mover, legalMoves: legal.map(({ name }) => name), roll, returns };
    },
  };
}

function textsFor(moves) {
  if (!Array.isArray(moves)) throw new TypeError("the moves must be an array of their names");
  return ["", ...moves.map(String)];
}

function budgetFor({ level, numRollouts, ...others }, levels) {
  const within = (name, value, least, most) => {
    if (Number.isInteger(value) && value >= least && value <= most) return value;
    throw new RangeError(`${name} must be a whole number from ${least} to ${most}`);
  };
  const [unknown] = Object.keys(others);
  if (unknown) throw new TypeError(`there is no option ${unknown}: give numRollouts or level`);
  if (level === undefined) {
    const simulations = within("numRollouts", numRollouts ?? USUAL_ROLLOUTS, 0, MOST_ROLLOUTS);
    return { simulations, temperature: 0 };
  }
  if (numRollouts !== undefined) throw new TypeError("give either numRollouts or level");
  return levels[within("level", level, 1, levels.length) - 1];
}
