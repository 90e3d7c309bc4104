// Search as you type: a list of words under an input, for the keyboard and the mouse.

import { currentState } from "./address.js";
import { element, wordText } from "./elements.js";
import { Latest, titles } from "./requests.js";

const picks = new WeakMap(); // for each box, the key whose title it was given

// A box shows a key's title, and stands for that key until it is edited.
export function put(input, key) {
  input.value = titles.get(key) ?? key;
  picks.set(input, { key, shown: input.value });
}

export const keyIn = (input) => (picks.get(input)?.shown === input.value ? picks.get(input).key : input.value);

// For a box that was filled before the key's title was known.
export function showTitle(input, key) {
  if (titles.has(key) && input.value === key) put(input, key);
}

// `onChoice` runs on Enter and on a click in the list, when the input holds the word.
export function complete(input, onChoice) {
  const list = element("ul", { id: `${input.name}-words`, role: "listbox", hidden: true });
  const searches = new Latest();
  let words = [];
  let active = -1;

  Object.assign(input, {
    role: "combobox", ariaAutoComplete: "list", ariaExpanded: "false",
    autocomplete: "off", autocapitalize: "off", spellcheck: false,
  });
  input.setAttribute("aria-controls", list.id);
  input.parentElement.append(list);

  function activate(index) {
    active = index;
    [...list.children].forEach((option, at) => (option.ariaSelected = String(at === active)));
    input.setAttribute("aria-activedescendant", list.children[active]?.id ?? "");
    list.children[active]?.scrollIntoView({ block: "nearest" });
  }

  function offer(found) {
    words = found;
    const options = words.map((word, at) =>
      element("li", { id: `${list.id}-${at}`, role: "option", onclick: () => choose(at) }, wordText(word)),
    );
    list.replaceChildren(...options);
    list.hidden = !words.length;
    input.ariaExpanded = String(!list.hidden);
    activate(-1);
  }

  function close() {
    searches.cancel();
    offer([]);
  }

  function fill(index) {
    put(input, words[index]);
    input.dispatchEvent(new Event("change", { bubbles: true }));
  }

  function choose(index) {
    if (index >= 0) fill(index);
    close();
    onChoice();
  }

  async function search() {
    activate(-1);
    const answer = await searches.ask("search", { text: input.value, of: currentState().of });
    if (answer) offer(answer.words ?? []);
  }

  input.addEventListener("input", () => (input.value ? search() : close()));
  input.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // the input keeps the focus
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return; // these keys also pick Chinese characters
    if (event.key === "Tab" && active >= 0) fill(active); // and the focus moves on
    if (event.key === "Enter") choose(active);
    else if (event.key === "Escape") close();
    else if (event.key === "ArrowDown" && list.hidden) search();
    else if (event.key === "ArrowDown") activate((active + 1) % words.length);
    else if (event.key === "ArrowUp") activate((active < 1 ? words.length : active) - 1);
    else return;
    event.preventDefault();
  });
}
