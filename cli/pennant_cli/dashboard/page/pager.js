// Shows a long list one page at a time, which is what keeps a large fleet quick.
import { byId, el, show } from "./dom.js";

export class Pager {
  constructor(id, noun, redraw) {
    Object.assign(this, { node: byId(id), noun, redraw, page: 0, pages: 1, items: [], size: 1 });
    this.node.addEventListener("click", ({ target }) => target.dataset.step && this.turn(+target.dataset.step));
  }

  turn(step) {
    if (this.page + step < 0 || this.page + step >= this.pages) return false;
    this.page += step;
    this.redraw();
    return true;
  }

  turnTo(name) {
    const index = this.items.findIndex((item) => item.name === name);
    if (index >= 0) this.page = Math.floor(index / this.size);
  }

  cut(items, size) {
    Object.assign(this, { items, size });
    this.pages = Math.max(1, Math.ceil(items.length / size));
    this.page = Math.min(this.page, this.pages - 1);
    const first = this.page * size;
    const shown = items.slice(first, first + size);
    const button = (step, name, sign, atEnd) =>
      el("button", { "data-step": step, "aria-label": `${name} ${this.noun}`, "aria-disabled": atEnd }, sign);
    show(this.node, this.pages > 1 && [
      `${this.noun} ${first + 1}–${first + shown.length} of ${items.length.toLocaleString("en")}, worst first`,
      button(-1, "Previous", "‹", this.page === 0),
      button(1, "Next", "›", this.page === this.pages - 1),
    ]);
    return shown;
  }
}
