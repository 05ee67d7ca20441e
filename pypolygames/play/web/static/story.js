// What has just happened, in words.

const MOST_TOLD = 6; // of the last moves and rolls

// From a person's last turn on or, with no person at the table, the last turn alone.
export function storyOf(table) {
  const { game, node, seats } = table;
  const { path, position } = node;
  const movers = path.map(({ seat }) => seat).filter((seat) => seat !== null);
  const last = path.findLastIndex(({ seat }) => seat !== null && (!seats[seat] || !seats.includes(null)));
  const alone = seats.filter((own) => own === null).length === 1 ? seats.indexOf(null) : -1;
  const says = (seat, verb) => (seat === alone ? `You ${verb}` : `${game.seats[seat]} ${verb}${verb === "pass" ? "es" : "s"}`);
  const told = [];
  for (const step of path.slice(Math.max(last, 0)).filter((own) => table.isTold(own))) {
    const [seat, move] = [step.seat, game.hides ? step.known || "something unseen" : step.move];
    if (seat === null && told.at(-1)?.seat === null) told.at(-1).text += ` ${move}`;
    else if (seat === null) told.push({ seat, text: `Chance gives ${move}` });
    else told.push({ seat, text: move === "pass" ? says(seat, "pass") : `${says(seat, "play")} ${move}` });
  }
  const sentences = told.slice(-MOST_TOLD).map(({ text }) => text);
  if (seats.length > 1 && position.mover !== null && position.mover === movers.at(-1)) {
    sentences.push(`${says(position.mover, "move")} again`);
  }
  if (!position.returns) return sentences.map((text) => `${text}.`).join(" ");
  return `${sentences.at(-1) ?? "No move was made"}. ${verdict(game, position, alone)}`;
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
