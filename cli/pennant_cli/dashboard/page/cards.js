// One card for each cluster.
import { counted, el } from "./dom.js";
import { badge, bar } from "./states.js";
import { ago, prose } from "./text.js";

const round = new Intl.NumberFormat("en", { maximumFractionDigits: 1 }).format;
const facts = ({ version, nodes }) =>
  [version, nodes && `${nodes.readyNum ?? 0} of ${counted(nodes.totalNum ?? 0, "node")} ready`].filter(Boolean).join(" · ");
const marks = ({ taints, suspended }) => [...taints, ...(suspended ? ["suspended"] : [])];

export const wordsOnCard = (cluster) => [facts(cluster), cluster.message, ...marks(cluster)];

export function card(cluster, now) {
  const { name, state, message, heartbeat } = cluster;
  return el("article", { class: "panel", "aria-label": name },
    el("div", { class: "split" }, el("h3", {}, name), badge(state)),
    el("p", { class: "dim message" }, facts(cluster)),
    el("div", { class: "split" }, "Heartbeat",
      el("span", { class: cluster.missed ? "badge wait" : "dim" }, heartbeat ? ago(now - heartbeat) : "not seen")),
    use("CPU", cluster.cpu, 1, "cores"),
    use("Memory", cluster.memory, 2 ** 30, "GiB"),
    message && el("p", { class: "message", title: message }, prose(message)),
    el("div", { class: "chips" },
      marks(cluster).map((mark) => el("span", { class: "wait" }, mark)),
      cluster.labels.map((label) => el("span", {}, label))));
}

function use(title, amount, unit, unitName) {
  if (!amount) return null;
  const text = `${round(amount.used / unit)} of ${round(amount.total / unit)} ${unitName}`;
  return el("div", {},
    el("div", { class: "split" }, title, el("span", { class: "dim" }, text)),
    bar(amount.used, amount.total, `${title} requested`, ""));
}
