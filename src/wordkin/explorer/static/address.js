// The address holds the whole state, so that bookmarks, back and forward need nothing else.

const DEFAULTS = {
  word: "", topn: "20", map: "near", size: "100", method: "pca", zoom: "", a: "", b: "", c: "",
};
const CHOOSE_THE_MAP = ["word", "map", "size", "method"];

export function currentState() {
  const given = new URLSearchParams(location.search);
  const entries = Object.entries(DEFAULTS).map(([name, value]) => [name, given.get(name) || value]);
  return Object.fromEntries(entries);
}

export function addressWith(changes) {
  const before = currentState();
  const state = { ...before, ...changes };
  if (CHOOSE_THE_MAP.some((name) => state[name] !== before[name])) state.zoom = "";
  const entries = Object.entries(state).filter(([name, value]) => value !== DEFAULTS[name]);
  return entries.length ? `/?${new URLSearchParams(entries)}` : "/";
}

export function visit(address) {
  if (address !== location.pathname + location.search) history.pushState(null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}

export const go = (changes) => visit(addressWith(changes));

// Changes the address without adding a step to the history.
export const amend = (changes) => history.replaceState(null, "", addressWith(changes));
