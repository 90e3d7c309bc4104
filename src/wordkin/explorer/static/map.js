// The map: its dots and labels, and which of them lies at a pixel.

import { drawn, element, place, wordText } from "./elements.js";
import { dotAt, labelOf, overlap, placeLabels, square, widthOf } from "./labels.js";
import { View } from "./view.js";

export class WordMap {
  #frame;
  #svg = drawn("svg");
  #tip = element("p", { className: "tip", role: "status" });
  #points = null;
  #zoom = null;
  #widths = [];
  #dots = [];
  #boxes = [];
  #chosen = -1;
  pointed = -1; // the dot that the mouse or the keys are at
  view = null;

  constructor(frame) {
    this.#frame = frame;
    frame.append(this.#svg, this.#tip);
    new ResizeObserver(() => this.zoomTo(this.#zoom)).observe(frame);
  }

  show(points, chosen, zoom) {
    if (points !== this.#points) {
      const labels = points?.words.map(labelOf) ?? [];
      this.#svg.replaceChildren(...labels.map((label) => drawn("g", {}, drawn("circle"), drawn("text", {}, label))));
      this.#widths = labels.map(widthOf);
      this.#points = points;
      this.pointed = -1;
    }
    this.#chosen = points?.words.indexOf(chosen) ?? -1;
    this.zoomTo(zoom);
  }

  zoomTo(zoom) {
    const { clientWidth: width, clientHeight: height } = this.#frame;
    this.#zoom = zoom;
    this.view = this.#points && new View(this.#points, zoom, width, height);
    this.#dots = this.#widths.map((labelWidth, at) =>
      ({ ...this.view.toPixels(this.#points.x[at], this.#points.y[at]), width: labelWidth }));
    this.#boxes = this.#points ? placeLabels(this.#dots, width, height, this.#chosen) : [];
    this.#dots.forEach(({ x, y }, at) => {
      const [group, box] = [this.#svg.children[at], this.#boxes[at]];
      group.classList.toggle("labelled", box !== null);
      group.classList.toggle("chosen", at === this.#chosen);
      place(group.firstChild, { cx: x, cy: y });
      if (box) place(group.lastChild, { x: box.left + 2, y: (box.top + box.bottom) / 2 });
    });
    this.pointAt(this.pointed);
  }

  wordOf(at) {
    return this.#points.words[at];
  }

  dotAt(pixel, reach) {
    return dotAt(this.#dots, this.#boxes, pixel, reach);
  }

  // The zoom after growing around the pointed or the chosen dot, if that is in the frame.
  grown(growth) {
    const around = [this.pointed, this.#chosen].map((at) => this.#dots[at]).find((dot) => dot && this.#isInside(dot, 0));
    return this.view.moved(0, 0, growth, around);
  }

  #isInside({ x, y }, margin) {
    return overlap(square(x, y, -margin), { left: 0, top: 0, right: this.view.width, bottom: this.view.height });
  }

  // The next dot that way from the pointed one, where a step aside counts double.
  dotToward(right, down) {
    if (this.pointed < 0) return this.#boxes[this.#chosen] ? this.#chosen : this.#boxes.findIndex(Boolean);
    const from = this.#dots[this.pointed];
    const costs = this.#dots.map(({ x, y }) => {
      const ahead = (x - from.x) * right + (y - from.y) * down;
      return ahead > 0 ? ahead + 2 * Math.abs((x - from.x) * down + (y - from.y) * right) : Infinity;
    });
    const least = Math.min(...costs);
    return least < Infinity ? costs.indexOf(least) : this.pointed;
  }

  // The zoom that has this dot in the frame.
  zoomShowing(at) {
    const [{ x, y }, { width, height }] = [this.#dots[at], this.view];
    return this.#isInside({ x, y }, 20) ? this.view.zoom : this.view.moved(width / 2 - x, height / 2 - y);
  }

  pointAt(at) {
    this.#svg.querySelector(".pointed")?.classList.remove("pointed");
    this.#frame.classList.toggle("pointing", at >= 0);
    this.pointed = at;
    if (at < 0) return this.#tip.replaceChildren();
    this.#svg.children[at].classList.add("pointed");
    const [score, { x, y }, tip] = [this.#points.scores?.[at], this.#dots[at], this.#tip];
    tip.replaceChildren(wordText(this.wordOf(at)), score === undefined ? "" : ` · cosine ${score.toFixed(3)}`);
    tip.style.left = "0"; // so that it is measured with all the room there is
    const top = y + 22 + tip.offsetHeight < this.view.height ? y + 22 : y - 22 - tip.offsetHeight;
    const left = Math.min(x - tip.offsetWidth / 2, this.view.width - tip.offsetWidth - 1);
    Object.assign(tip.style, { left: `${Math.max(left, 0)}px`, top: `${Math.max(top, 0)}px` });
  }
}
