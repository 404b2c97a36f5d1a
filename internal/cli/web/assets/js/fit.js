// "Will it fit?": an order that is judged as it is typed.

import { answerCards, verdictOf } from "./answer.js";
import { ask, follow, Problem, WAITING } from "./api.js";
import { announce, h, show } from "./dom.js";
import { draftOf, keepDraft } from "./drafts.js";
import { aside, blank, copyButton, failure, loading, notice, options, staleness } from "./parts.js";
import { address } from "./routes.js";

const TYPING_PAUSE_MILLISECONDS = 250;
const REFRESH_MILLISECONDS = 4000;

/** @param {Visit} visit */
export function fitPage(visit) {
  const { root, context, query, signal } = visit;
  document.title = "Will it fit? · Headroom";
  root.append(h("div", {}, h("h1", {}, "Will it fit?"), h("p", { class: "muted" }, "The answer that an order would get, before you place it. Nothing is stored.")));
  if (context.kinds.length === 0) {
    root.append(blank("No kinds of application", context.kindsProblem ?? `This ${context.snapshot ? "snapshot" : "cluster"} has no ApplicationDefinitions.`));
    return;
  }
  if (!query.has("stored")) return openEditor(visit, undefined);
  const status = root.appendChild(h("div", { class: "stack" }, loading("Reading the stored spec…")));
  const reading = new AbortController();
  follow(`spec?${query}`, { signal: AbortSignal.any([signal, reading.signal]) }, (/** @type {{spec: string} | undefined} */ stored, problem) => {
    if (problem?.status === WAITING) return show(status, failure(problem));
    reading.abort();
    show(status, problem && notice("warn", `The stored spec could not be read, so this is not it. ${problem.message}`));
    openEditor(visit, stored?.spec);
  });
}

/** @param {Visit} visit @param {string | undefined} storedSpec */
function openEditor({ root, context, query, signal }, storedSpec) {
  const form = orderForm(context, query);
  const answer = h("div", { id: "answer", class: "stack answer" }, loading("Checking…"));
  root.append(h("div", { class: "fit" }, form.element, answer));
  const opened = form.order();
  let request = new AbortController();
  let timer = 0;
  /** The draft goes along while the name is edited. @type {string | undefined} */
  let typed;

  function check() {
    request = new AbortController();
    const how = { signal: AbortSignal.any([request.signal, signal]), once: context.snapshot, body: form.order(), every: REFRESH_MILLISECONDS };
    follow("check", how, (/** @type {Answer | undefined} */ reply, problem, received) => {
      const said = reply ? verdictOf(reply)[1] : problem?.message;
      if (answer.ariaBusy === "true" && said) announce(said);
      answer.ariaBusy = "false";
      show(form.tools, reply && copyButton("Copy as a manifest", () => reply.manifest));
      if (reply) show(answer, staleness(problem, received), answerCards(reply, take, replace));
      else if (problem?.status === WAITING) show(answer, !context.snapshot && notice("warn", problem.message), loading("Checking…"));
      else show(answer, problem && failure(problem));
    });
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
    replace(edited.spec);
  }

  /** @param {string} spec */
  function replace(spec) {
    // The answer on show is for earlier text, and its fix would undo what was typed since.
    if (answer.ariaBusy === "true") return;
    form.spec.value = typed = spec;
    keep();
    form.spec.focus();
    checkAfter(0);
  }

  function keep() {
    if (form.spec.value !== typed) return;
    showDraft(keepDraft(form.order(), typed) ? undefined : "This browser cannot keep the draft.");
  }

  function discard() {
    keepDraft(form.order(), (typed = undefined));
    open();
    checkAfter(0);
  }

  /** @param {string} [trouble] */
  function showDraft(trouble) {
    const drafted = typed !== undefined || draftOf(form.order()) !== undefined;
    show(form.draft, trouble ? aside(trouble) : drafted && h("button", { id: "discard", type: "button", class: "quiet", onclick: discard }, "Discard the draft"));
  }

  function open() {
    const kind = context.kinds[form.kind.selectedIndex];
    form.spec.value = draftOf(form.order()) ?? typed ?? (kind.kind === opened.kind ? storedSpec : undefined) ?? kind.spec;
    show(form.fields, fieldReference(kind.fields));
    showDraft();
  }

  form.element.oninput = ({ target }) => {
    if (target === form.spec) {
      typed = form.spec.value;
      keep();
    } else {
      if (target === form.kind) typed = undefined;
      const { kind, namespace, name } = form.order();
      history.replaceState(null, "", address("fit", { namespace, kind, name }));
      open();
    }
    checkAfter(TYPING_PAUSE_MILLISECONDS);
  };
  // A name that is only passed through on the way to another gets no draft.
  form.element.onchange = keep;
  addEventListener("pagehide", keep, { signal });
  signal.addEventListener("abort", keep);
  typed = draftOf(opened);
  open();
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
  const draft = h("div", {});
  const tools = h("div", {});
  const element = h("section", { class: "card stack" },
    h("div", { class: "identity" }, h("label", {}, "Kind", kind), h("label", {}, "Namespace", namespace), h("label", {}, "Name", name)),
    h("datalist", { id: "namespaces" }, options(context.namespaces)),
    aside("A name in use means an update."),
    h("label", {}, "Spec, as YAML", spec),
    h("div", { class: "row tools" }, tools, draft),
    fields);
  const order = () => ({ kind: kind.value, namespace: namespace.value.trim(), name: name.value.trim(), spec: spec.value });
  return { element, kind, spec, fields, draft, tools, order };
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
