// Placements by clusters. The grid is one tab stop, and arrow keys move within it.
import { byId, el, show } from "./dom.js";
import { Pager } from "./pager.js";
import { SIGNS, badge, rank, tone, words } from "./states.js";

const ROWS = 25, CELLS_ON_A_PHONE = 6;
const FIXED_WIDTH = 480, WORD_WIDTH = 124, SIGN_WIDTH = 30;
const PHONE = matchMedia("(max-width: 760px)"); // as in style.css
const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

export class Grid {
  constructor(redraw) {
    this.node = byId("grid");
    this.redraw = redraw;
    this.rows = new Pager("row-pager", "placements", redraw);
    this.columns = new Pager("column-pager", "clusters", redraw);
    this.node.addEventListener("keydown", (event) => this.move(event));
    this.node.addEventListener("focusin", ({ target }) => target !== this.node && this.remember(target));
  }

  draw(fleet, placements, clusters, whyNone) {
    const hadFocus = this.node.contains(document.activeElement);
    const rows = this.rows.cut(placements, ROWS);
    const table = PHONE.matches ? this.list(fleet, rows, clusters) : this.matrix(fleet, rows, placements, clusters);
    show(this.node, rows.length ? table : el("p", { class: "empty" }, whyNone));

    // A redraw reuses nodes for other cells, so the focus goes by name. It never lands on another placement.
    const current = this.find(this.current);
    const stop = current ?? this.node.querySelector("button");
    if (stop) stop.tabIndex = 0;
    if (hadFocus) (current ?? this.node).focus({ preventScroll: true });
  }

  matrix(fleet, rows, placements, clusters) {
    const room = this.node.clientWidth - FIXED_WIDTH;
    const dense = clusters.length > room / WORD_WIDTH;
    const fit = Math.max(1, Math.floor(room / SIGN_WIDTH));
    const columns = this.columns.cut(clusters.length > fit ? worstFirst(fleet, clusters, placements) : clusters, fit);
    const states = new Set(rows.flatMap((row) => row.cellStates));
    show(byId("legend"), dense && Object.entries(SIGNS).filter(([state]) => states.has(state)).map(([state, sign]) =>
      el("span", {}, el("b", { class: tone(state) }, sign), words(state))));
    const head = el("tr", {}, ["Placement", "Available"].map((name) => el("th", { scope: "col" }, name)),
      columns.map(({ name }) => el("th", { scope: "col", class: "cluster" }, el("span", {}, name))));
    const body = rows.map((row) => el("tr", {}, heading(row), columns.map((cluster) =>
      cell(fleet, row, cluster, (state) => (!state ? "·" : dense ? SIGNS[state] : signed(state))))));
    return grid(dense ? "dense" : "", el("thead", {}, head), el("tbody", {}, body));
  }

  // A phone has no room for columns. Each placement has its worst cells under its name, and they name their cluster.
  list(fleet, rows, clusters) {
    this.columns.cut([], 1);
    show(byId("legend"));
    return grid("list", el("tbody", {}, rows.map((row) => {
      const placed = worstFirst(fleet, clusters.filter(({ index }) => fleet.stateOf[row.cells[index]]), [row]);
      const more = placed.length - CELLS_ON_A_PHONE;
      return el("tr", {}, heading(row),
        placed.slice(0, CELLS_ON_A_PHONE).map((cluster) =>
          cell(fleet, row, cluster, (state) => [el("span", { class: "where" }, cluster.name), signed(state)])),
        more > 0 && el("td", { class: "more dim" }, `And ${more.toLocaleString("en")} more, none worse. Filter clusters to see them.`));
    })));
  }

  find(wanted) {
    return [...this.node.querySelectorAll("button")].find((each) => identity(each.dataset) === wanted);
  }

  // Turns the pages to a cell, wherever it has moved, and gives it the focus. Its row stands in if it is gone.
  focus({ placement, cluster }) {
    this.rows.turnTo(placement);
    this.columns.turnTo(cluster);
    this.redraw();
    (this.find(identity({ placement, cluster })) ?? this.find(identity({ placement, cluster: "" })) ?? this.node).focus();
  }

  remember(target) {
    this.current = identity(target.dataset);
    this.node.querySelector('[tabindex="0"]')?.setAttribute("tabindex", -1);
    target.tabIndex = 0;
  }

  move(event) {
    const table = () => [...this.node.querySelectorAll("tbody tr")].map((tr) => [...tr.querySelectorAll("button")]);
    let row = table().findIndex((buttons) => buttons.includes(event.target));
    if (row < 0) return;
    const width = table()[row].length;
    let column = table()[row].indexOf(event.target);
    const step = MOVES[event.key] ?? { Home: [0, -column], End: [0, width - 1 - column] }[event.key];
    if (!step || event.altKey || event.metaKey) return; // those are the browser's Back and Forward
    event.preventDefault();
    [row, column] = [row + step[0], column + step[1]];
    if (row < 0 && this.rows.turn(-1)) row = ROWS - 1;
    else if (row === table().length && this.rows.turn(1)) row = 0;
    else if (column === 0 && event.key === "ArrowLeft" && this.columns.turn(-1)) column = table()[row].length - 1;
    else if (column === width && this.columns.turn(1)) column = 1;
    const buttons = table()[row] ?? [];
    buttons[Math.min(column, buttons.length - 1)]?.focus();
  }
}

const identity = ({ placement, cluster }) => `${placement} ${cluster}`;
const signed = (state) => `${SIGNS[state]} ${words(state)}`;
const grid = (layout, ...parts) => el("table", { role: "grid", "aria-label": "Placements by clusters", class: layout }, parts);

const button = (row, cluster, attributes, children) =>
  el("button", { ...attributes, tabindex: -1, "data-placement": row.name, "data-cluster": cluster }, children);

const heading = (row) => [
  el("th", { scope: "row" }, button(row, "", { title: `${row.name}: ${row.message}` },
    [el("span", { class: "name" }, row.name), badge(row.state)])),
  el("td", { class: "count" }, `${row.available} / ${row.selected}`),
];

function cell(fleet, row, cluster, content) {
  const state = fleet.stateOf[row.cells[cluster.index]];
  const label = `${row.name} on ${cluster.name}: ${state ? words(state) : "not placed"}`;
  return el("td", {}, button(row, cluster.name, { class: `cell ${tone(state)}`, "aria-label": label, title: label }, content(state)));
}

function worstFirst(fleet, clusters, placements) {
  // This looks at every cell of the fleet, so the rank of a letter is found by its code.
  const none = rank(), ranks = new Uint8Array(128).fill(none);
  for (const [letter, state] of Object.entries(fleet.stateOf)) ranks[letter.charCodeAt(0)] = rank(state);
  const worst = ({ index }) => placements.reduce((least, row) => Math.min(least, ranks[row.cells.charCodeAt(index)]), none);
  return clusters.map((cluster) => [worst(cluster), cluster]).sort((a, b) => a[0] - b[0]).map((pair) => pair[1]);
}
