// One application: the cause and its actions first, then what they rest on.

import { follow } from "./api.js";
import { h, show } from "./dom.js";
import { eventsCard, logCard, releaseCard, timelineCard, treeCard } from "./evidence.js";
import { aside, command, failure, loading, message, notice, staleness, stateBadge, troubledFor } from "./parts.js";
import { address, list } from "./routes.js";

/** @param {Visit} visit */
export function applicationPage({ root, context, query, signal }) {
  document.title = `${query.get("name")} · Headroom`;
  const back = () => h("p", { class: "small" }, h("a", { href: list.address }, "← Applications"));
  show(root, back(), loading("Looking for the cause…"));
  follow(`application?${query}`, { signal, once: context.snapshot }, (/** @type {Detail | undefined} */ detail, problem, received) => {
    if (!detail) return show(root, back(), problem && failure(problem));
    const { diagnosis, logs, now } = detail;
    const orderable = context.kinds.some(({ kind }) => kind === diagnosis.kind);
    show(root,
      back(),
      h("div", { class: "stack tight" }, title(diagnosis, now, orderable), staleness(problem, received)),
      h("div", { class: "stack" },
        diagnosis.causes?.length ? diagnosis.causes.map(causeCard) : noCause(diagnosis),
        logs.map(logCard),
        diagnosis.notes?.map((note) => notice("plain", note))),
      h("div", { class: "columns" }, treeCard(diagnosis.tree), timelineCard(diagnosis.timeline ?? [], now)),
      eventsCard(diagnosis.events ?? [], now),
      releaseCard(diagnosis.release, now));
  });
}

/** @param {Diagnosis} diagnosis @param {string} now @param {boolean} orderable */
function title(diagnosis, now, orderable) {
  const { kind, namespace, name } = diagnosis;
  return h("div", { class: "row" },
    h("div", {},
      h("div", { class: "row" }, h("h1", {}, name), stateBadge(diagnosis, Boolean(diagnosis.causes?.length)), troubledFor(diagnosis, now)),
      h("p", { class: "muted" }, `${kind} in ${namespace}`)),
    orderable && h("a", { id: "try", class: "button push", href: address("fit", { namespace, kind, name, stored: "yes" }) }, "Try a change"));
}

/** @param {Diagnosis} diagnosis */
function noCause({ state }) {
  if (state === "Ready") return notice("good", "Nothing is wrong with this application.");
  return notice("plain", "No fault found so far. The application may still be starting.");
}

/** @param {Cause} cause @param {number} rank */
function causeCard(cause, rank) {
  const tone = rank === 0 ? "bad" : "warn";
  return h("section", { class: `card cause stack ${tone}` },
    h("div", { class: "stack tight" },
      h("div", { class: "row" },
        h("h2", { class: "toned" }, cause.reason),
        aside([cause.code, `${cause.confidence} confidence`, ...(rank > 0 ? ["a further cause"] : [])].join(" · "))),
      message(cause.message)),
    h("ol", { class: "actions" }, cause.actions?.map((action) =>
      h("li", {}, h("p", {}, action.label), action.command && command(action.command)))),
    folded("Evidence", cause.evidence),
    folded("What follows from it", cause.effects));
}

/** @param {string} label @param {string[] | null | undefined} items */
function folded(label, items) {
  if (!items?.length) return null;
  return h("details", {}, h("summary", {}, `${label} (${items.length})`), h("ul", { class: "bullets" }, items.map((item) => h("li", {}, item))));
}
