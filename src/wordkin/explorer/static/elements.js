// Building the page's parts. Words only ever become text nodes, never markup.

import { addressWith } from "./address.js";
import { titles } from "./requests.js";

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function place(shape, attributes) {
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
}

// An element of an SVG picture.
export function drawn(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  place(made, attributes);
  made.append(...children);
  return made;
}

// Controls and marks that reverse the writing direction are spelled out.
export const visible = (word) =>
  word.replace(
    /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

export const plainText = (text) => element("bdi", {}, visible(text));
export const nameOf = (word) => visible(titles.get(word) ?? word);
export const wordText = (word) =>
  titles.has(word)
    ? element("span", {}, plainText(titles.get(word)), " ", element("small", {}, plainText(word)))
    : plainText(word);
export const note = (...children) => element("p", { className: "note" }, ...children);
export const number = (value) => value.toLocaleString("en");
export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

const changesOf = new WeakMap();

// `changes` gives the change of state, and is asked again whenever the link is brought up to date.
export function link(changes, ...children) {
  const made = element("a", { href: addressWith(changes()), className: "word" }, ...children);
  changesOf.set(made, changes);
  return made;
}

export const wordLink = (word, changes = () => ({ word })) => link(changes, wordText(word));

// A link keeps the rest of the state, which may have changed since the link was made.
export function updateLinks() {
  for (const each of document.querySelectorAll("a.word")) each.href = addressWith(changesOf.get(each)());
}

export function scoreRow(name, share, figure) {
  const row = element("li", {}, name, element("span", { className: "score" }, figure));
  row.style.setProperty("--share", Math.max(share, 0));
  return row;
}

export const scoreTable = (headings, rows) =>
  element(
    "div", { className: "scores" },
    element("p", { className: "headings" }, ...headings.map((text) => element("span", {}, text))),
    element("ol", {}, ...rows),
  );

export function cosines(results, heading = "Nearest first", changes = {}) {
  if (!results.length) return note("The vocabulary holds nothing else.");
  const row = ({ word, score }) =>
    scoreRow(wordLink(word, () => ({ ...changes, word })), score, score.toFixed(3));
  return scoreTable([heading, "Cosine"], results.map(row));
}

function fittingTitles({ word, close, fitting }, mended) {
  const shown = close.length < fitting ? `. Here are ${number(close.length)} of them:` : ":";
  return element(
    "div", {},
    element("p", { role: "status" }, `${number(fitting)} titles fit “`, plainText(word), `”${shown}`),
    element("ul", { className: "choices" }, ...close.map((key) => element("li", {}, wordLink(key, () => mended(key))))),
  );
}

// `mended` gives the change of state that puts a close spelling in the unknown word's place.
export function problem(answer, mended = (spelling) => ({ word: spelling })) {
  const { error, word, close, fitting, isOffline } = answer;
  if (isOffline) return note("Waiting for the server.");
  if (fitting) return fittingTitles(answer, mended);
  const message = element("p", { className: "problem", role: "alert" });
  if (close === undefined) {
    message.append(error);
    return message;
  }
  message.append("“", plainText(word), "” is not in the vocabulary.");
  close.forEach((spelling, index) => {
    message.append(index ? ", " : " Did you mean ", wordLink(spelling, () => mended(spelling)));
  });
  if (close.length) message.append("?");
  return message;
}
