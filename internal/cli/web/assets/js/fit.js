// "Will it fit?": an order that is judged as it is typed.

import { answerCards, verdictTitle } from "./answer.js";
import { ask, Problem } from "./api.js";
import { announce, h, show } from "./dom.js";
import { aside, blank, copyButton, failure, loading, notice, options } from "./parts.js";
import { address } from "./routes.js";

const TYPING_PAUSE_MILLISECONDS = 250;

/** What was typed for each kind, so that looking at something else loses nothing. @type {Map<string, string>} */
const drafts = new Map();

/** @param {Visit} visit */
export async function fitPage(visit) {
  const { root, context, query, signal } = visit;
  document.title = "Will it fit? · Headroom";
  root.append(h("div", {}, h("h1", {}, "Will it fit?"), h("p", { class: "muted" }, "The answer that an order would get, before you place it. Nothing is stored.")));
  if (context.kinds.length === 0) {
    root.append(blank("No kinds of application", context.kindsProblem ?? `This ${context.snapshot ? "snapshot" : "cluster"} has no ApplicationDefinitions.`));
    return;
  }
  /** @type {{spec: string} | Problem | undefined} */
  const stored = query.has("stored") ? await ask(`spec?${query}`, signal) : undefined;
  if (stored instanceof Problem) root.append(notice("warn", `The stored spec could not be read, so this is not it. ${stored.message}`));
  if (!signal.aborted) openEditor(visit, stored instanceof Problem ? undefined : stored?.spec);
}

/** @param {Visit} visit @param {string | undefined} storedSpec */
function openEditor({ root, context, query, signal }, storedSpec) {
  const form = orderForm(context, query);
  const answer = h("div", { id: "answer", class: "stack answer" }, loading("Checking…"));
  root.append(h("div", { class: "fit" }, form.element, answer));
  let request = new AbortController();
  let timer = 0;

  async function check() {
    const own = (request = new AbortController());
    if (signal.aborted) return;
    /** @type {Answer | Problem} */
    const reply = await ask("check", AbortSignal.any([own.signal, signal]), form.order());
    if (own.signal.aborted || signal.aborted) return;
    answer.ariaBusy = "false";
    const failed = reply instanceof Problem;
    show(answer, failed ? failure(reply) : answerCards(reply, take));
    show(form.tools, !failed && copyButton("Copy as a manifest", () => reply.manifest));
    announce(failed ? reply.message : verdictTitle(reply.result));
  }

  /** @param {number} delay */
  function checkAfter(delay) {
    request.abort();
    clearTimeout(timer);
    answer.ariaBusy = "true";
    show(form.tools);
    timer = setTimeout(check, delay);
  }

  /** @param {Suggestion} suggestion */
  async function take(suggestion) {
    const before = form.spec.value;
    /** @type {{spec: string} | Problem} */
    const edited = await ask("suggestion", signal, { ...form.order(), ...suggestion });
    if (form.spec.value !== before) return;
    if (edited instanceof Problem) return show(answer, failure(edited));
    form.spec.value = edited.spec;
    drafts.set(form.kind.value, edited.spec);
    form.spec.focus();
    checkAfter(0);
  }

  /** @param {string} [spec] */
  function openKind(spec) {
    const kind = context.kinds[form.kind.selectedIndex];
    form.spec.value = spec ?? drafts.get(kind.kind) ?? kind.spec;
    show(form.fields, fieldReference(kind.fields));
  }

  form.element.oninput = ({ target }) => {
    if (target === form.kind) openKind();
    if (target === form.spec) drafts.set(form.kind.value, form.spec.value);
    const { kind, namespace, name } = form.order();
    if (target !== form.spec) history.replaceState(null, "", address("fit", { namespace, kind, name }));
    checkAfter(TYPING_PAUSE_MILLISECONDS);
  };
  openKind(storedSpec);
  checkAfter(0);
}

/** @param {Context} context @param {URLSearchParams} query */
function orderForm(context, query) {
  const sizable = context.kinds.find(({ fields }) => fields.some(({ path }) => path === "resources"));
  const kind = h("select", { id: "kind" }, options(context.kinds.map((entry) => entry.kind), query.get("kind") ?? sizable?.kind));
  const namespace = h("input", { id: "namespace", list: "namespaces", spellcheck: "false", value: query.get("namespace") ?? context.namespace });
  const name = h("input", { id: "name", spellcheck: "false", value: query.get("name") ?? "example" });
  const spec = h("textarea", { id: "spec", spellcheck: "false", autocapitalize: "off", placeholder: "An empty spec takes every default." });
  const fields = h("div", {});
  const tools = h("div", { class: "push" });
  const element = h("section", { class: "card stack" },
    h("div", { class: "identity" }, h("label", {}, "Kind", kind), h("label", {}, "Namespace", namespace), h("label", {}, "Name", name)),
    h("datalist", { id: "namespaces" }, options(context.namespaces)),
    h("label", {}, "Spec, as YAML", spec),
    h("div", { class: "row tools" }, aside("A name in use means an update."), tools),
    fields);
  const order = () => ({ kind: kind.value, namespace: namespace.value.trim(), name: name.value.trim(), spec: spec.value });
  return { element, kind, spec, fields, tools, order };
}

/** @param {Field[]} fields */
function fieldReference(fields) {
  if (fields.length === 0) return aside("No schema could be read for this kind. Its defaults apply all the same.");
  return h("details", {}, h("summary", {}, `Fields (${fields.length})`),
    h("dl", { class: "fields", tabindex: "0" }, fields.map(({ path, description, choices }) => [
      h("dt", {}, h("code", {}, path)),
      h("dd", {}, description, choices && ` One of ${choices.join(", ")}.`),
    ])));
}
