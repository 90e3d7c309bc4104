// Keeps the page in step with its address. Every control only changes the address.

import { amend, currentState, go, mapQuestion, visit } from "./address.js";
import { complete } from "./completion.js";
import { nameOf, note, problem, updateLinks } from "./elements.js";
import { GROWTH, steer } from "./gestures.js";
import { drawLoss } from "./loss.js";
import { WordMap } from "./map.js";
import * as panels from "./panels.js";
import { Latest, ask, isAlive, server, titles } from "./requests.js";

const TERMS = ["a", "b", "c"];
const find = (selector) => document.querySelector(selector);
const control = (name) => find(`[name=${name}]`);
const boxes = () => Object.fromEntries(TERMS.map((term) => [term, control(term).value]));

// A link that had the focus passes it to what takes its place.
function fill(id, ...children) {
  const content = find(`#${id} .content`);
  const hadFocus = content.contains(document.activeElement);
  content.replaceChildren(...children);
  content.scrollTop = 0;
  if (hadFocus) Object.assign(content.firstElementChild, { tabIndex: -1 }).focus({ preventScroll: true });
}

// A section that asks again only when its question changes, or after a failure.
class Panel {
  #requests = new Latest();
  #question = null;

  constructor(id) {
    this.section = find(`#${id}`);
  }

  clear() {
    this.#requests.cancel();
    this.#question = null;
    this.section.ariaBusy = "false";
  }

