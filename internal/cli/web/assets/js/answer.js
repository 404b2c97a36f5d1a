// The answer to an order: verdict, quota, nodes and footprint.

import { barList } from "./bars.js";
import { h } from "./dom.js";
import { aside, badge, card, count, message, table } from "./parts.js";

const MAX_NODE_ROWS = 20;

/** @type {Record<NodeFit["fit"], [Tone, string]>} */
const fits = { now: ["good", "Fits"], later: ["warn", "Not now"], never: ["bad", "Never"] };

/** "It fits" is said only of what was counted in full and will run. @param {Answer} answer @returns {[Tone, string]} */
export function verdictOf({ result: { verdict, findings, audited, notCounted }, trouble }) {
  if (verdict === "deny") return ["bad", "This order would be refused"];
  if (trouble?.remains) return ["warn", "Admitted, but it still cannot run"];
  if (findings?.some(({ reason }) => reason === "Unchecked")) return ["warn", "Admitted, but not fully checked"];
  if (verdict === "warn") return ["warn", "Admitted with a warning"];
  if (trouble) return ["warn", "Admitted, but that may not be what it lacks"];
  if (audited?.length) return ["warn", "Admitted, since policy only audits this"];
  return notCounted?.length ? ["warn", "Admitted, but not all of it is counted"] : ["good", "It fits"];
}

/** @param {Answer} answer @param {(suggestion: Suggestion) => void} take @param {(spec: string) => void} replace */
export function answerCards(answer, take, replace) {
  const { result, bars, fixedSpec, trouble, more } = answer;
  const [tone, title] = verdictOf(answer);
  const findings = [...(result.findings ?? []), ...(result.audited ?? [])];
  const offers = findings.map(({ suggestion }) => JSON.stringify(suggestion));
  /** @param {Finding} finding */
  const effect = (finding) => (result.audited?.includes(finding) ? "Audited" : { deny: "Refuses", warn: "Warns" }[finding.severity]);
  return [
    h("section", { class: `card verdict stack ${tone}` },
      h("h2", {}, title),
      more && more.fits > 0 && moreLine(more),
      trouble && !findings.some(({ reason }) => reason === trouble.reason) && troubleBlock(trouble),
      // Beside the fix, a value that clears only one finding would lead to another refusal.
      findings.map((finding, i) => findingBlock(finding, effect(finding), !result.fix && offers.indexOf(offers[i]) === i ? take : undefined)),
      result.fix && fixedSpec && fixBlock(result.fix, () => replace(fixedSpec))),
    card("Quota", bars.length > 0 ? barList(bars) : aside("The report names no quota for this order.")),
    nodesCard(result),
    footprintCard(result),
  ];
}

/** @param {More} more */
function moreLine({ fits, atLeast, limitedBy }) {
  return h("p", { class: "small" }, atLeast ? `There is room for at least ${fits} like it.` : `There is room for ${fits} like it, limited by ${limitedBy}.`);
}

/** @param {Trouble} trouble */
function troubleBlock({ reason, message: text, remains }) {
  return h("div", { class: "finding stack tight" },
    message(text),
    aside(`Its cause now · ${reason} · ${remains ? "this order leaves that as it is" : "only running it shows whether this change cures that"}`));
}

/** @param {Fix} fix @param {() => void} apply */
function fixBlock({ changes }, apply) {
  return h("div", { class: "fix row" },
    h("div", {},
      h("strong", { class: "small" }, "This change was tried, and is admitted"),
      h("ul", { class: "small" }, changes.map(({ field, from, to }) => h("li", {}, h("code", {}, field), ` ${from || "empty"} → `, h("strong", {}, to))))),
    h("button", { id: "fix", type: "button", class: "primary push", onclick: apply }, "Apply the fix"));
}

/**
 * @param {Finding} finding
 * @param {string} effect
 * @param {(suggestion: Suggestion) => void} [take] Absent when the value is not to be offered here.
 */
function findingBlock({ reason, code, message: text, suggestion }, effect, take) {
  return h("div", { class: "finding stack tight" },
    message(text),
    h("div", { class: "row" },
      suggestion && take && h("button", { type: "button", class: "primary", onclick: () => take(suggestion) }, `Set ${suggestion.field} to ${suggestion.value}`),
      aside(`${effect} · ${reason} · ${code}`)));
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
