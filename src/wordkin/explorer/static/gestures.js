// Using the map by mouse, touch and keyboard. A plain scroll or swipe stays the page's.

import { REACH, reachOf } from "./labels.js";

const SLIP = 6; // a pointer may move so far, and still click
const DOUBLE_CLICK = 400; // milliseconds. A click waits so long, since it may be the first of two
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
export const GROWTH = 1.5;

const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

function middleOf(pixels) {
  const mean = (axis) => pixels.reduce((sum, pixel) => sum + pixel[axis], 0) / pixels.length;
  return { x: mean("x"), y: mean("y") };
}

// `open` takes a word, and `zoomTo` a zoom, or null for the whole map.
export function steer(frame, map, open, zoomTo) {
  const held = new Map(); // each pointer that is down, and where it is
  let pressed = null; // where, while it may yet be a click
  let waiting = null; // the first click: its pixel and its timer
  let isSecond = false;

  function pixelOf({ clientX, clientY }) {
    const { left, top } = frame.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }

  const isBusy = () => !map.view || frame.parentElement.ariaBusy === "true";
  const on = (name, react) =>
    frame.addEventListener(name, (event) => map.view && react(event), { passive: false });

  function press(pixel) {
    isSecond = waiting !== null && distance(pixel, waiting.pixel) < REACH.finger;
    clearTimeout(waiting?.timer);
    waiting = null;
    pressed = held.size === 1 ? pixel : null;
  }

  function click(event) {
    if (isBusy()) return;
    if (isSecond) return zoomTo(null);
    const at = map.dotAt(pixelOf(event), reachOf(event));
    const word = at < 0 ? null : map.wordOf(at);
    map.pointAt(at);
    const timer = setTimeout(() => {
      waiting = null;
      if (word !== null) open(word);
    }, DOUBLE_CLICK);
    waiting = { pixel: pixelOf(event), timer };
  }

  function drag(event) {
    const before = [...held.values()];
    if (pressed && distance(pressed, pixelOf(event)) < SLIP) return;
    pressed = null;
    const after = [...held.set(event.pointerId, pixelOf(event)).values()];
    const [from, to] = [before, after].map(middleOf);
    const growth = after.length > 1 ? distance(...after) / (distance(...before) || 1) : 1;
    if (!isBusy()) zoomTo(map.view.moved(to.x - from.x, to.y - from.y, growth, from));
  }

  on("pointerdown", (event) => {
    if (event.button !== 0) return;
    frame.setPointerCapture(event.pointerId);
    held.set(event.pointerId, pixelOf(event));
    press(pixelOf(event));
  });
  on("pointermove", (event) => {
    if (held.has(event.pointerId)) drag(event);
    else if (event.pointerType !== "touch") map.pointAt(map.dotAt(pixelOf(event), REACH.mouse));
  });
  frame.addEventListener("pointerup", (event) => held.delete(event.pointerId) && pressed && click(event));
  frame.addEventListener("pointercancel", (event) => held.delete(event.pointerId));
  for (const name of ["pointerleave", "blur"]) on(name, () => map.pointAt(-1));
  // Two fingers belong to the map, wherever they go.
  on("touchmove", (event) => event.touches.length > 1 && event.cancelable && event.preventDefault());

  on("wheel", (event) => {
    const pageScrolls = document.documentElement.scrollHeight > innerHeight;
    if (pageScrolls && !event.ctrlKey && !event.metaKey) return; // a touchpad's pinch sets ctrlKey
    event.preventDefault();
    const turn = Math.min(Math.abs(event.deltaY) / (event.deltaMode ? 3 : 40), 1);
    if (!isBusy()) zoomTo(map.view.moved(0, 0, 1.25 ** (-Math.sign(event.deltaY) * turn), pixelOf(event)));
  });

  on("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || isBusy()) return;
    const arrow = ARROWS[event.key];
    if (arrow && event.shiftKey) zoomTo(map.view.moved(-60 * arrow[0], -60 * arrow[1]));
    else if (arrow) {
      map.pointAt(map.dotToward(...arrow));
      if (map.pointed >= 0) zoomTo(map.zoomShowing(map.pointed));
    } else if (event.key === "Enter" && map.pointed >= 0) open(map.wordOf(map.pointed));
    else if ("+=".includes(event.key)) zoomTo(map.grown(GROWTH));
    else if (event.key === "-") zoomTo(map.grown(1 / GROWTH));
    else if (event.key === "0") zoomTo(null);
    else return;
    event.preventDefault();
  });
}
