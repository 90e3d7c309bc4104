// The address holds the whole state, so that bookmarks, back and forward need nothing else.

const DEFAULTS = {
  word: "", topn: "20", map: "near", size: "100", method: "pca", zoom: "", a: "", b: "", c: "",
  of: "",
};

// A phone has room for few labels. Its addresses name their size, and so give the same map anywhere.
const IS_PHONE = matchMedia("(max-width: 30rem)").matches;
const PHONE_SIZE = "30";

// The map of the most frequent words is the same for any chosen word, and so keeps its zoom.
export const mapQuestion = ({ word, map, size, method, of }) =>
  ({ ...(word && map !== "frequent" ? { word } : {}), size, method, of });

export function currentState() {
  const given = new URLSearchParams(location.search);
  const defaults = IS_PHONE && !given.has("zoom") ? { ...DEFAULTS, size: PHONE_SIZE } : DEFAULTS;
  const entries = Object.entries(defaults).map(([name, value]) => [name, given.get(name) || value]);
  return Object.fromEntries(entries);
}

export function addressWith(changes) {
  const before = currentState();
  const switches = (changes.of ?? before.of) !== before.of; // words are no documents
  const state = { ...before, ...(switches && { word: "", a: "", b: "", c: "" }), ...changes };
  if (JSON.stringify(mapQuestion(state)) !== JSON.stringify(mapQuestion(before))) state.zoom = "";
  const isWritten = ([name, value]) => value !== DEFAULTS[name] || (IS_PHONE && name === "size");
  const entries = Object.entries(state).filter(isWritten);
  return entries.length ? `/?${new URLSearchParams(entries)}` : "/";
}

export function visit(address) {
  if (address !== location.pathname + location.search) history.pushState(null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}

export const go = (changes) => visit(addressWith(changes));

// Changes the address without adding a step to the history.
export const amend = (changes) => history.replaceState(null, "", addressWith(changes));
