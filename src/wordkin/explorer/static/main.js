// Keeps the page in step with its address. Every control only changes the address.

import { amend, currentState, go, visit } from "./address.js";
import { complete } from "./completion.js";
import { note, problem, updateLinks, visible } from "./elements.js";
import * as panels from "./panels.js";
import { WordMap, drawLoss } from "./plots.js";
import { Latest, ask } from "./requests.js";

const TERMS = ["a", "b", "c"];
const find = (selector) => document.querySelector(selector);
const control = (name) => find(`[name=${name}]`);
const fill = (id, ...children) => find(`#${id} .content`).replaceChildren(...children);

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
    show(answer);
    this.section.ariaBusy = "false";
  }
}

const [wordPanel, mapPanel, analogyPanel] = ["neighbours", "map", "analogy"].map((id) => new Panel(id));
const summary = ask("model");
const wordMap = new WordMap(find("#map .plot"), (word) => go({ word }), (zoom) => {
  amend({ zoom: zoom.map((edge) => Number(edge.toPrecision(6))).join("_") });
  showZoom();
});
let points = null;
let previous = {};

function zoomOf({ zoom }) {
  const edges = zoom.split("_").map(Number);
  const [left, right, bottom, top] = edges;
  return edges.length === 4 && edges.every(Number.isFinite) && left < right && bottom < top ? edges : null;
}

function showZoom() {
  find("#unzoom").disabled = !zoomOf(currentState());
  updateLinks();
}

async function showPath(answer) {
  const model = await summary;
  fill("path", ...(model.error ? [problem(model)] : panels.path(model, answer)));
}

function showWord({ word, topn }) {
  const [route, parameters] = word ? ["word", { word, topn }] : ["search", { text: "", topn: 60 }];
  wordPanel.load(route, parameters, (answer) => {
    if (answer.error) fill("neighbours", problem(answer));
    else fill("neighbours", ...(word ? panels.neighbours : panels.frequentWords)(answer));
    showPath(answer);
  });
}

function drawMap() {
  const state = currentState();
  wordMap.show(points && { ...points, chosen: points.scores ? points.words[0] : state.word }, zoomOf(state));
}

function showMap({ word, map, size, method }) {
  const centre = word && map !== "frequent" ? { word } : {};
  mapPanel.load("map", { ...centre, size, method }, (answer) => {
    points = answer.error ? null : answer;
    if (answer.close) fill("map", note("A word outside the vocabulary has no neighbourhood."));
    else fill("map", points ? panels.mapCaption(points) : problem(answer));
    drawMap();
  });
  if (mapPanel.section.ariaBusy !== "true") drawMap();
}

function showAnalogy(state) {
  const { a, b, c } = state;
  if (!(a && b && c)) {
    analogyPanel.clear();
    fill("analogy", note("Finds the words nearest to the second, less the first, plus the third."));
    return;
  }
  analogyPanel.load("analogy", { a, b, c, topn: 5 }, (answer) => {
    const unknown = TERMS.filter((term) => state[term].trim() === answer.word);
    const mended = (spelling) => Object.fromEntries(unknown.map((term) => [term, spelling]));
    fill("analogy", ...(answer.error ? [problem(answer, mended)] : panels.analogy(answer)));
  });
}

function showState() {
  const state = currentState();
  document.title = state.word ? `${visible(state.word)} · wordkin` : "wordkin";
  for (const field of document.querySelectorAll("input, select")) {
    const value = state[field.name];
    if (value === previous[field.name]) continue; // keeps what is half typed
    field.value = value;
    if (field.selectedIndex === -1) field.add(new Option(value, value, false, true));
  }
  previous = state;
  showWord(state);
  showMap(state);
  showAnalogy(state);
  showZoom();
}

async function showModel() {
  const model = await summary;
  if (model.error) return fill("loss", problem(model));
  find("#about").replaceChildren(...panels.about(model));
  fill("loss", panels.lossCaption(model));
  if (model.training?.loss.length) {
    const frame = Object.assign(find("#loss .plot"), { hidden: false });
    new ResizeObserver(() => drawLoss(frame, panels.shownLoss(model.training))).observe(frame);
  }
}

function solve() {
  const empty = TERMS.map(control).find((input) => !input.value);
  if (empty) empty.focus();
  else go(Object.fromEntries(TERMS.map((term) => [term, control(term).value])));
}

complete(control("word"), () => {
  go({ word: control("word").value });
  control("word").select();
});
for (const term of TERMS) complete(control(term), solve);
for (const select of document.querySelectorAll("select")) {
  select.addEventListener("change", () => go({ [select.name]: select.value }));
}
find("#analogy form").addEventListener("submit", solve);
find("#unzoom").addEventListener("click", () => go({ zoom: "" }));
addEventListener("submit", (event) => event.preventDefault());
addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  visit(link.getAttribute("href"));
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input")) return;
  event.preventDefault();
  control("word").focus();
  control("word").select();
});
addEventListener("popstate", showState);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  wordMap.draw();
  showModel();
});

showState();
showModel();