  async load(route, parameters, show) {
    const question = JSON.stringify([route, parameters]);
    if (question === this.#question) return;
    this.#question = question;
    this.section.ariaBusy = "true";
    const answer = await this.#requests.ask(route, parameters);
    if (!answer) return;
    if (answer.error) this.#question = null;
    this.section.ariaBusy = "false";
    show(answer);
  }
}

const [wordPanel, mapPanel, analogyPanel, textPanel] =
  ["neighbours", "map", "analogy", "text"].map((id) => new Panel(id));
const wordMap = new WordMap(find("#map .plot"));
let model = null;
let points = null;
let chosen = null; // the address's word, as the vocabulary spells it
let previous = {};
let zoomTimer = null;

function zoomOf({ zoom }) {
  const edges = zoom.split("_").map(Number);
  const [left, right, bottom, top] = edges;
  return edges.length === 4 && edges.every(Number.isFinite) && left < right && bottom < top ? edges : null;
}

// Browsers refuse a flood of new addresses, so a zoom is noted once it rests, or before the next act.
function noteZoom() {
  if (zoomTimer === null) return;
  clearTimeout(zoomTimer);
  zoomTimer = null;
  amend({ zoom: wordMap.view?.zoom?.map((edge) => Number(edge.toPrecision(7))).join("_") ?? "" });
  updateLinks();
}

function zoomTo(zoom) {
  wordMap.zoomTo(zoom);
  find("#unzoom").disabled = !wordMap.view?.zoom;
  clearTimeout(zoomTimer);
  zoomTimer = setTimeout(noteZoom, 200);
}

function showWord({ word, topn, of }) {
  const [route, parameters] = word ? ["word", { word, topn, of }] : ["search", { text: "", topn: 60, of }];
  wordPanel.load(route, parameters, (answer) => {
    chosen = answer.error ? null : answer.word;
    document.title = word ? `${nameOf(chosen ?? word)} · wordkin` : "wordkin";
    if (answer.error) fill("neighbours", problem(answer));
    else fill("neighbours", ...(word ? panels.neighbours : panels.frequentWords)(model, answer));
    fill("path", ...panels.path(answer));
    fill("next", panels.comesNext(answer));
    drawMap();
  });
}

function drawMap() {
  if (mapPanel.section.ariaBusy === "true") return;
  noteZoom();
  wordMap.show(points, points?.scores ? points.words[0] : chosen, zoomOf(currentState()));
  find("#unzoom").disabled = !wordMap.view?.zoom;
}

function showMap(state) {
  mapPanel.load("map", mapQuestion(state), (answer) => {
    points = answer.error ? null : answer;
    if (answer.close) fill("map", note("What is outside the vocabulary has no neighbourhood."));
    else fill("map", points ? panels.mapCaption(model, points) : problem(answer));
    drawMap();
  });
  drawMap();
}

function showAnalogy({ a, b, c, of }) {
  analogyPanel.section.hidden = !(a || (model.noun === "word" && model.text !== "labels"));
  if (!(a && b && c)) {
    analogyPanel.clear();
    fill("analogy", note("Finds the words nearest to the second, less the first, plus the third."));
    return;
  }
  analogyPanel.load("analogy", { a, b, c, topn: 5, of }, (answer) => {
    const mended = (spelling) => Object.fromEntries(
      Object.entries(boxes()).map(([term, typed]) => [term, typed.trim() === answer.word ? spelling : typed]));
    fill("analogy", ...(answer.error ? [problem(answer, mended)] : panels.analogy(answer)));
  });
}

function showText() {
  const { value: text } = find("#text textarea");
  if (!text.trim()) return;
  textPanel.load("text", { body: { text } }, (answer) =>
    fill("text", ...(answer.error ? [problem(answer)] : panels.text(model, answer))));
}

function showLoss() {
  if (!find("#loss").hidden) drawLoss(find("#loss .plot"), panels.shownLoss(model.training));
}

function showModel() {
  const { noun, text, training } = model;
  find("#about").replaceChildren(...panels.about(model));
  find("footer").textContent = panels.absent(model);
  find("#text h2").textContent = text === "labels" ? "Labels of a text" : "Documents near a text";
  const isShown = {
    "[name=of]": model.has_both,
    "#text": text,
    "#next": noun === "item" && training && !text,
    "#path": training?.hs && noun !== "document" && text !== "labels",
    "#loss": training?.loss.length,
  };
  for (const [selector, applies] of Object.entries(isShown)) find(selector).hidden = !applies;
  if (isShown["#loss"]) fill("loss", panels.lossCaption(model));
}

async function showState() {
  clearTimeout(zoomTimer); // it belongs to the address that was left
  zoomTimer = null;
  const { of } = currentState();
  if (model?.of !== of) {
    const answer = await ask("model", { of });
    if (answer.error || of !== currentState().of) return;
    model = { noun: "word", ...answer, of };
    titles.clear();
    showModel();
  }
  const state = currentState();
  for (const field of document.querySelectorAll("input, select")) {
    const value = state[field.name];
    if (value === (previous[field.name] ?? (field.matches("input") ? "" : null))) continue; // keeps what is half typed
    field.value = value;
    if (field.selectedIndex === -1) field.add(new Option(value, value, false, true));
  }
  previous = state;
  showWord(state);
  showMap(state);
  showAnalogy(state);
  updateLinks();
}

function solve() {
  const empty = TERMS.map(control).find((input) => !input.value);
  if (empty) empty.focus();
  else go(boxes());
}

// On a neighbourhood, even the word in the middle opens its whole map.
const open = (word) => go(currentState().map === "frequent" ? { word } : { word, zoom: "" });

steer(find("#map .plot"), wordMap, open, zoomTo);
complete(control("word"), () => {
  go({ word: control("word").value });
  control("word").select();
});
for (const term of TERMS) complete(control(term), solve);
for (const select of document.querySelectorAll("select")) {
  const others = select.name === "of" ? { word: "", a: "", b: "", c: "" } : {};
  select.addEventListener("change", () => go({ ...others, [select.name]: select.value }));
}
for (const [id, growth] of [["closer", GROWTH], ["farther", 1 / GROWTH]]) {
  find(`#${id}`).addEventListener("click", () => wordMap.view && zoomTo(wordMap.view.moved(0, 0, growth)));
}
find("#unzoom").addEventListener("click", () => go({ zoom: "" }));
find("#analogy form").addEventListener("submit", solve);
find("#text form").addEventListener("submit", showText);
find("#offline button").addEventListener("click", isAlive);
for (const name of ["input", "change"]) find("#analogy form").addEventListener(name, updateLinks);
addEventListener("pointerdown", noteZoom, { capture: true });
addEventListener("keydown", (event) => event.repeat || noteZoom(), { capture: true });
addEventListener("submit", (event) => event.preventDefault());
addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  visit(link.getAttribute("href"));
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, textarea")) return;
  event.preventDefault();
  control("word").focus();
  control("word").select();
});
addEventListener("popstate", showState);
server.addEventListener("refused", () => {
  find("#refused").hidden = false;
  find("main").hidden = true;
});
server.addEventListener("offline", () => (find("#offline").hidden = false));
server.addEventListener("online", () => {
  find("#offline").hidden = true;
  showState().then(showText);
});
new ResizeObserver(showLoss).observe(find("#loss .plot"));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", showLoss);

// A phone has room for few labels. The address says so, and so gives the same map anywhere.
if (matchMedia("(max-width: 30rem)").matches && !/[?&](size|zoom)=/.test(location.search)) amend({ size: "30" });
showState();
