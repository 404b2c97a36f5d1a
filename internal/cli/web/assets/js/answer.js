// The answer to an order: verdict, quota, nodes and footprint.

import { h } from "./dom.js";
import { aside, badge, card, count, message, table } from "./parts.js";

const COLOURS = 5;
const MAX_NODE_ROWS = 20;

/** @type {Record<Result["verdict"], Tone>} */
const verdictTones = { allow: "good", warn: "warn", deny: "bad" };

/** @type {Record<NodeFit["fit"], [Tone, string]>} */
const fits = { now: ["good", "Fits"], later: ["warn", "Not now"], never: ["bad", "Never"] };

/** @param {Result} result */
export function verdictTitle({ verdict, findings, audited }) {
  if (verdict === "deny") return "This order would be refused";
  if (findings?.some(({ reason }) => reason === "Unchecked")) return "Admitted, but not fully checked";
  if (verdict === "warn") return "Admitted with a warning";
  return audited?.length ? "Admitted, since policy only audits this" : "It fits";
}

/** @param {Answer} answer @param {(suggestion: Suggestion) => void} take */
export function answerCards({ result, bars }, take) {
  const findings = [...(result.findings ?? []), ...(result.audited ?? [])];
  const offers = findings.map(({ suggestion }) => JSON.stringify(suggestion));
  /** @param {Finding} finding */
  const effect = (finding) => (result.audited?.includes(finding) ? "Audited" : { deny: "Refuses", warn: "Warns" }[finding.severity]);
  return [
    h("section", { class: `card verdict stack ${verdictTones[result.verdict]}` },
      h("h2", {}, verdictTitle(result)),
      findings.map((finding, i) => findingBlock(finding, effect(finding), offers.indexOf(offers[i]) === i ? take : undefined))),
    quotaCard(bars),
    nodesCard(result),
    footprintCard(result),
  ];
}

/**
 * @param {Finding} finding
 * @param {string} effect
 * @param {(suggestion: Suggestion) => void} [take] Absent when an earlier finding offers the same value.
 */
function findingBlock({ reason, code, message: text, suggestion }, effect, take) {
  return h("div", { class: "finding stack tight" },
    message(text),
    h("div", { class: "row" },
      suggestion && take && h("button", { type: "button", class: "primary", onclick: () => take(suggestion) }, `Set ${suggestion.field} to ${suggestion.value}`),
      aside(`${effect} · ${reason} · ${code}`)));
}

/** @param {Bar[]} bars */
function quotaCard(bars) {
  if (bars.length === 0) return card("Quota", aside("The report names no quota for this order."));
  // A component keeps its colour from bar to bar.
  const labels = [...new Set(bars.flatMap(({ parts }) => parts.filter(({ role }) => role === "order").map(({ label }) => label)))];
  /** @param {Part} part */
  const colour = ({ role, label }) => (role === "order" ? `part order-${labels.indexOf(label) % COLOURS}` : `part ${role}`);
  return card("Quota", h("div", { class: "stack" }, bars.map((bar) =>
    h("div", { class: "quota" },
      h("div", { class: "row small" },
        h("strong", {}, bar.key), h("span", { class: "muted" }, bar.quota),
        h("span", { class: bar.over ? "push figure toned bad" : "push figure" }, `${bar.left} ${bar.over ? "over the limit of" : "left of"} ${bar.hard}`)),
      h("div", { class: bar.over ? "bar over" : "bar", "aria-hidden": "true" },
        h("span", { class: "limit", style: `left: ${bar.limit * 100}%` }),
        bar.parts.map((part) => h("span", { class: colour(part), style: `width: ${part.share * 100}%`, title: `${part.label} ${part.amount}` }))),
      h("ul", { class: "row legend" }, bar.parts.map((part) => h("li", {}, h("span", { class: colour(part) }), `${part.label} ${part.amount}`)))))));
}

/** @param {Result} result */
function nodesCard({ nodes, components }) {
  if (!components?.some(({ kind }) => kind === "Pod")) return null;
  if (!nodes?.length) return card("Nodes", aside("No nodes to show. They are listed only for those who may list nodes; the verdict counts them either way."));
  return card("Nodes", [...Map.groupBy(nodes, ({ component }) => component)].map(([component, rows]) => nodeTable(component, rows)));
}

/** @param {string} component @param {NodeFit[]} nodes */
function nodeTable(component, nodes) {
  const order = Object.keys(fits);
  const rows = nodes.toSorted((a, b) => order.indexOf(a.fit) - order.indexOf(b.fit)).slice(0, MAX_NODE_ROWS);
  /** @param {NodeFit} node @param {string} resource */
  const room = ({ free, allocatable }, resource) =>
    allocatable?.[resource] && h("span", { class: "figure" }, free?.[resource] ?? "0", h("span", { class: "muted" }, ` of ${allocatable[resource]}`));
  return [
    h("p", { class: "small" }, "For one pod of ", h("strong", {}, component)),
    table(["Node", "Fit", "Free CPU", "Free memory", "Why not"], rows.map((node) =>
      [h("span", { class: "figure" }, node.node), badge(...fits[node.fit]), room(node, "cpu"), room(node, "memory"), node.why && aside(node.why)])),
    nodes.length > rows.length && aside(`${count(nodes.length - rows.length, "node")} more, none a better fit.`),
  ];
}

/** @param {Result} result */
function footprintCard({ components = [], notCounted, notes }) {
  /** @param {Component} component @param {string} resource */
  const range = ({ each = {} }, resource) => [each[`requests.${resource}`], each[`limits.${resource}`]].map((amount) => amount ?? "–").join(" / ");
  return card("What it makes",
    components.length === 0 ? aside("No pods, claims or Services were counted.") :
      table(["Component", "Count", "CPU request / limit", "Memory request / limit", "Storage"], components.map((component) => [
        [component.name, aside([component.kind, component.transient && "while it installs", component.estimated && "estimated"].filter(Boolean).join(" · "))],
        String(component.count),
        component.kind === "Pod" && range(component, "cpu"),
        component.kind === "Pod" && range(component, "memory"),
        component.each?.["requests.storage"],
      ])),
    notCounted && aside(`Not counted, for want of a footprint rule: ${notCounted.join(", ")}`),
    notes?.map(aside));
}
