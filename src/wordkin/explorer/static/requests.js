// Asking the server. A failure is an answer too: it has the field `error`.

import { authorization, keepToken } from "./token.js";

const PATIENCE = 3000; // milliseconds

export const titles = new Map(); // of the keys that have been in an answer
export const server = new EventTarget(); // tells when it goes "offline", is "online" again, or has "refused" the token
let firstRun = null;
let isOffline = false;

function setOffline(isNow) {
  if (isNow === isOffline) return;
  isOffline = isNow;
  server.dispatchEvent(new Event(isNow ? "offline" : "online"));
  if (isNow) keepTrying();
}

async function keepTrying() {
  while (isOffline) await new Promise((resume) => setTimeout(resume, PATIENCE)).then(isAlive);
}

// After a restart the server may hold another model. The address brings the view back.
function checkRun(response) {
  const run = response.headers.get("X-Wordkin-Run");
  firstRun ??= run;
  if (!run || run === firstRun) return response;
  location.reload();
  return new Promise(() => {});
}

export async function isAlive() {
  const reply = fetch("/", { method: "HEAD", cache: "no-store", signal: AbortSignal.timeout(PATIENCE) }).then(checkRun);
  setOffline(await reply.then(() => false, () => true));
  return !isOffline;
}

// A map may take long. So an answer has no time limit, as long as the server gives others.
export async function ask(route, { body, ...parameters } = {}, request = new AbortController()) {
  const silence = new AbortController();
  const watch = setInterval(async () => (await isAlive()) || silence.abort(), PATIENCE);
  const headers = { ...authorization(), ...(body && { "Content-Type": "application/json" }) };
  const posted = { method: "POST", body: JSON.stringify(body) };
  const options = { ...(body && posted), headers, signal: AbortSignal.any([request.signal, silence.signal]) };
  const given = Object.entries(parameters).filter(([name, value]) => name !== "of" || value);
  try {
    const response = await fetch(`/api/${route}?${new URLSearchParams(given)}`, options).then(checkRun);
    setOffline(false);
    if (response.status === 401) server.dispatchEvent(new Event("refused"));
    else if (response.ok) keepToken();
    if ([413, 431].includes(response.status)) return { error: "That is too long." };
    const answer = await response.json();
    for (const [key, title] of Object.entries(answer.titles ?? {})) titles.set(key, title);
    return answer;
  } catch {
    if (!request.signal.aborted) setOffline(true);
    return { error: "The server does not answer.", isOffline: true };
  } finally {
    clearInterval(watch);
  }
}

// One question at a time: a new one cancels the last, whose answer is then null.
export class Latest {
  #request = new AbortController();

  cancel() {
    this.#request.abort();
    this.#request = new AbortController();
  }

  async ask(route, parameters) {
    this.cancel();
    const request = this.#request;
    const answer = await ask(route, parameters, request);
    return request.signal.aborted ? null : answer;
  }
}
