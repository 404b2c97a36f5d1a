// The shortcuts that the footer lists. Everything is within reach of Tab as well.

import { byId } from "./dom.js";
import { list } from "./routes.js";

export function listenForKeys() {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const target = /** @type {HTMLElement} */ (event.target);
    const action = target.matches("input, select, textarea") ? whileTyping(event.key, target) : shortcuts.get(event.key);
    if (!action) return;
    event.preventDefault();
    action();
  });
}

/** @type {Map<string, () => void>} */
const shortcuts = new Map([
  ["/", () => document.getElementById("search")?.focus()],
  ["j", () => move(1)],
  ["k", () => move(-1)],
  ["Escape", () => location.assign(list.address)],
]);

/** @param {string} key @param {HTMLElement} field */
function whileTyping(key, field) {
  if (key === "Escape") return () => byId("page").focus({ preventScroll: true });
  if (field.id === "search" && (key === "Enter" || key === "ArrowDown")) return () => move(1);
  return undefined;
}

/** @param {number} step */
function move(step) {
  const rows = [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".applications a"))];
  rows[Math.max(0, rows.findIndex((row) => row === document.activeElement) + step)]?.focus();
}
