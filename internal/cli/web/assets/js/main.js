// Starts the page that the address names.

import { follow } from "./api.js";
import { applicationPage } from "./application.js";
import { capacityPage } from "./capacity.js";
import { byId, h, show } from "./dom.js";
import { fitPage } from "./fit.js";
import { listenForKeys } from "./keys.js";
import { listPage } from "./list.js";
import { failure, loading } from "./parts.js";
import { offerThemes } from "./theme.js";

const pages = new Map([["application", applicationPage], ["capacity", capacityPage], ["fit", fitPage]]);
const main = byId("page");
let visit = new AbortController();

/** @param {Context} context */
function route(context) {
  visit.abort();
  visit = new AbortController();
  const [name, query] = location.hash.replace(/^#\/?/, "").split("?");
  const section = name === "fit" || name === "capacity" ? name : "applications";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.id === `nav-${section}` ? "page" : null;
  const root = h("div", { class: "stack" });
  main.replaceChildren(root);
  (pages.get(name) ?? listPage)({ root, context, query: new URLSearchParams(query), signal: visit.signal });
}

offerThemes(byId("theme"));
listenForKeys();
show(main, loading("Reading the cluster…"));

follow("context", { signal: visit.signal, once: true }, (/** @type {Context | undefined} */ context, problem) => {
  if (!context) return show(main, problem && failure(problem));
  byId("source").textContent = `${context.snapshot ? "Snapshot" : "Live"} · ${context.source}`;
  addEventListener("hashchange", () => {
    route(context);
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  });
  route(context);
});
