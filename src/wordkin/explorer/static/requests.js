// Asking the server. A failure is an answer too: it has the field `error`.

export async function ask(route, parameters = {}, signal = undefined) {
  try {
    const response = await fetch(`/api/${route}?${new URLSearchParams(parameters)}`, { signal });
    if (response.status === 431) return { error: "That is too long for a word." };
    return await response.json();
  } catch {
    return { error: "The server does not answer. Start wordkin explore again, and retry." };
  }
}

// One question at a time: a new one cancels the last, whose answer is then null.
export class Latest {
  #controller = new AbortController();

  cancel() {
    this.#controller.abort();
    this.#controller = new AbortController();
  }

  async ask(route, parameters) {
    this.cancel();
    const { signal } = this.#controller;
    const answer = await ask(route, parameters, signal);
    return signal.aborted ? null : answer;
  }
}
