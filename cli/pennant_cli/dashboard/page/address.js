// The filters and the open details live in the address, so a view survives Reload and Back, and can be shared.

const FIELDS = ["placements", "clusters", "placement", "cluster"];

export function view() {
  const query = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(FIELDS.map((field) => [field, query.get(field) ?? ""]));
}

export function go(changes, { replace = false } = {}) {
  const query = String(new URLSearchParams(Object.entries({ ...view(), ...changes }).filter(([, value]) => value)));
  if (query === location.hash.slice(1)) return;
  history[replace ? "replaceState" : "pushState"](null, "", query ? `#${query}` : location.pathname);
}
