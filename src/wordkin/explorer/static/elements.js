// Building the page's parts. Words only ever become text nodes, never markup.

import { addressWith } from "./address.js";

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Controls and marks that reverse the writing direction are spelled out.
export const visible = (word) =>
  word.replace(
    /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

export const wordText = (word) => element("bdi", {}, visible(word));
export const note = (...children) => element("p", { className: "note" }, ...children);
export const number = (value) => value.toLocaleString("en");
export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

const changesOf = new WeakMap();

export function wordLink(word, changes = { word }) {
  const link = element("a", { href: addressWith(changes), className: "word" }, wordText(word));
  changesOf.set(link, changes);
  return link;
}

// A link keeps the rest of the state, which may have changed since the link was made.
export function updateLinks() {
  for (const link of document.querySelectorAll("a.word")) {
    link.href = addressWith(changesOf.get(link));
  }
}

export function scoreList(results) {
  if (!results.length) return note("The vocabulary has no other word.");
  const rows = results.map(({ word, score }) => {
    const bar = element("span", { className: "meter" });
    bar.style.setProperty("--share", Math.max(score, 0));
    const cosine = element("span", { className: "score", title: "Cosine" }, score.toFixed(3));
    return element("li", {}, wordLink(word), bar, cosine);
  });
  return element("ol", { className: "scores" }, ...rows);
}

// `mended` gives the change of state that puts a close spelling in the unknown word's place.
export function problem({ error, word, close }, mended = (spelling) => ({ word: spelling })) {
  const message = element("p", { className: "problem", role: "alert" });
  if (close === undefined) {
    message.append(error);
    return message;
  }
  message.append("“", wordText(word), "” is not in the vocabulary.");
  close.forEach((spelling, index) => {
    message.append(index ? ", " : " Did you mean ", wordLink(spelling, mended(spelling)));
  });
  if (close.length) message.append("?");
  return message;
}
