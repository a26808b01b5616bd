// Keeps the picture of the fleet current, and draws the view of it that the address names.
import { go, view } from "./address.js";
import { drawBanners, drawGone, isHidden } from "./banners.js";
import { card, wordsOnCard } from "./cards.js";
import { refreshDetail, showDetail } from "./detail.js";
import { byId, counted, el, get, show } from "./dom.js";
import { filterClusters, filterPlacements } from "./filter.js";
import { Grid } from "./grid.js";
import { Pager } from "./pager.js";
import { drawRollouts } from "./rollouts.js";
import { rank } from "./states.js";
import { prose, useOptions } from "./text.js";

const CARDS = 24;
const PAUSE_MS = 400;
const FILTERS = { placements: byId("placement-filter"), clusters: byId("cluster-filter") };

let fleet = null;
let typingIn = null;
let openedInRollouts = false;
const grid = new Grid(draw);
const cards = new Pager("card-pager", "clusters", draw);

// A placement is as bad as its worst cell: it stays Ready when it drifts.
const worstFirst = (items) => items
  .map((item) => [Math.min(...[item.state, ...item.cellStates ?? []].map(rank)), rank(item.state), item])
  .sort((a, b) => a[0] - b[0] || a[1] - b[1])
  .map((ranked) => ranked[2]);

function ready(items, noun) {
  const count = (wanted) => items.filter(({ state }) => state === wanted).length.toLocaleString("en");
  const unknown = count("Unknown");
  return `${count("Ready")} of ${counted(items.length, noun)} ready${unknown === "0" ? "" : `, ${unknown} unknown`}`;
}

function draw() {
  if (!fleet) return;
  const placements = worstFirst(filterPlacements(fleet, FILTERS.placements.value));
  const clusters = filterClusters(fleet, FILTERS.clusters.value, placements, wordsOnCard);
  const seesClusters = !isHidden(fleet, "MemberCluster");
  const seesPlacements = fleet.placements.length > 0 || !isHidden(fleet, "ResourcePlacement");
  show(byId("summary"), [
    seesPlacements ? ready(fleet.placements, "placement") : "placements are not visible",
    seesClusters ? ready(fleet.clusters, "cluster") : "clusters are not visible",
  ].join(" · "));
  grid.draw(fleet, placements, clusters, !seesPlacements ? "Placements are not visible to your account."
    : fleet.placements.length ? "No placement matches the filter." : "There are no placements.");
  drawRollouts(placements);
  const shown = cards.cut(seesClusters ? worstFirst(clusters) : [], CARDS);
  const none = !seesClusters ? "Clusters are not visible to your account."
    : fleet.clusters.length ? "No cluster matches the filter." : "There are no clusters. Add one with `pennant join`.";
  show(byId("cards"), shown.map((cluster) => card(cluster, fleet.now)), !shown.length && el("p", { class: "empty" }, prose(none)));
}

function followAddress() {
  const wanted = view();
  for (const [field, input] of Object.entries(FILTERS)) input.value = wanted[field];
  typingIn = null;
  draw();
  const closed = showDetail(wanted, fleet);
  if (!closed) return;
  const link = openedInRollouts && [...byId("rollouts").querySelectorAll(".link")]
    .find(({ dataset }) => dataset.placement === closed.placement && dataset.cluster === closed.cluster);
  if (link) link.focus();
  else grid.focus(closed);
}

async function follow(version = "") {
  try {
    const next = await get("fleet", { after: version }, 15);
    version = next.version;
    useOptions(next.options);
    if (!next.loading) {
      fleet = next;
      fleet.stateOf = Object.fromEntries(Object.entries(fleet.states).map(([state, letter]) => [letter, state]));
      fleet.clusters.forEach((cluster, index) => {
        cluster.index = index;
        if (isHidden(fleet, "MemberCluster")) cluster.state = "";
      });
      draw();
      refreshDetail(fleet);
    }
    if (fleet || next.problem) drawBanners(next);
  } catch (error) {
    console.warn(error);
    drawGone();
  }
  setTimeout(follow, PAUSE_MS, version);
}

for (const [field, input] of Object.entries(FILTERS)) {
  // What is typed in one go is one step for Back.
  input.addEventListener("change", () => { typingIn = null; });
  input.addEventListener("input", () => {
    go({ [field]: input.value }, { replace: typingIn === input });
    typingIn = input;
    grid.rows.page = grid.columns.page = cards.page = 0;
    draw();
  });
}
document.querySelector("main").addEventListener("click", ({ target }) => {
  const { placement, cluster } = target.closest("button")?.dataset ?? {};
  if (!placement) return;
  openedInRollouts = byId("rollouts").contains(target);
  go({ placement, cluster });
  followAddress();
});
// `close` comes late, but it is the only one that a browser always sends.
for (const closing of ["cancel", "submit", "close"]) {
  byId("detail").addEventListener(closing, (event) => {
    if (closing === "close" && byId("detail").open) return;
    event.preventDefault();
    go({ placement: "", cluster: "" });
    followAddress();
  });
}
addEventListener("popstate", followAddress);
addEventListener("resize", draw);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  FILTERS.clusters.focus();
});
followAddress();
follow();
