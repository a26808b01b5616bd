// How a state looks. Each has a sign or a word, so colour is never the only clue.
import { el } from "./dom.js";

const TONES = {
  bad: ["Failed", "Failing", "Stalled", "RolledBack", "NotReady", "Unreachable"],
  unsure: ["Unknown"],
  wait: ["Waiting", "Pending", "Paused", "NeedsApproval", "Removing", "Deleting", "Leaving", "Drifted"],
  busy: ["Progressing", "Soaking", "Joining"],
  calm: ["WindowClosed", "Compared", "Serving"],
  good: ["Available", "Ready", "Complete"],
};
const ORDER = [...Object.keys(TONES), "none"];
const TONE_OF = new Map(Object.entries(TONES).flatMap(([name, states]) => states.map((state) => [state, name])));

export const SIGNS = {
  Failed: "✕", Stalled: "!", RolledBack: "↩", Unreachable: "⊘", Unknown: "?", Removing: "−", Drifted: "≠",
  Progressing: "↻", Waiting: "…", WindowClosed: "◷", Compared: "=", Available: "✓",
};

// A state that is not listed must not sink below the healthy ones.
export const tone = (state) => (state ? TONE_OF.get(state) ?? "wait" : "none");
export const rank = (state) => ORDER.indexOf(tone(state));
export const words = (state) => state.replace(/(?<=[a-z])[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
export const badge = (state) => el("span", { class: `badge ${tone(state)}` }, words(state));

// The states that are shown as several words.
export const PHRASES = Object.values(TONES).flat().map((state) => words(state).toLowerCase()).filter((each) => each.includes(" "));

export const bar = (value, max, label, state) =>
  el("progress", { value, max: max || 1, "aria-label": label, class: tone(state) });
