// The pods, events and log tail of a failing cell. All of it is the member's word, and stays text.
import { byId, el, get, show } from "./dom.js";
import { ago, command, prose } from "./text.js";

// Each look is a few short-lived writes on the hub.
const EVERY_MS = 8000;

export async function refreshMember(subject, isWanted, isOpen) {
  const node = byId("member"), title = () => el("h3", {}, `On ${subject.query.cluster}`);
  if (!isWanted) {
    subject.look = null;
    return show(node);
  }
  if (subject.look && (document.hidden || performance.now() < subject.look.next)) return;
  if (!subject.look) show(node, title(), el("p", { class: "dim" }, "Asking for pods, events and logs…"));
  const look = subject.look = { next: Infinity };
  const { problem, objects } = await get("member", subject.query, 30).catch((error) => ({ problem: `No answer: ${error.message}` }));
  look.next = performance.now() + EVERY_MS;
  if (!isOpen() || subject.look !== look) return;
  show(node, problem ? [title(), el("p", { class: "silent wait" }, prose(problem))] : objects.flatMap(part));
}

function part({ title, pods, events, log }) {
  return [
    el("h3", {}, title),
    pods && section("Pods", pods, pods.rows.length > 0 && el("div", { class: "rows" }, el("table", {},
      el("tr", {}, pods.columns.map((name) => el("th", { scope: "col" }, name))),
      pods.rows.map((cells) => el("tr", {}, cells.map((text) => el("td", {}, text)))))), "There are none."),
    section("Warning events", events, events.items.length > 0 && el("ul", { class: "events" }, events.items.map(event)), "There are none."),
    log && section(log.pod ? `Log of ${log.pod}, container ${log.container}` : "Log", log,
      log.lines.length > 0 && [el("pre", { class: "log" }, log.lines.join("\n")), command(log.command)], "It is empty."),
  ];
}

const section = (title, { notes }, body, none) => el("section", {}, el("h4", {}, title), body,
  (body || notes.length ? notes : [none]).map((note) => el("p", { class: "dim" }, prose(note))));

function event({ kind, name, reason, message, times, last_seen: seen }) {
  const facts = [`${kind} ${name}`, times > 1 && `${times} times`, seen && ago(Date.now() / 1000 - seen)];
  return el("li", {}, el("b", {}, reason), " ", message, el("div", { class: "dim" }, facts.filter(Boolean).join(" · ")));
}
