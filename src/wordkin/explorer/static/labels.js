// Where the labels of a map go, so that none covers another.

export const FONT_SIZE = 13;
const HEIGHT = FONT_SIZE + 2;
const GAP = 7;
// Plotly's name for each place, and the top left corner of a label of that width.
const PLACES = [
  ["top center", (x, y, width) => [x - width / 2, y - GAP + 2 - HEIGHT]],
  ["middle right", (x, y) => [x + GAP, y - HEIGHT / 2]],
  ["middle left", (x, y, width) => [x - GAP - width, y - HEIGHT / 2]],
  ["bottom center", (x, y, width) => [x - width / 2, y + GAP - 2]],
];

export const square = (x, y, radius) =>
  ({ left: x - radius, top: y - radius, right: x + radius, bottom: y + radius });
export const overlap = (a, b) =>
  a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

// For each label {x, y, width}, in pixels: its box, or null without room. Earlier ones win.
export function placeLabels(labels, frameWidth, frameHeight) {
  const dots = labels.map(({ x, y }) => square(x, y, 2));
  const taken = [];
  const isInside = (box) =>
    box.left >= 0 && box.top >= 0 && box.right <= frameWidth && box.bottom <= frameHeight;
  const isClearOf = (others) => (box) => !others.some((other) => overlap(box, other));
  return labels.map(({ x, y, width }) => {
    const boxes = PLACES.map(([place, corner]) => {
      const [left, top] = corner(x, y, width);
      return { place, left: left - 2, top, right: left + width + 2, bottom: top + HEIGHT };
    });
    const free = boxes.filter(isInside).filter(isClearOf(taken));
    const box = free.find(isClearOf(dots)) ?? free[0] ?? null;
    if (box) taken.push(box);
    return box;
  });
}
