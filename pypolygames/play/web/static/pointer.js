// Clicks, taps and drags on the board.

import { byId } from "./dom.js";

const LEAST_DRAG_PIXELS = 8;

const cellOf = (element) => element?.closest("[data-cell]");

// An element that is replaced between press and release would lose its click, so the page is not
// drawn while this is true.
export let pressed = false;

// `choose` takes the names of the cells picked, and `mayDrag` says whether a piece can move.
export function listenToPointer({ choose, toggleFlag, mayDrag, released }) {
  const board = byId("board");
  let drag = null;
  document.addEventListener("pointerdown", ({ target, clientX, clientY }) => {
    pressed = Boolean(target.closest("#board, button"));
    const cell = cellOf(target);
    const movable = cell && mayDrag(cell.dataset.cell);
    drag = movable ? { cell, clientX, clientY, place: cell.getAttribute("transform") } : null;
  });
  document.addEventListener("pointermove", ({ clientX, clientY }) => {
    if (!drag) return;
    const offset = [clientX - drag.clientX, clientY - drag.clientY];
    if (!drag.begun && Math.hypot(...offset) < LEAST_DRAG_PIXELS) return;
    if (!drag.begun) board.append(drag.cell); // above the others
    drag.begun = true;
    drag.cell.classList.add("dragged");
    const inCells = offset.map((pixels) => pixels / board.getScreenCTM().a);
    drag.cell.setAttribute("transform", `${drag.place} translate(${inCells})`);
  });
  // Or Chromium takes a quick drag for a fling, and swallows the next tap as the one that stops it.
  board.addEventListener("touchmove", (event) => drag && event.preventDefault(), { passive: false });
  for (const type of ["pointerup", "pointercancel"]) {
    document.addEventListener(type, ({ clientX, clientY }) => {
      const dropped = drag?.begun && type === "pointerup" && drag.cell.dataset.cell;
      const target = cellOf(document.elementFromPoint(clientX, clientY))?.dataset.cell;
      drag = null;
      setTimeout(() => {
        pressed = false;
        if (dropped) choose(dropped, target ?? dropped);
        released();
      });
    });
  }
  document.addEventListener("click", () => (pressed = false), { capture: true });
  board.addEventListener("click", ({ target }) => choose(cellOf(target)?.dataset.cell));
  board.addEventListener("contextmenu", (event) => toggleFlag(cellOf(event.target)?.dataset.cell) && event.preventDefault());
  board.addEventListener("mousedown", (event) => event.preventDefault()); // the arrow keys go on stepping
}
