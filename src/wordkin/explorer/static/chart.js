// Each word's change against its uses, over the band of noise.

import { drawn, element, number, wordText } from "./elements.js";
import { dotAt, labelOf, placeLabels, reachOf, widthOf } from "./labels.js";

const MARGIN = { left: 48, right: 12, top: 8, bottom: 38 };
const MOST_LABELS = 30;

// Round numbers from low to high, at least three of them.
function evenTicks(low, high) {
  const step = [0.5, 0.2, 0.1, 0.05, 0.02].find((each) => (high - low) / each >= 3) ?? 0.01;
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => (first + at) * step);
}

function logTicks(low, high) {
  const factors = high / low > 100 ? [1] : [1, 2, 5];
  const ticks = Array.from({ length: 12 }, (_, power) => factors.map((factor) => factor * 10 ** power));
  return ticks.flat().filter((tick) => low <= tick && tick <= high);
}

export class ChangeChart {
  #frame;
  #svg = drawn("svg");
  #tip = element("p", { className: "tip", role: "status" });
  #answer = null;
  #chosen = null;
  #dots = [];
  #boxes = [];

  // `open` takes a word.
  constructor(frame, open) {
    this.#frame = frame;
    frame.append(this.#svg, this.#tip);
    new ResizeObserver(() => this.#draw()).observe(frame);
    frame.addEventListener("pointermove", (event) => this.#pointAt(this.#dotUnder(event)));
    frame.addEventListener("pointerleave", () => this.#pointAt(undefined));
    frame.addEventListener("click", (event) => {
      const dot = this.#dotUnder(event);
      if (dot) open(dot.word);
    });
  }

  show(answer) {
    this.#answer = answer;
    this.#draw();
  }

  // A word's row, or null. It gets a dot even if it is not in the sample.
  choose(row) {
    this.#chosen = row;
    this.#draw();
  }

  #dotUnder(event) {
    const { left, top } = this.#frame.getBoundingClientRect();
    const pixel = { x: event.clientX - left, y: event.clientY - top };
    return this.#dots[dotAt(this.#dots, this.#boxes, pixel, reachOf(event))];
  }

  #pointAt(dot) {
    this.#frame.classList.toggle("pointing", Boolean(dot));
    this.#tip.replaceChildren(...(dot ? [wordText(dot.word), ` · change ${dot.change.toFixed(2)}`] : []));
    if (!dot) return;
    this.#tip.style.left = "0"; // so that it is measured with all the room there is
    const left = Math.min(dot.x - this.#tip.offsetWidth / 2, this.#frame.clientWidth - this.#tip.offsetWidth - 1);
    Object.assign(this.#tip.style, { left: `${Math.max(left, 0)}px`, top: `${dot.y + 14}px` });
  }

  // The chosen word first, and then the surest.
  #words() {
    const { words, uses, changes, are_significant: areSignificant } = this.#answer;
    const all = words.map((word, at) => ({ word, uses: uses[at], change: changes[at], isSignificant: areSignificant[at] }));
    if (!this.#chosen) return all;
    const { word, change, first_count: first, second_count: second } = this.#chosen;
    return [{ word, change, uses: Math.min(first, second), isChosen: true }, ...all.filter((each) => each.word !== word)];
  }

  #draw() {
    if (!this.#answer) return;
    const { clientWidth: width, clientHeight: height } = this.#frame;
    const [{ band }, words] = [this.#answer, this.#words()];
    const changes = [...words.map(({ change }) => change), ...band.low, ...band.high];
    const [lowest, highest] = [Math.min(...changes) - 0.02, Math.max(...changes) + 0.05];
    const [fewest, most] = [band.uses[0] / 1.1, band.uses.at(-1) * 1.1];
    const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
    const xOf = (uses) => MARGIN.left + ((right - MARGIN.left) * Math.log(uses / fewest)) / Math.log(most / fewest);
    const yOf = (change) => bottom - ((bottom - MARGIN.top) * (change - lowest)) / (highest - lowest);

    const edge = (values) => values.map((value, at) => `${xOf(band.uses[at])},${yOf(value)}`);
    const text = (x, y, anchor, content, more = {}) => drawn("text", { class: "axis", x, y, "text-anchor": anchor, ...more }, content);
    const axes = [
      drawn("polygon", { class: "band", points: [...edge(band.high), ...edge(band.low).reverse()].join(" ") }),
      ...evenTicks(lowest, highest).flatMap((tick) => [
        drawn("line", { x1: MARGIN.left, x2: right, y1: yOf(tick), y2: yOf(tick) }),
        text(MARGIN.left - 4, yOf(tick), "end", String(Number(tick.toFixed(2)))),
      ]),
      ...logTicks(fewest, most).map((tick) => text(xOf(tick), bottom + 10, "middle", number(tick))),
      text((MARGIN.left + right) / 2, height - 9, "middle", "Uses on the side with fewer"),
      text(-bottom / 2, 8, "middle", "Change", { transform: "rotate(-90)" }),
    ];

    this.#dots = words.map((word) => ({ ...word, x: xOf(word.uses), y: yOf(word.change) }));
    const labelled = this.#dots.slice(0, MOST_LABELS).filter((dot) => dot.isChosen || dot.isSignificant);
    const labels = labelled.map(({ word, x, y }) => ({ x: x - MARGIN.left, y, width: widthOf(labelOf(word)) }));
    const boxes = labels.length ? placeLabels(labels, width - MARGIN.left, bottom, 0) : []; // clear of the axes
    this.#boxes = boxes.map((box) => box && { ...box, left: box.left + MARGIN.left, right: box.right + MARGIN.left });
    const dots = this.#dots.map(({ word, x, y, isChosen, isSignificant }, at) => {
      const box = this.#boxes[at];
      const label = box ? [drawn("text", { x: box.left + 2, y: (box.top + box.bottom) / 2 }, labelOf(word))] : [];
      return drawn("g", { class: isChosen ? "chosen" : isSignificant ? "significant" : "" }, drawn("circle", { cx: x, cy: y }), ...label);
    });
    this.#svg.replaceChildren(...axes, ...dots.reverse()); // the surest lie on top
  }
}
