// The filters. Each word must match the name, a label, a state, or other text that the page shows.
import { hasRollout } from "./rollouts.js";
import { PHRASES, tone } from "./states.js";

export function filterPlacements(fleet, query) {
  const describe = (row) => ({
    states: [row.state, ...row.cellStates, row.state !== "Ready" && "NotReady", row.hasDrift && "Drifted",
      ...(hasRollout(row) ? [row.reason, ...row.stages.map(({ state }) => state)] : [])],
    text: hasRollout(row)
      ? [row.message, `revision ${row.revision}`, ...row.stages.map(({ name }) => name), ...row.commands.map(({ purpose }) => purpose)]
      : [],
  });
  // The whole name or label of a cluster finds what is placed there.
  const placedOn = (word) => {
    const named = fleet.clusters.filter((cluster) => cluster.name === word || hasLabel(cluster, word));
    return (row) => named.some(({ index }) => fleet.stateOf[row.cells[index]]);
  };
  return filtered(fleet.placements, query, describe, placedOn);
}

// A cluster also has the states of its cells in `placements`.
export function filterClusters(fleet, query, placements, wordsOnCard) {
  return filtered(fleet.clusters, query, (cluster) => ({
    states: [cluster.state, ...new Set(placements.map((row) => fleet.stateOf[row.cells[cluster.index]]))],
    text: wordsOnCard(cluster),
  }));
}

const lower = (text) => text.toLowerCase();
const hasLabel = ({ labels }, word) => labels.some((label) => lower(label) === word);
const joined = (phrase) => phrase.replaceAll(" ", "");

function filtered(items, query, describe, related = () => () => false) {
  const typed = lower(query).replace(/\s+/g, " ");
  const words = PHRASES.reduce((text, phrase) => text.replaceAll(phrase, joined(phrase)), typed).split(" ").filter(Boolean);
  if (!words.length) return items;
  const tests = words.map((word) => [related(word), matcher(word, items)]);
  return items.filter((item) => {
    const shown = describe(item);
    return tests.every(([isRelated, matches]) => isRelated(item) || matches(item, shown));
  });
}

function matcher(word, items) {
  // `ring=1` is not the start of `ring=10`, once something has that very label.
  if (items.some((item) => hasLabel(item, word))) return (item) => hasLabel(item, word);
  // Messages about trouble are full of good words, as in "0 of 1 replicas are ready".
  const isGood = tone(word[0].toUpperCase() + word.slice(1)) === "good";
  const phrase = PHRASES.find((each) => joined(each) === word) ?? word;
  const startOfAWord = new RegExp(`(?<![a-z0-9])${phrase.replace(/[^a-z0-9]/g, "\\$&")}`, "i");
  return (item, { states, text }) => [item.name, ...item.labels].some((each) => lower(each).includes(word))
    || states.some((state) => state && lower(state).startsWith(word))
    || (!isGood && text.some((each) => each && startOfAWord.test(each)));
}
