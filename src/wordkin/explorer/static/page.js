// What the pages of a model and of a comparison share: the search box, links, and the server's state.

import { go, visit } from "./address.js";
import { complete, keyIn, put } from "./completion.js";
import { control, find } from "./panel.js";
import { isAlive, server } from "./requests.js";

let previous = {};

// A box keeps what is half typed, unless the address has changed its value.
export function showControls(state) {
  for (const field of document.querySelectorAll("input, select")) {
    const value = state[field.name];
    if (field.matches("select")) {
      field.value = value;
      if (field.selectedIndex === -1) field.add(new Option(value, value, false, true));
    } else if (value !== (previous[field.name] ?? "")) put(field, value);
  }
  previous = state;
}

// So that a tap far down a phone's page does not seem to do nothing.
export function revealWord() {
  const section = find("#neighbours");
  const { top } = section.getBoundingClientRect();
  if (top < 0 || top > innerHeight - 150) section.scrollIntoView();
}

function followLink(event) {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  const opensWord = link.closest(".scores, #neighbours");
  visit(link.getAttribute("href"));
  if (opensWord) revealWord();
}

function focusSearch(event) {
  if (event.key !== "/" || event.target.matches("input, textarea")) return;
  event.preventDefault();
  control("word").focus();
  control("word").select();
}

// `showState` brings the page in step with the address.
export function startPage(showState) {
  complete(control("word"), () => {
    go({ word: keyIn(control("word")) });
    control("word").select();
    revealWord();
  });
  for (const select of document.querySelectorAll("select")) {
    select.addEventListener("change", () => go({ [select.name]: select.value }));
  }
  find("#offline button").addEventListener("click", isAlive);
  addEventListener("submit", (event) => event.preventDefault());
  addEventListener("click", followLink);
  addEventListener("keydown", focusSearch);
  addEventListener("popstate", showState);
  server.addEventListener("refused", () => {
    find("#refused").hidden = false;
    find("main").hidden = true;
  });
  server.addEventListener("offline", () => (find("#offline").hidden = false));
  server.addEventListener("online", () => {
    find("#offline").hidden = true;
    showState();
  });
  showState();
}
