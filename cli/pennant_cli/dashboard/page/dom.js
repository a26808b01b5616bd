// Builds the page. A string only ever becomes a text node, so nothing reported can act as markup.

export const byId = (id) => document.getElementById(id);

export function el(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

// Changes only the nodes that differ, so focus, selections and clicks survive an update.
export function show(parent, ...children) {
  const wanted = children.flat().filter(Boolean);
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
  wanted.forEach((child, index) => {
    const next = typeof child === "string" ? new Text(child) : child;
    const present = parent.childNodes[index];
    if (!present) parent.append(next);
    else if (!present.isEqualNode(next)) update(present, next);
  });
}

function update(present, next) {
  if (present.nodeName !== next.nodeName || next instanceof Text) return present.replaceWith(next);
  for (const name of present.getAttributeNames()) if (!next.hasAttribute(name)) present.removeAttribute(name);
  for (const { name, value } of next.attributes) present.setAttribute(name, value);
  show(present, [...next.childNodes]);
}

export async function get(path, query, seconds) {
  const signal = AbortSignal.timeout(seconds * 1000);
  const answer = await fetch(`${path}?${new URLSearchParams(query)}`, { signal });
  if (!answer.ok) throw new Error(await answer.text());
  return answer.json();
}

export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
