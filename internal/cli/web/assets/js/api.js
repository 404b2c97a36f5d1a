// Talks to the plugin.

const POLL_MILLISECONDS = 2000;
const PATIENCE_MILLISECONDS = 3000;
/** A request that takes this many times as long as it is waited for is made again. */
const RETRY_FACTOR = 3;
/** The status of a request that is still waiting. */
export const WAITING = 504;

/** A request that got no usable answer. Status 0 means that the plugin is gone. */
export class Problem extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * @template T
 * @param {string} path
 * @param {AbortSignal} [signal]
 * @param {object} [body] Sent by POST.
 * @returns {Promise<T | Problem>}
 */
export async function ask(path, signal, body) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  try {
    const response = await fetch(`api/${path}`, { signal, ...post });
    return response.ok ? await response.json() : new Problem(response.status, (await response.text()).trim());
  } catch {
    return new Problem(0, "Run kubectl headroom ui again, and open the address that it prints.");
  }
}

/**
 * Asks again and again while the tab is in view. A slow cluster is asked less often.
 * @template T
 * @param {string} path
 * @param {Following} how
 * @param {(latest: T | undefined, problem: Problem | undefined, received: Date) => void} draw
 *   Gets the last good answer even after a failure, unless the object is gone or forbidden. While the
 *   cluster keeps it waiting, it is called every second.
 */
export async function follow(path, { signal, once, body, every = POLL_MILLISECONDS }, draw) {
  /** @type {T | undefined} */
  let latest;
  let received = new Date();
  let usual = 0;
  while (!signal.aborted) {
    const started = performance.now();
    const patience = Math.max(PATIENCE_MILLISECONDS, 2 * usual);
    // A first answer has nothing to be compared with, so it may take as long as the plugin lets it.
    const request = latest ? AbortSignal.any([signal, AbortSignal.timeout(Math.ceil(RETRY_FACTOR * patience))]) : signal;
    const waiting = new Problem(WAITING, "The cluster is not answering. The page keeps asking.");
    const ticker = setInterval(() => performance.now() - started > patience && !signal.aborted && draw(latest, waiting, received), 1000);
    /** @type {T | Problem} */
    const answer = await ask(path, request, body);
    clearInterval(ticker);
    if (signal.aborted) return;
    if (answer instanceof Problem) {
      if (answer.status === 403 || answer.status === 404) latest = undefined;
      draw(latest, request.aborted ? waiting : answer, received);
      if (answer.status === 400) return;
      // The cluster may only have become slower.
      if (request.aborted) usual += POLL_MILLISECONDS / 2;
    } else {
      [latest, received, usual] = [answer, new Date(), performance.now() - started];
      draw(latest, undefined, received);
      if (once) return;
    }
    await new Promise((resume) => setTimeout(resume, answer instanceof Problem ? POLL_MILLISECONDS : Math.max(every, 3 * usual)));
    if (document.hidden) await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
  }
}
