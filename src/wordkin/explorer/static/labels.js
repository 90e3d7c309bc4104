// Where the labels of dots go, so that none covers another, and which dot a pixel belongs to.

import { nameOf } from "./elements.js";

export const REACH = { mouse: 7, finger: 16 }; // pixels from the middle of a dot that count as on it
const DOT_RADIUS = 4.5;
const LONGEST_LABEL = 30;
const FONT_SIZE = 13;
const HEIGHT = FONT_SIZE + 2;
const GAP = 7;
// The top left corner of a label of that width: above, beside, below, and then at a slant.
const PLACES = [
  (x, y, width) => [x - width / 2, y - GAP + 2 - HEIGHT],
  (x, y) => [x + GAP, y - HEIGHT / 2],
  (x, y, width) => [x - GAP - width, y - HEIGHT / 2],
  (x, y, width) => [x - width / 2, y + GAP - 2],
  (x, y) => [x + 3, y - 2 - HEIGHT],
  (x, y) => [x + 3, y + 2],
  (x, y, width) => [x - 3 - width, y - 2 - HEIGHT],
  (x, y, width) => [x - 3 - width, y + 2],
];

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `${FONT_SIZE}px ${getComputedStyle(document.documentElement).fontFamily}`;

export function labelOf(word) {
  const characters = [...nameOf(word)];
  return characters.slice(0, LONGEST_LABEL).join("") + (characters.length > LONGEST_LABEL ? "…" : "");
}

export const widthOf = (label) => ruler.measureText(label).width;
export const reachOf = (event) => (event.pointerType === "touch" ? REACH.finger : REACH.mouse);
export const square = (x, y, radius) =>
  ({ left: x - radius, top: y - radius, right: x + radius, bottom: y + radius });
export const overlap = (a, b) =>
  a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

// For each label {x, y, width}, in pixels: its box, or null without room. The one at `first`
// chooses first, and then the earlier ones.
export function placeLabels(labels, frameWidth, frameHeight, first) {
  const isInside = (box) =>
    box.left >= 0 && box.top >= 0 && box.right <= frameWidth && box.bottom <= frameHeight;
  const isClearOf = (others) => (box) => !others.some((other) => overlap(box, other));
  const dots = labels.map(({ x, y }) => square(x, y, 2)).filter(isInside);
  const placed = labels.map(() => null);
  const taken = [];
  for (const at of new Set([Math.max(first, 0), ...labels.keys()])) {
    const { x, y, width } = labels[at];
    if (!isInside(square(x, y, 0))) continue;
    const boxes = PLACES.map((corner) => {
      const [left, top] = corner(x, y, width);
      return { left: left - 2, top, right: left + width + 2, bottom: top + HEIGHT };
    });
    const free = boxes.filter(isInside).filter(isClearOf(taken));
    placed[at] = free.find(isClearOf(dots)) ?? free[0] ?? null;
    if (placed[at]) taken.push(placed[at]);
  }
  return placed;
}

// A solid dot, which is one with a label, wins over a label that covers it, and that over a pale dot.
// -1 for nothing within reach.
export function dotAt(dots, boxes, { x, y }, reach) {
  const distances = dots.map((dot) => Math.hypot(dot.x - x, dot.y - y));
  const nearest = (among, within) => {
    const least = Math.min(...among);
    return least <= within ? among.indexOf(least) : -1;
  };
  const choices = [
    nearest(distances.map((distance, at) => (boxes[at] ? distance : Infinity)), DOT_RADIUS),
    boxes.findIndex((box) => box && overlap(box, square(x, y, 0))),
    nearest(distances, reach),
  ];
  return choices.find((at) => at >= 0) ?? -1;
}
