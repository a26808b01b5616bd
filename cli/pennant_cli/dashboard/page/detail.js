// The drill-down: one placement, or one placement on one cluster. It follows the fleet while it is open.
import { byId, el, get, show } from "./dom.js";
import { refreshMember } from "./member.js";
import { badge } from "./states.js";
import { command, prose } from "./text.js";

// An explanation costs the hub several lists. It is renewed at once when the facts above it change. Else it is
// renewed soon after any change in the fleet, and now and then for what the page does not watch, such as overrides.
const AFTER_A_CHANGE_MS = 2000, AT_THE_LATEST_MS = 15000, PAUSE_PER_MS_TAKEN = 10;

let subject = null;

// Gives the subject whose details this closed, if any.
export function showDetail({ placement, cluster }, fleet) {
  const before = subject, dialog = byId("detail");
  if (!placement) {
    subject = null;
    dialog.close();
    return before?.query;
  }
  if (before?.query.placement !== placement || before.query.cluster !== cluster) {
    subject = { query: { placement, cluster }, explained: {} };
    show(byId("detail-title"), cluster ? `${placement} on ${cluster}` : placement);
    show(byId("facts"));
    show(byId("member"));
    show(byId("explanation"), "Asking the hub…");
  }
  if (!dialog.open) dialog.showModal();
  refreshDetail(fleet);
  return null;
}

export async function refreshDetail(fleet) {
  const asked = subject;
  if (!asked || !fleet) return;
  const row = fleet.placements.find(({ name }) => name === asked.query.placement);
  if (!row) {
    asked.explained = {};
    show(byId("facts"), el("p", {}, "There is no such placement, or your account cannot see it."));
    show(byId("member"));
    return show(byId("explanation"));
  }
  const turn = asked.turn = {};
  try {
    const entry = asked.query.cluster ? await get("cell", asked.query, 10) : row;
    if (asked !== subject || asked.turn !== turn) return;
    show(byId("facts"), entry ? facts(entry, row) : el("p", {}, "Not placed here."));
    refreshMember(asked, entry?.inspectable, () => asked === subject);
    await explain(asked, JSON.stringify([entry, row.state, row.message]), fleet.version);
  } catch (error) {
    if (asked === subject) show(byId("explanation"), `No answer: ${error.message}`);
    asked.explained = {};
  }
}

async function explain(asked, shown, version) {
  const last = asked.explained, started = performance.now();
  const pause = Math.max(version === last.version ? AT_THE_LATEST_MS : AFTER_A_CHANGE_MS, PAUSE_PER_MS_TAKEN * last.took);
  if (last.waiting || (shown === last.shown && (document.hidden || started < last.at + pause))) return;
  last.waiting = true;
  const { text } = await get("explain", asked.query, 40);
  asked.explained = { shown, version, at: performance.now(), took: performance.now() - started };
  if (asked === subject) show(byId("explanation"), prose(text));
}

function facts(entry, row) {
  const revision = entry.observedResourceIndex ?? entry.revision;
  const place = [entry.state === "Stalled" && row.reason, revision != null && `revision ${revision}`, entry.stage && `stage ${entry.stage}`];
  return [
    el("p", {}, badge(entry.state), " ", el("span", { class: "dim" }, place.filter(Boolean).join(" · "))),
    el("p", {}, prose(entry.message)),
    el("div", { class: "chips" }, row.labels.map((label) => el("span", {}, label))),
    ...row.commands.map(command),
    ...objects("Not applied or not available", entry.failedPlacements,
      ({ condition }) => el("p", {}, prose(condition.message || condition.reason))),
    ...objects("Changed on the cluster", entry.driftedPlacements, (item) => differences(item.observedDrifts)),
    ...objects("Different, and not applied", entry.diffedPlacements, (item) => differences(item.observedDiffs)),
    ...objects("No longer wanted, and kept", entry.keptPlacements, ({ message }) => el("p", {}, prose(message))),
  ];
}

function objects(title, items, describe) {
  if (!items?.length) return [];
  return [el("h3", {}, title), el("ul", {}, items.map((item) => {
    const { kind, namespace, name } = item.identifier ?? item;
    return el("li", {}, el("b", {}, `${kind} ${namespace ? `${namespace}/` : ""}${name}`), describe(item));
  }))];
}

function differences(fields = []) {
  const value = (text) => el("td", {}, text === undefined ? el("i", { class: "dim" }, "absent") : text);
  return el("table", {},
    el("tr", {}, ["Field", "On the hub", "On the member"].map((name) => el("th", { scope: "col" }, name))),
    fields.map(({ path, valueInHub, valueInMember }) => el("tr", {}, [path, valueInHub, valueInMember].map(value))));
}
