// The box for a pasted text, and its answer. The text is not part of the address.

import { problem } from "./elements.js";
import { Panel, fill, find } from "./panel.js";
import * as panels from "./panels.js";
import { server } from "./requests.js";

const panel = new Panel("text");
const box = find("#text textarea");
let model = null;
let asked = null;

function ask() {
  if (!box.value.trim()) return;
  asked = box.value;
  panel.isStale = false;
  panel.load("text", { body: { text: asked } }, (answer) =>
    fill("text", ...(answer.error ? [problem(answer)] : panels.text(model, answer))));
}

export function showTextBox(opened, takesFocus) {
  model = opened;
  panel.section.hidden = !model.text;
  find("#text h2").textContent = model.text === "labels" ? "Labels of a text" : "Documents near a text";
  if (model.text && takesFocus) box.focus();
}

box.addEventListener("input", () => {
  if (!box.value.trim()) {
    asked = null;
    panel.clear();
    fill("text");
  }
  panel.isStale = asked !== null && box.value !== asked;
});
box.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  ask();
});
find("#text form").addEventListener("submit", ask);
server.addEventListener("online", () => box.value === asked && ask());
