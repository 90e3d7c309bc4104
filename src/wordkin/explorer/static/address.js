// The address holds the whole state, so that bookmarks, back and forward need nothing else.

const DEFAULTS = {
  word: "", topn: "20", map: "near", size: "100", method: "pca", zoom: "", a: "", b: "", c: "",
  of: "",
};

// The map of the most frequent words is the same for any chosen word, and so keeps its zoom.
export const mapQuestion = ({ word, map, size, method, of }) =>
  ({ ...(word && map !== "frequent" ? { word } : {}), size, method, of });

export function currentState() {
  const given = new URLSearchParams(location.search);
  const entries = Object.entries(DEFAULTS).map(([name, value]) => [name, given.get(name) || value]);
  return Object.fromEntries(entries);
}

export function addressWith(changes) {
  const before = currentState();
  const state = { ...before, ...changes };
  if (JSON.stringify(mapQuestion(state)) !== JSON.stringify(mapQuestion(before))) state.zoom = "";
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
