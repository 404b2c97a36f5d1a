// Talks to the plugin.

const POLL_MILLISECONDS = 2000;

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
 * @param {AbortSignal} signal
 * @param {boolean} once A snapshot never changes.
 * @param {(latest: T | undefined, problem: Problem | undefined) => void} draw
 *   Gets the last good answer even after a failure, unless the object is gone or forbidden.
 */
export async function follow(path, signal, once, draw) {
  /** @type {T | undefined} */
  let latest;
  while (!signal.aborted) {
    const started = performance.now();
    /** @type {T | Problem} */
    const answer = await ask(path, signal);
    if (signal.aborted) return;
    if (answer instanceof Problem) {
      if (answer.status === 403 || answer.status === 404) latest = undefined;
      draw(latest, answer);
    } else {
      latest = answer;
      draw(latest, undefined);
      if (once) return;
    }
    const pause = Math.max(POLL_MILLISECONDS, 3 * (performance.now() - started));
    await new Promise((resume) => setTimeout(resume, pause));
    if (document.hidden) await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
  }
}
