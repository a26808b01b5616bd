// The placements that are not Ready: how far each stage is, and what is awaited.
import { byId, el, show } from "./dom.js";
import { badge, bar } from "./states.js";
import { command, prose } from "./text.js";

const MOST = 10;
const LOCAL_TIME = new Intl.DateTimeFormat("en-GB", {
  weekday: "long", day: "numeric", month: "long", hour: "2-digit", minute: "2-digit", timeZoneName: "short",
});

// One that is Unknown was Ready when it was last heard of.
export const hasRollout = ({ state }) => state !== "Ready" && state !== "Unknown";

export function drawRollouts(placements) {
  const open = placements.filter(hasRollout);
  byId("rollouts-section").hidden = !open.length;
  show(byId("rollouts"), open.slice(0, MOST).map(rollout),
    open.length > MOST && el("p", { class: "empty" }, `And ${open.length - MOST} more. Filter to see them.`));
}

const link = (placement, cluster) =>
  el("button", { class: "link", "data-placement": placement, "data-cluster": cluster }, cluster || placement);

function rollout({ name, state, message, revision, rolledBackFrom, nextWindow, stages, commands }) {
  const aim = rolledBackFrom == null ? revision && `revision ${revision}` : `revision ${rolledBackFrom}, back to ${revision}`;
  return el("article", { "aria-label": name },
    el("div", { class: "about" }, el("h3", {}, link(name, "")), badge(state), el("span", { class: "dim" }, aim)),
    el("div", {},
      el("ol", {}, stages.map((each) => stage(name, each))),
      el("p", { class: "why" }, prose(message)),
      nextWindow && el("p", { class: "window" }, `The next window opens on ${LOCAL_TIME.format(new Date(nextWindow))}.`),
      commands.map(command)));
}

function stage(placement, { name, state, available, clusters, atFault, moreAtFault }) {
  return el("li", {},
    el("div", { class: "split" }, el("span", {}, `${name} `, el("span", { class: "dim" }, `${available}/${clusters}`)), badge(state)),
    bar(available, clusters, `Available clusters of ${name}`, state),
    atFault.length > 0 && el("p", { class: "faults" },
      atFault.flatMap((cluster, index) => [index ? ", " : "on ", link(placement, cluster)]),
      moreAtFault > 0 && ` and ${moreAtFault} more`));
}
