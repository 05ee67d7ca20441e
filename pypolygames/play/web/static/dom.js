// Builds elements. Children that are strings become text, so no name is ever read as markup.

export const SVG = "http://www.w3.org/2000/svg";
export const AS_TEXT = "\ufe0e"; // keeps a pawn from turning into an emoji

export const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS(SVG, tag), attributes, children);

// The class that gives a seat its colour.
export const colourOf = (game, seat) => `seat-${game.colours[seat]?.toLowerCase() ?? "none"}`;

export const percent = (share) => `${Math.round(100 * share)}%`;
