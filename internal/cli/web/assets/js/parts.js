// The small pieces that the pages share.

import { announce, h } from "./dom.js";

/** @typedef {import("./api.js").Problem} Problem */

/** @param {State | undefined} state @returns {Tone} */
export function toneOf(state) {
  if (!state) return "plain";
  return /** @type {const} */ ({ Ready: "good", Degraded: "warn", Unavailable: "bad", Missing: "bad" })[state];
}

/** @param {Tone} tone @param {string} text */
export function badge(tone, text) {
  return h("span", { class: `badge ${tone}` }, h("span", { class: `mark ${tone}` }), text);
}

/** An application that is merely starting raises no alarm. @param {Summary} application @param {boolean} hasCause */
export function stateBadge({ state, stuck }, hasCause) {
  return badge(state === "Ready" || stuck || hasCause ? toneOf(state) : "plain", state);
}

/** @param {string} title @param {...Child} content */
export function card(title, ...content) {
  return h("section", { class: "card stack tight" }, h("h2", {}, title), content);
}

/** @param {string} text */
export function aside(text) {
  return h("p", { class: "muted small" }, text);
}

/** @param {Tone} tone @param {string} text */
export function notice(tone, text) {
  return h("p", { class: `notice small ${tone}` }, text);
}

/** @param {string} title @param {string} text @param {Child} [action] */
export function blank(title, text, action) {
  return h("section", { class: "card blank stack tight" }, h("h2", { class: "lead" }, title), h("p", { class: "muted lines" }, text), action);
}

/** @param {string} text */
export function loading(text) {
  return h("p", { class: "card blank muted loading" }, text);
}

/** @param {Problem} problem */
export function failure(problem) {
  /** @type {Record<number, string>} */
  const titles = { 0: "The plugin has stopped", 400: "This cannot be checked yet", 403: "You may not see this", 404: "Not found" };
  return blank(titles[problem.status] ?? "No answer from the cluster", problem.message);
}

/** Marks what is shown as old. @param {Problem | undefined} problem @param {Date} received */
export function staleness(problem, received) {
  // The age changes every second, which a screen reader would read out each time.
  const old = h("span", { "aria-hidden": "true" }, ` (${age(received.toISOString(), new Date().toISOString())} ago)`);
  return h("div", { class: "staleness", role: "status" },
    problem && h("p", { class: "notice small warn" }, `Not updated since ${received.toLocaleTimeString()}`, old, `. ${problem.message}`));
}

/** A message's first line stands alone; the rest is detail. @param {string} text */
export function message(text) {
  const [first, ...rest] = text.split("\n").map((line) => line.trim());
  return [h("p", { class: "lead" }, first), rest.length > 0 && h("p", { class: "lines" }, rest.join("\n"))];
}

/** @param {string} label @param {() => string} text */
export function copyButton(label, text) {
  /** @this {HTMLButtonElement} The one in the page, which after an update is not the one made here. */
  async function copy() {
    const outcome = await navigator.clipboard.writeText(text()).then(() => "Copied", () => "Not allowed");
    this.textContent = outcome;
    announce(outcome);
    setTimeout(() => (this.textContent = label), 1500);
  }
  return h("button", { type: "button", class: "quiet", onclick: copy }, label);
}

/** @param {string} text */
export function command(text) {
  return h("div", { class: "command" }, h("code", {}, text), copyButton("Copy", () => text));
}

/** @param {string[]} headings @param {Child[][]} rows */
export function table(headings, rows) {
  return h("div", { class: "scroll" }, h("table", {},
    h("thead", {}, h("tr", {}, headings.map((heading) => h("th", { scope: "col" }, heading)))),
    h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map((cell) => h("td", {}, cell)))))));
}

/** @param {string} then @param {string} now */
export function age(then, now) {
  const seconds = Math.max(0, Math.floor((Date.parse(now) - Date.parse(then)) / 1000));
  if (seconds < 120) return `${seconds}s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)}m`;
  if (seconds < 172800) return `${Math.floor(seconds / 3600)}h`;
  return `${Math.floor(seconds / 86400)}d`;
}

/** @param {string | undefined} then @param {string} now */
export function ago(then, now) {
  return then && h("time", { class: "muted", datetime: then, title: new Date(then).toLocaleString() }, `${age(then, now)} ago`);
}

/** @param {Summary} application @param {string} now */
export function troubledFor({ stuck, notReadySince }, now) {
  const words = [stuck ? "stuck" : "", notReadySince && `for ${age(notReadySince, now)}`].join(" ").trim();
  return h("span", { class: stuck ? "figure small toned bad" : "figure small muted" }, words);
}

/** @param {number} n @param {string} noun */
export function count(n, noun) {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}

export const EVERY_NAMESPACE = "*";

/** @param {Context} context @param {URLSearchParams} query */
export function chosenNamespace(context, query) {
  return query.get("namespace") ?? (context.allNamespaces ? EVERY_NAMESPACE : context.namespace);
}

/** @param {Context} context @param {string} chosen @param {() => void} onchange */
export function namespaceChoice(context, chosen, onchange) {
  return h("select", { id: "namespace", "aria-label": "Namespace", onchange },
    h("option", { value: EVERY_NAMESPACE }, "All namespaces"),
    options([...new Set([...context.namespaces, chosen])].filter((name) => name !== EVERY_NAMESPACE), chosen));
}

/** @param {string[]} values @param {string} [chosen] */
export function options(values, chosen) {
  return values.map((value) => h("option", { value, selected: value === chosen }, value));
}
