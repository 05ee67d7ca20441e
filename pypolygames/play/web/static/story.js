// What has just happened, in words.

const MOST_IN_A_TURN = 4; // of its last moves
const MOST_OUTCOMES = 3; // of chance's, running

// From a person's last turn on or, with no person at the table, the last turn alone.
export function storyOf(table) {
  const { game, node, seats } = table;
  const { path, position } = node;
  const last = path.findLastIndex(({ seat }) => seat !== null && (!seats[seat] || !seats.includes(null)));
  const alone = seats.filter((own) => own === null).length === 1 ? seats.indexOf(null) : -1;
  const says = (seat, verb) => (seat === alone ? `You ${verb}` : `${game.seats[seat]} ${verb}${verb === "pass" ? "es" : "s"}`);
  const sentences = turnsOf(table, path.slice(Math.max(last, 0))).map(({ seat, parts }) => {
    if (seat === null) return `Chance gives ${lastOf(parts, MOST_OUTCOMES).join(" ")}.`;
    if (`${parts}` === "pass") return `${says(seat, "pass")}.`;
    return `${says(seat, "play")} ${lastOf(parts, MOST_IN_A_TURN).join(", ")}.`;
  });
  if (position.returns) return [...sentences, verdict(game, position, alone)].join(" ");
  if (seats.length > 1 && position.mover !== null && position.mover === path.findLast(({ seat }) => seat !== null)?.seat) {
    sentences.push(`${says(position.mover, "move")} again.`);
  }
  if (position.board.notes.includes("check")) sentences.push("Check!");
  return sentences.join(" ");
}

export function dropHint({ board }, { name, cells }) {
  const isEmpty = board.cells.some((cell) => cell.name === cells[0] && cell.owner < 0);
  return isEmpty ? " To drop a piece, press an empty cell." : ` For ${name}, press its cell.`;
}

// A move that is a word, such as "roll", asks for the outcomes that follow it. Any others are for whoever moves next.
export const isAskedFor = (node) => node.seat === null && node.parent !== null && (asks(node.parent) || isAskedFor(node.parent));
const asks = ({ seat, move }) => seat !== null && move !== "pass" && /^[a-z]+$/i.test(move);

const lastOf = (parts, most) => (parts.length > most ? ["…", ...parts.slice(-most)] : parts);

function turnsOf(table, steps) {
  const turns = [];
  for (const step of steps.filter((own) => table.isTold(own))) {
    const [turn, move] = [turns.at(-1), table.game.hides ? step.known || "something unseen" : step.move];
    if (turn && isAskedFor(step)) turn.parts.push(`${turn.parts.pop()} → ${move}`);
    else if (turn?.seat === step.seat) turn.parts.push(move + takings(step));
    else turns.push({ seat: step.seat, parts: [move + takings(step)] });
  }
  return turns;
}

function takings({ seat, position, parent }) {
  if (seat === null || !position || !parent.position) return "";
  const others = ({ board }) => board.cells.filter(({ owner }) => owner >= 0 && owner !== seat).length;
  const count = others(parent.position) - others(position);
  const gain = position.board.points[seat] - parent.position.board.points[seat];
  return gain > 0 ? ` (scores\u00a0${gain})` : count > 0 ? ` (takes\u00a0${count})` : "";
}

// Where the board gives no reason for it, the rules do.
function verdict({ rules }, { returns, ending }, person) {
  let result = "The game ended";
  if (person >= 0 && Math.min(...returns) < Math.max(...returns)) {
    result = returns[person] === Math.max(...returns) ? "You won" : "You lost";
  }
  const reason = result === "You lost" ? ending.replace(/^with /, "to ") : ending;
  return reason ? `${result} ${reason}.` : `${result}. ${rules}`.trim();
}
