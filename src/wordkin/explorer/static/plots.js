// The map and the loss curve, drawn by Plotly.

import { visible } from "./elements.js";
import { FONT_SIZE, overlap, placeLabels, square } from "./labels.js";

const LONGEST_LABEL = 30;
const DOT = 7;
const REACH = 7; // pixels from the middle of a dot that count as on it
const style = getComputedStyle(document.documentElement);
const colour = (name) => style.getPropertyValue(`--${name}`).trim();
const ruler = document.createElement("canvas").getContext("2d");

// Plotly reads tags and entities in every text.
const escaped = (text) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

function shortened(word) {
  const characters = [...visible(word)];
  return characters.slice(0, LONGEST_LABEL).join("") + (characters.length > LONGEST_LABEL ? "…" : "");
}

const look = () => ({
  font: { family: style.fontFamily, size: FONT_SIZE, color: colour("text") },
  hoverlabel: { bgcolor: colour("text"), bordercolor: colour("text"), font: { color: colour("card") } },
  paper_bgcolor: colour("card"),
  plot_bgcolor: colour("card"),
  showlegend: false,
});

// Plotly's own bar has a button that sends the chart to its makers' cloud.
const CONFIG = { displayModeBar: false, showTips: false, typesetMath: false };

export class WordMap {
  #frame;
  #points = null;
  #zoom = null;
  #dots = [];
  #boxes = [];

  // A zoom is [left, right, bottom, top] in the map's units, or null for the whole map.
  constructor(frame, onWord, onZoom) {
    this.#frame = frame;
    Plotly.newPlot(frame, [], this.#layout(), { ...CONFIG, scrollZoom: true, doubleClick: false });
    frame.on("plotly_click", ({ points }) => onWord(this.#points.words[points[0].pointIndex]));
    frame.addEventListener("click", (event) => {
      const at = this.#labelUnder(event);
      if (at >= 0 && !this.#isOnDot(event)) onWord(this.#points.words[at]);
    });
    frame.addEventListener("mousemove", (event) => {
      frame.classList.toggle("pointing", this.#isOnDot(event) || this.#labelUnder(event) >= 0);
    });
    frame.on("plotly_relayout", () => {
      this.zoomTo([...frame.layout.xaxis.range, ...frame.layout.yaxis.range]);
      onZoom(this.#zoom);
    });
    new ResizeObserver(() => this.draw()).observe(frame);
  }

  #pointer({ clientX, clientY }) {
    const { left, top } = this.#frame.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  // Plotly reports clicks on dots, but not on labels.
  #labelUnder(event) {
    const tip = square(...this.#pointer(event), 0);
    return this.#boxes.findIndex((box) => box && overlap(box, tip));
  }

  #isOnDot(event) {
    const [x, y] = this.#pointer(event);
    return this.#dots.some((dot) => Math.hypot(dot.x - x, dot.y - y) <= REACH);
  }

  show(points, zoom) {
    this.#points = points;
    this.#dots = this.#boxes = [];
    this.zoomTo(zoom);
  }

  zoomTo(zoom) {
    this.#zoom = zoom;
    this.draw();
  }

  // The zoomed part, widened to the frame's shape so that both axes have one scale.
  #view() {
    const { clientWidth: width, clientHeight: height } = this.#frame;
    const { x, y } = this.#points ?? { x: [0], y: [0] };
    const whole = [Math.min(...x), Math.max(...x), Math.min(...y), Math.max(...y)];
    const [left, right, bottom, top] = this.#zoom ?? whole;
    const margins = this.#zoom ? 1 : 1.14;
    const perPixel = margins * Math.max((right - left) / width, (top - bottom) / height) || 1;
    const around = (middle, pixels) => [-0.5, 0.5].map((side) => middle + side * pixels * perPixel);
    const xRange = around((left + right) / 2, width);
    return { width, height, perPixel, xRange, yRange: around((bottom + top) / 2, height) };
  }

  #layout() {
    const { width, height, xRange, yRange } = this.#view();
    return {
      ...look(), width, height, dragmode: "pan", hovermode: "closest", hoverdistance: REACH - DOT / 2,
      margin: { l: 0, r: 0, t: 0, b: 0 },
      xaxis: { visible: false, range: xRange },
      yaxis: { visible: false, range: yRange },
    };
  }

  #trace() {
    const { words, x, y, scores, chosen } = this.#points;
    const { width, height, perPixel, xRange, yRange } = this.#view();
    const labels = words.map(shortened);
    ruler.font = `${FONT_SIZE}px ${style.fontFamily}`;
    this.#dots = labels.map((label, at) => ({
      x: (x[at] - xRange[0]) / perPixel,
      y: (yRange[1] - y[at]) / perPixel,
      width: ruler.measureText(label).width,
    }));
    this.#boxes = placeLabels(this.#dots, width, height);
    const ifChosen = (yes, no) => words.map((word) => (word === chosen ? yes : no));
    return {
      type: "scatter", mode: "markers+text", x, y,
      // Plotly drops the element of an empty text, and does not bring it back at the next zoom.
      text: labels.map((label, at) => (this.#boxes[at] ? escaped(label) : " ")),
      textposition: this.#boxes.map((box) => box?.place ?? "top center"),
      textfont: { color: ifChosen(colour("chosen"), colour("text")) },
      hoverinfo: "text",
      hovertext: labels.map((label, at) => escaped(label) + (scores ? ` ${scores[at].toFixed(3)}` : "")),
      marker: {
        color: ifChosen(colour("chosen"), colour("accent")),
        size: ifChosen(DOT + 4, DOT),
        opacity: words.map((word, at) => (word === chosen ? 1 : this.#boxes[at] ? 0.75 : 0.22)),
        line: { width: 0 },
      },
    };
  }

  draw() {
    Plotly.react(this.#frame, this.#points ? [this.#trace()] : [], this.#layout());
  }
}

export function drawLoss(frame, losses) {
  const axis = { gridcolor: colour("line"), zeroline: false, fixedrange: true, automargin: true };
  const trace = {
    type: "scatter", mode: losses.length > 50 ? "lines" : "lines+markers",
    x: losses.map((_, at) => at + 1), y: losses,
    line: { color: colour("accent") }, hovertemplate: "epoch %{x}: %{y:.4f}<extra></extra>",
  };
  const layout = {
    ...look(), width: frame.clientWidth, height: frame.clientHeight,
    margin: { l: 0, r: 4, t: 4, b: 0 },
    xaxis: { ...axis, showgrid: false, dtick: Math.ceil(losses.length / 10) },
    yaxis: { ...axis, nticks: 5, ticks: "outside", tickcolor: colour("card") },
  };
  Plotly.react(frame, [trace], layout, CONFIG);
}
