// The tree of a game's moves.

// A position, with the move that led to it. `next` is the child that the line follows.
export class GameNode {
  children = [];
  next = null;
  position = null;
  analysis = null;
  advised = false;
  known = ""; // the move's name, if it is sealed and the viewer knows it
  resigned = false; // by the side to move

  constructor(parent = null, move = null, seat = null) {
    Object.assign(this, { parent, move, seat });
  }

  follow(move, seat) {
    this.next = this.children.find((child) => child.move === move);
    if (!this.next) this.children.push((this.next = new GameNode(this, move, seat)));
    return this.next;
  }

  // From the first move to this one.
  get path() {
    const nodes = [];
    for (let node = this; node.parent; node = node.parent) nodes.push(node);
    return nodes.reverse();
  }

  // By seat, as far as they are known.
  get returns() {
    return this.position?.returns ?? this.analysis?.returns;
  }
}

// As a list in which a parent comes before its children, and the line's own child last of those.
export function flatten(root, current) {
  const [nodes, rows] = [[root], [{ resigned: root.resigned }]];
  for (const [parent, node] of nodes.entries()) {
    for (const child of [...node.children].sort((a, b) => (a === node.next) - (b === node.next))) {
      nodes.push(child);
      rows.push({ parent, move: child.move, seat: child.seat, resigned: child.resigned || undefined });
    }
  }
  return { rows, current: nodes.indexOf(current) };
}

// Returns the current node.
export function unflatten(root, { rows, current }) {
  const nodes = [];
  for (const { parent, move, seat, resigned } of rows) {
    nodes.push(nodes.length > 0 ? nodes[parent].follow(String(move), seat) : root);
    nodes.at(-1).resigned = resigned === true;
  }
  return nodes[current] ?? root;
}
