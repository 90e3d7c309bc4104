// The analogy's three boxes, and its answer.

import { currentState, go } from "./address.js";
import { complete, keyIn, showTitle } from "./completion.js";
import { problem, updateLinks } from "./elements.js";
import { Panel, control, fill, find } from "./panel.js";
import * as panels from "./panels.js";

const TERMS = ["a", "b", "c"];
const panel = new Panel("analogy");
const boxes = () => Object.fromEntries(TERMS.map((term) => [term, keyIn(control(term))]));

function markStale() {
  const [state, typed] = [currentState(), boxes()];
  panel.isStale = TERMS.every((term) => state[term]) && TERMS.some((term) => typed[term] !== state[term]);
}

export function showAnalogy(model, { a, b, c, of }) {
  panel.section.hidden = !(a || (model.noun === "word" && model.text !== "labels"));
  markStale();
  if (panel.section.hidden) panel.clear();
  else if (!(a && b && c)) panel.load("example", {}, ({ words }) => fill("analogy", ...panels.analogyHint(words)));
  else {
    panel.load("analogy", { a, b, c, topn: 5, of }, (answer) => {
      const mended = (spelling) => Object.fromEntries(
        Object.entries(boxes()).map(([term, typed]) => [term, typed.trim() === answer.word ? spelling : typed]));
      fill("analogy", ...(answer.error ? [problem(answer, mended)] : panels.analogy(answer)));
      for (const term of TERMS) showTitle(control(term), currentState()[term]);
    });
  }
}

function solve() {
  const empty = TERMS.map(control).find((input) => !input.value);
  if (empty) empty.focus();
  else go(boxes());
}

for (const term of TERMS) complete(control(term), solve);
find("#analogy form").addEventListener("submit", solve);
for (const name of ["input", "change"]) {
  for (const react of [updateLinks, markStale]) find("#analogy form").addEventListener(name, react);
}
