// From cells that are clicked to moves. Each legal move lists the cells that it concerns.

const MOST_MARKED = 8;
const MOST_MARKED_SHARE = 0.8;

// A move of two cells goes from the first to the second; one of more may be picked in any order.
export function matching(legal, picked) {
  const repeats = new Set(picked).size < picked.length;
  return legal.filter(({ cells }) =>
    cells.length === 2 || repeats ? begins(cells, picked) : picked.every((name) => cells.includes(name)),
  );
}

const begins = (cells, picked) => picked.every((name, i) => cells[i] === name);

// The cells that could be picked next.
export function pickable(legal, picked) {
  const names = matching(legal, picked).flatMap(({ cells }) =>
    cells.length === 2 ? cells.slice(picked.length, picked.length + 1) : cells,
  );
  return new Set(names.filter((name) => !picked.includes(name) || picksAgain(legal, picked, name)));
}

// What to mark before anything is picked: the cells that begin a move, less the empty ones if nearly all of those do.
export function openings(game, { board }, legal) {
  const names = pickable(legal, []);
  const empty = board.cells.filter(({ owner, piece, size }) => owner < 0 && !piece && size === 1);
  const isPlain = game.columns.length > 0 || board.cells.some(({ covered }) => covered);
  const free = empty.filter(({ name }) => names.has(name)).length;
  if (free > MOST_MARKED && free > MOST_MARKED_SHARE * empty.length) for (const { name } of empty) names.delete(name);
  return isPlain ? new Set() : names;
}

// A move on one cell that is not named by it, among moves from cell to cell, as a drop is. It waits for its button.
export const dropIn = (legal) =>
  legal.some(({ cells }) => cells.length === 2) && legal.find(({ name, cells }) => cells.length === 1 && name !== cells[0]);

// As where a piece moves, and then builds on the cell that it left.
const picksAgain = (legal, picked, name) => legal.some(({ cells }) => begins(cells, [...picked, name]));

// What a click on a cell comes to: { move } or { picked }.
export function pick(game, position, picked, cell) {
  const column = game.columns.find(({ x }) => x === cell.x);
  if (position.legal.some(({ name }) => name === column?.move)) return { move: column.move };
  if (picked.includes(cell.name) && !picksAgain(position.legal, picked, cell.name)) return { picked: [] };
  for (const attempt of [[...picked, cell.name], [cell.name]]) {
    const moves = matching(position.legal, attempt);
    const inOrder = moves.filter(({ cells }) => begins(cells, attempt));
    const meant = inOrder.length === 1 ? inOrder : moves;
    const complete = moves.every(({ cells }) => cells.length === attempt.length);
    if (complete && moves.length > 0 && attempt.length === 1 && picked.length === 0 && dropIn(position.legal)) return { picked: attempt };
    // A cell that the picked piece cannot reach only lets go of it, though it be a move by itself.
    if (complete && meant.length === 1) return attempt.length > picked.length ? { move: meant[0].name } : { picked: [] };
    if (moves.length > 0) return { picked: attempt };
  }
  return { picked: [] };
}

// The moves that need a button, because no further click would tell them from the rest.
export function buttons(legal, picked) {
  const moves = matching(legal, picked);
  const alike = moves.length > 1 && moves.every(({ cells }) => `${cells}` === `${moves[0].cells}`);
  return moves.filter(({ cells }) => alike || cells.length === picked.length);
}

// Too many buttons are chosen a part at a time: the moves, by their names as far as they first differ.
export function byNextPart(moves) {
  const parts = moves.map(({ name }) => name.split("-"));
  const first = parts[0].findIndex((part, i) => parts.some((own) => own[i] !== part));
  const groups = new Map();
  moves.forEach((move, i) => {
    const start = parts[i].slice(0, (first < 0 ? parts[0].length : first) + 1).join("-");
    groups.set(start, [...(groups.get(start) ?? []), move]);
  });
  return groups;
}
