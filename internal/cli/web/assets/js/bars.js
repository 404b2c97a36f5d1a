// Bars for the keys of quotas and the resources of nodes.

import { h } from "./dom.js";

const COLOURS = 5;

/** @param {Bar[]} bars */
export function barList(bars) {
  // A component keeps its colour from bar to bar.
  const labels = [...new Set(bars.flatMap(({ parts }) => parts.filter(({ role }) => role === "order").map(({ label }) => label)))];
  /** @param {Part} part */
  const colour = ({ role, label }) => (role === "order" ? `part order-${labels.indexOf(label) % COLOURS}` : `part ${role}`);
  return h("div", { class: "stack" }, bars.map((bar) =>
    h("div", { class: "quota" },
      h("div", { class: "row small" },
        h("strong", {}, bar.key), h("span", { class: "muted" }, bar.quota),
        h("span", { class: bar.over ? "push figure toned bad" : "push figure" }, `${bar.left} ${bar.over ? "over the limit of" : "left of"} ${bar.hard}`)),
      h("div", { class: bar.over ? "bar over" : "bar", "aria-hidden": "true" },
        h("span", { class: "limit", style: `left: ${bar.limit * 100}%` }),
        bar.parts.map((part) => h("span", { class: colour(part), style: `width: ${part.share * 100}%`, title: `${part.label} ${part.amount}` }))),
      h("ul", { class: "row legend" }, bar.parts.map((part) => h("li", {}, h("span", { class: colour(part) }), `${part.label} ${part.amount}`))))));
}
