// Starts the page that the address names.

import { ask, Problem } from "./api.js";
import { applicationPage } from "./application.js";
import { byId, h, show } from "./dom.js";
import { fitPage } from "./fit.js";
import { listenForKeys } from "./keys.js";
import { listPage } from "./list.js";
import { failure, loading } from "./parts.js";
import { offerThemes } from "./theme.js";

const pages = new Map([["application", applicationPage], ["fit", fitPage]]);
const main = byId("page");
let visit = new AbortController();

/** @param {Context} context */
function route(context) {
  visit.abort();
  visit = new AbortController();
  const [name, query] = location.hash.replace(/^#\/?/, "").split("?");
  byId("nav-fit").ariaCurrent = name === "fit" ? "page" : null;
  byId("nav-applications").ariaCurrent = name === "fit" ? null : "page";
  const root = h("div", { class: "stack" });
  main.replaceChildren(root);
  (pages.get(name) ?? listPage)({ root, context, query: new URLSearchParams(query), signal: visit.signal });
}

offerThemes(byId("theme"));
listenForKeys();
show(main, loading("Reading the cluster…"));

/** @type {Context | Problem} */
const context = await ask("context");
if (context instanceof Problem) {
  show(main, failure(context));
} else {
  byId("source").textContent = `${context.snapshot ? "Snapshot" : "Live"} · ${context.source}`;
  addEventListener("hashchange", () => {
    route(context);
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  });
  route(context);
}
