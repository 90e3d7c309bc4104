// Keeps the page of a model in step with its address. Every control only changes the address.

import { amend, currentState, go, mapQuestion } from "./address.js";
import { showAnalogy } from "./analogy.js";
import { showTitle } from "./completion.js";
import { nameOf, note, problem, updateLinks } from "./elements.js";
import { GROWTH, steer } from "./gestures.js";
import { drawLoss } from "./loss.js";
import { WordMap } from "./map.js";
import { showControls, startPage } from "./page.js";
import { Panel, control, fill, find } from "./panel.js";
import * as panels from "./panels.js";
import { ask, titles } from "./requests.js";
import { showTextBox } from "./text.js";

const [wordPanel, mapPanel] = ["neighbours", "map"].map((id) => new Panel(id));
const wordMap = new WordMap(find("#map .plot"));
let model = null;
let points = null;
let chosen = null; // the address's word, as the vocabulary spells it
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
    if (answer.error) fill("neighbours", problem(answer), ...panels.otherSearch(model, answer));
    else fill("neighbours", ...(word ? panels.neighbours : panels.frequentWords)(model, answer));
    showTitle(control("word"), word);
    fill("path", ...panels.path(answer));
    fill("next", panels.comesNext(answer));
    drawMap();
  });
}

function drawMap() {
  if (mapPanel.isBusy) return;
  noteZoom();
  wordMap.show(points, points?.scores ? points.words[0] : chosen, zoomOf(currentState()));
  find("#unzoom").disabled = !wordMap.view?.zoom;
}

function showMap(state) {
  mapPanel.load("map", mapQuestion(state), (answer) => {
    points = answer.error ? null : answer;
    if (answer.fitting) fill("map", note("Choose one of the titles to see its neighbourhood."));
    else if (answer.close) fill("map", note("What is outside the vocabulary has no neighbourhood."));
    else fill("map", points ? panels.mapCaption(model, points) : problem(answer));
    drawMap();
  });
  drawMap();
}

function showLoss() {
  if (!find("#loss").hidden) drawLoss(find("#loss .plot"), panels.shownLoss(model.training));
}

function showModel() {
  const { noun, text, training } = model;
  find("#about").replaceChildren(...panels.about(model));
  find("footer").textContent = panels.absent(model);
  find("[name=map] [value=frequent]").textContent = model.has_counts ? "Most frequent" : "First rows";
  const isShown = {
    "[name=of]": model.has_both,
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
    const isIdle = model === null && !currentState().word && !control("word").value;
    model = { noun: "word", ...answer, of };
    showTextBox(model, isIdle);
    titles.clear();
    showModel();
  }
  const state = currentState();
  showControls(state);
  showWord(state);
  showMap(state);
  showAnalogy(model, state);
  updateLinks();
}

// On a neighbourhood, even the word in the middle opens its whole map.
const open = (word) => go(currentState().map === "frequent" ? { word } : { word, zoom: "" });

steer(find("#map .plot"), wordMap, open, zoomTo);
for (const [id, growth] of [["closer", GROWTH], ["farther", 1 / GROWTH]]) {
  // While a map is computed, a zoom would be in the units of the last one.
  find(`#${id}`).addEventListener("click", () => wordMap.view && !mapPanel.isBusy && zoomTo(wordMap.grown(growth)));
}
find("#unzoom").addEventListener("click", () => go({ zoom: "" }));
addEventListener("pointerdown", noteZoom, { capture: true });
addEventListener("keydown", (event) => event.repeat || noteZoom(), { capture: true });
new ResizeObserver(showLoss).observe(find("#loss .plot"));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", showLoss);
startPage(showState);
