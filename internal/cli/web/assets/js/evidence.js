// The cards under an application's cause.

import { h } from "./dom.js";
import { ago, aside, badge, card, table, toneOf } from "./parts.js";

/** @param {TreeNode} tree */
export function treeCard(tree) {
  return card("Objects", h("ul", { class: "tree" }, branch(tree)));
}

/** @param {TreeNode} node @returns {HTMLElement} */
function branch({ kind, name, state, summary, cause, children }) {
  return h("li", {},
    h("p", {},
      h("span", { class: `mark ${toneOf(state)}`, role: "img", "aria-label": state ?? "No state", title: state }),
      h("span", { class: "muted" }, kind), " ", h("span", {}, name), " ",
      summary && h("span", { class: "muted" }, summary), " ",
      cause && badge("bad", cause)),
    children && h("ul", {}, children.map(branch)));
}

/** @param {Moment[]} moments @param {string} now */
export function timelineCard(moments, now) {
  if (moments.length === 0) return card("Timeline", aside("Nothing is recorded."));
  return card("Timeline", h("ol", { class: "timeline" }, moments.map(({ time, object, message }) =>
    h("li", {}, h("span", {}, ago(time, now)), h("div", {}, h("p", {}, message), aside(object))))));
}

/** @param {ObjectEvent[]} events @param {string} now */
export function eventsCard(events, now) {
  if (events.length === 0) return card("Events", aside("None. Kubernetes usually keeps an event for an hour."));
  return card("Events", h("div", { class: "events" }, table(["When", "Reason", "Object", "Message"], events.toReversed().map((event) => [
    ago(event.time, now),
    h("span", { class: event.type === "Warning" ? "figure toned warn" : "figure" }, event.reason, (event.count ?? 1) > 1 && ` ×${event.count}`),
    event.object,
    event.message,
  ]))));
}

/** @param {Release | undefined} release @param {string} now */
export function releaseCard(release, now) {
  if (!release) return card("Helm release", aside("The release could not be read."));
  const { name, ready, progress, history, helmLogs } = release;
  return card(`Helm release ${name}`,
    progress && h("p", {}, progress),
    ready && aside(`Flux says: ${ready.reason}. ${ready.message}`),
    history?.length
      ? table(["Revision", "Chart", "Status", "Deployed"], history.map((entry) => [String(entry.version), entry.chart, entry.status, ago(entry.deployed, now)]))
      : aside("No revision is recorded yet."),
    helmLogs && [aside("Helm's last logs"), tail(helmLogs)]);
}

/** @param {Log} log */
export function logCard({ pod, container, previous, text, problem }) {
  return card(`Log of container ${container}`,
    aside(`Pod ${pod}${previous ? ", from the run that failed" : ""}`),
    text ? tail(text) : h("p", { class: "small" }, problem ?? "The container wrote nothing."));
}

/** @param {string} text */
function tail(text) {
  return h("pre", { class: "log", tabindex: "0" }, h("code", {}, text));
}
