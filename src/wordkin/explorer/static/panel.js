// A section of the page that shows the server's answer to one question.

import { Latest } from "./requests.js";

export const find = (selector) => document.querySelector(selector);
export const control = (name) => find(`[name=${name}]`);

// A link that had the focus passes it to what takes its place.
export function fill(id, ...children) {
  const content = find(`#${id} .content`);
  const hadFocus = content.contains(document.activeElement);
  content.replaceChildren(...children);
  content.scrollTop = 0;
  const first = content.firstElementChild;
  if (hadFocus && first) Object.assign(first, { tabIndex: -1 }).focus({ preventScroll: true });
}

// It asks again only when its question changes, or after a failure.
export class Panel {
  #requests = new Latest();
  #question = null;

  constructor(id) {
    this.section = find(`#${id}`);
  }

  get isBusy() {
    return this.section.ariaBusy === "true";
  }

  // Whether the answer belongs to another question than the one that is typed now.
  set isStale(isNow) {
    this.section.classList.toggle("stale", isNow);
  }

  clear() {
    this.#requests.cancel();
    this.#question = null;
    this.section.ariaBusy = "false";
    this.isStale = false;
  }

  async load(route, parameters, show) {
    const question = JSON.stringify([route, parameters]);
    if (question === this.#question) return;
    this.#question = question;
    this.section.ariaBusy = "true";
    const answer = await this.#requests.ask(route, parameters);
    if (!answer) return;
    if (answer.error) this.#question = null;
    this.section.ariaBusy = "false";
    show(answer);
  }
}
