// All applications, the stuck ones first.

import { follow } from "./api.js";
import { h, show } from "./dom.js";
import { aside, blank, chosenNamespace, count, EVERY_NAMESPACE, failure, loading, namespaceChoice, notice, staleness, stateBadge, troubledFor } from "./parts.js";
import { address, list } from "./routes.js";

const MAX_ROWS = 500;

/** @param {Summary} application */
const troubled = (application) => application.state !== "Ready" || Boolean(application.reason);

const views = new Map(/** @type {[string, (application: Summary) => boolean][]} */ ([
  ["All", () => true],
  ["Stuck", (application) => application.stuck],
  ["Not ready", troubled],
  ["Ready", (application) => !troubled(application)],
]));

/** @param {Visit} visit */
export function listPage({ root, context, query, signal }) {
  document.title = "Applications · Headroom";
  const namespace = chosenNamespace(context, query);
  let view = query.get("view") ?? "All";
  /** @type {Listing | undefined} */
  let listing;

  const search = h("input", { id: "search", type: "search", placeholder: "Filter by name, kind or cause", "aria-label": "Filter", value: query.get("q") ?? "", oninput: draw });
  const scope = namespaceChoice(context, namespace, rescope);
  const heading = h("h1", {}, "Applications");
  const segments = h("div", { class: "segments", role: "group", "aria-label": "State" });
  const status = h("div", { class: "stack tight" });
  const rows = h("div", { class: "stack tight" }, loading("Looking at the applications…"));
  root.append(heading, h("div", { class: "row filters" }, segments, search, scope), status, rows);

  const here = () => address("", { namespace: scope.value, view: view === "All" ? "" : view, q: search.value });

  function rescope() {
    location.assign(here());
  }

  function draw() {
    if (!listing) return;
    list.address = here();
    history.replaceState(null, "", list.address);
    const found = listing.applications.filter(matcher(search.value));
    show(heading, headline(listing.applications));
    show(segments, [...views].map(([name, keeps]) =>
      h("button", { type: "button", "aria-pressed": String(name === view), onclick: () => { view = name; draw(); } },
        name, h("span", { class: "figure" }, String(found.filter(keeps).length)))));
    show(rows, body(listing, found.filter(views.get(view) ?? (() => true))));
  }

  const path = `applications?${new URLSearchParams({ namespace: namespace === EVERY_NAMESPACE ? "" : namespace })}`;
  follow(path, { signal, once: context.snapshot }, (/** @type {Listing | undefined} */ latest, problem, received) => {
    listing = latest;
    show(status, latest && problem && staleness(problem, received), latest?.note && notice("plain", latest.note));
    if (!latest && problem) {
      show(heading, "Applications");
      show(segments);
      show(rows, failure(problem));
    }
    draw();
  });
}

/** @param {string} text @returns {(application: Summary) => boolean} */
function matcher(text) {
  const words = text.toLowerCase().split(/\s+/);
  return ({ name, kind, namespace, state, reason, message }) => {
    const haystack = [name, kind, namespace, state, reason, message].join(" ").toLowerCase();
    return words.every((word) => haystack.includes(word));
  };
}

/** @param {Summary[]} all */
function headline(all) {
  const stuck = all.filter((application) => application.stuck).length;
  const unready = all.filter(troubled).length;
  const some = (/** @type {number} */ n) => `${n} of ${count(all.length, "application")} ${n === 1 ? "is" : "are"}`;
  if (stuck > 0) return `${some(stuck)} stuck`;
  if (unready > 0) return `${some(unready)} not ready`;
  if (all.length > 1) return `All ${all.length} applications are ready`;
  return all.length === 1 ? "The one application is ready" : "Applications";
}

/** @param {Listing} listing @param {Summary[]} shown */
function body(listing, shown) {
  if (listing.applications.length === 0) {
    return blank("No applications here", "Choose another namespace, or try one out before you order it.", h("a", { href: "#/fit" }, "Will it fit?"));
  }
  if (shown.length === 0) return blank("Nothing matches", `The filters hide ${count(listing.applications.length, "application")}.`);
  return [
    h("ul", { class: "card applications" }, shown.slice(0, MAX_ROWS).map((application) => row(application, listing.now))),
    shown.length > MAX_ROWS && aside(`These are the worst ${MAX_ROWS} of ${shown.length}. Filter to see the others.`),
  ];
}

/** @param {Summary} application @param {string} now */
function row(application, now) {
  const { kind, namespace, name, reason, message } = application;
  return h("li", {}, h("a", { id: `${namespace}/${kind}/${name}`, href: address("application", { namespace, kind, name }) },
    h("div", {}, stateBadge(application, Boolean(reason))),
    h("div", { class: "name" }, h("strong", {}, name), aside(`${kind} · ${namespace}`)),
    h("div", { class: "why" },
      reason ? [h("strong", { class: "small" }, reason), h("p", { class: "small" }, message)] : troubled(application) && aside("No fault found so far.")),
    h("div", { class: "since" }, troubledFor(application, now))));
}
