// What the page says about itself: that it is out of date, that a member is silent, or that it shows only a part.
import { byId, el, show } from "./dom.js";
import { ago, duration, prose } from "./text.js";

const MOST_NAMED = 5;
const KINDS = { MemberCluster: "Clusters", Lease: "Heartbeats", Work: "Works",
  ClusterResourcePlacement: "ClusterResourcePlacements", ResourcePlacement: "ResourcePlacements" };

export const isHidden = (fleet, kind) => fleet.hidden.includes(kind);

export function drawBanners(fleet) {
  const { problem, hubSilence } = fleet;
  if (problem) alarm(`Lost the hub: ${problem}. This is the fleet as of ${ago(fleet.now - fleet.lastGood)}.`, true);
  else if (hubSilence === null) alarm("", false);
  else alarm(`pennant-hub has not run for ${duration(hubSilence)}, so no status is updated. See \`pennant doctor\`.`, false);
  byId("link").title = fleet.hub;
  say("warning", problem ? "" : missedHeartbeats(fleet));
  say("notice", limits(fleet));
}

export function drawGone() {
  alarm("Lost the dashboard's server. Start it again, and open the new address. This page is out of date.", true);
  say("warning", "");
}

function alarm(text, isLost) {
  say("alert", text);
  say("detail-alert", text);
  document.body.classList.toggle("stale", isLost);
  document.title = text ? "Out of date · Pennant" : "Pennant";
  show(byId("link"), el("span", { class: `badge ${text ? "bad" : "good"}` }, text ? "Out of date" : "Live"));
}

function missedHeartbeats({ clusters, now }) {
  const missed = clusters.filter((cluster) => cluster.missed);
  if (!missed.length) return "";
  const named = missed.slice(0, MOST_NAMED).map(({ name, heartbeat }) => `${name} for ${duration(now - heartbeat)}`);
  const more = missed.length > MOST_NAMED ? `, and ${missed.length - MOST_NAMED} more` : "";
  return `No heartbeat from ${named.join(", ")}${more}. What runs there is unknown.`;
}

function limits(fleet) {
  const kinds = new Intl.ListFormat("en").format(fleet.hidden.map((kind) => KINDS[kind] ?? kind));
  return [
    fleet.namespace && `This is the namespace ${fleet.namespace}.`,
    kinds && `${kinds} are not visible to your account.`,
    isHidden(fleet, "Lease") && "So this page learns of a silent member only from pennant-hub, and cannot tell if that stops.",
    isHidden(fleet, "ResourcePlacement") && !fleet.namespace && "Start the dashboard with `-n NAMESPACE` to see yours.",
  ].filter(Boolean).join(" ");
}

function say(id, text) {
  byId(id).hidden = !text;
  show(byId(id), prose(text));
}
