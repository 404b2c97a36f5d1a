// Light and dark: the system's, until the reader picks one.

const KEY = "headroom-theme";

/** @param {HTMLElement} button */
export function offerThemes(button) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const current = () => localStorage.getItem(KEY) ?? (system.matches ? "dark" : "light");
  const other = () => (current() === "dark" ? "light" : "dark");
  const apply = () => {
    document.documentElement.dataset.theme = current();
    button.textContent = other() === "dark" ? "Dark" : "Light";
    button.ariaLabel = `Switch to the ${other()} theme`;
  };
  button.onclick = () => {
    localStorage.setItem(KEY, other());
    apply();
  };
  system.onchange = apply;
  apply();
}
