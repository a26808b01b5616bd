// Messages, and commands to copy.
import { el } from "./dom.js";

let options = "";
export const useOptions = (given) => { options = given; };

// What stands in backticks is shown as code. It stays text, and gets no Copy button: a member may have written it.
export const prose = (text = "") => text.split(/`([^`\n]+)`/).map((part, index) =>
  (index % 2 ? el("code", {}, options ? part.replace(/^pennant (?!sandbox)/, () => `pennant ${options} `) : part) : part));

// What came of the last click on Copy. It is kept here, since a redraw would wipe it from the button.
let copied = {};

export const command = ({ purpose, line }) => el("div", { class: "command" },
  el("span", { class: "dim" }, purpose), el("code", {}, line),
  el("button", { class: "copy", "aria-label": `Copy the command: ${purpose}` }, copied.line === line ? copied.word : "Copy"));

export function ago(seconds) {
  return `${duration(seconds)} ago`;
}

export function duration(seconds) {
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "m"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${Math.max(0, Math.floor(seconds / size))}${unit}`;
}

addEventListener("click", async ({ target }) => {
  if (!target.matches?.(".copy")) return;
  const code = target.previousElementSibling;
  getSelection().selectAllChildren(code);
  // A browser may refuse the clipboard. The command is then selected, ready for Ctrl-C.
  const line = code.textContent;
  copied = { line, word: await navigator.clipboard.writeText(line).then(() => "Copied", () => "Selected") };
  target.textContent = copied.word;
});
