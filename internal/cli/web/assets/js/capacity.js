// What is used, pending and left: on the nodes, and in each namespace's quotas.

import { follow } from "./api.js";
import { barList } from "./bars.js";
import { h, show } from "./dom.js";
import { aside, blank, chosenNamespace, count, EVERY_NAMESPACE, failure, loading, namespaceChoice, notice, staleness } from "./parts.js";
import { address } from "./routes.js";

const MAX_CARDS = 60;
const REFRESH_MILLISECONDS = 4000;

/** @param {Visit} visit */
export function capacityPage({ root, context, query, signal }) {
  document.title = "Capacity · Headroom";
  const namespace = chosenNamespace(context, query);
  const scope = namespaceChoice(context, namespace, () => location.assign(address("capacity", { namespace: scope.value })));
  const content = h("div", { class: "stack" }, loading("Adding up…"));
  root.append(h("div", { class: "row" }, h("h1", {}, "Capacity"), h("div", { class: "push" }, scope)), content);

  const path = `capacity?${new URLSearchParams({ namespace: namespace === EVERY_NAMESPACE ? "" : namespace })}`;
  follow(path, { signal, once: context.snapshot, every: REFRESH_MILLISECONDS }, (/** @type {Capacity | undefined} */ capacity, problem, received) => {
    if (!capacity) return show(content, problem && failure(problem));
    const { cluster, namespaces, notes } = capacity;
    show(content,
      staleness(problem, received),
      notes?.map((note) => notice("warn", note)),
      cluster && clusterCard(cluster),
      h("div", { class: "rooms" }, namespaces.slice(0, MAX_CARDS).map(namespaceCard)),
      namespaces.length > MAX_CARDS && aside(`These are the fullest ${MAX_CARDS} of ${namespaces.length}. Choose a namespace to see another.`),
      !cluster && namespaces.length === 0 && blank("Nothing to show", "There is no namespace whose quotas you may list."));
  });
}

/** @param {ClusterRoom} cluster */
function clusterCard(cluster) {
  return roomCard(count(cluster.nodes, "node"), cluster, cluster.unavailable > 0 && aside(`and ${cluster.unavailable} cordoned or not ready, not counted`));
}

/** @param {Room} room */
function namespaceCard(room) {
  const namespace = room.namespace ?? "";
  return roomCard(namespace, room, h("a", { class: "small push", href: address("fit", { namespace }) }, "Will it fit?"));
}

/** @param {string} title @param {Room} room @param {Child} extra */
function roomCard(title, { largestPod, bars }, extra) {
  return h("section", { class: "card room stack" },
    h("div", {}, h("div", { class: "row" }, h("h2", {}, title), extra), largestPod && aside(`Largest pod that fits: ${largestPod}`)),
    bars.length > 0 ? barList(bars) : aside("No quota limits this namespace."));
}
