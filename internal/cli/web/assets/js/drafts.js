// What was typed for each application. It lasts as long as the tab and no longer, since a spec may hold passwords.

/** @param {Identity} application */
const keyOf = ({ namespace, kind, name }) => `draft:${location.pathname}:${namespace}/${kind}/${name}`;

/** @param {Identity} application */
export function draftOf(application) {
  try {
    return sessionStorage.getItem(keyOf(application)) ?? undefined;
  } catch {
    return undefined;
  }
}

/**
 * @param {Identity} application
 * @param {string | undefined} spec Undefined discards the draft.
 * @returns {boolean} False where the browser forbids storage or has no room.
 */
export function keepDraft(application, spec) {
  try {
    if (spec === undefined) sessionStorage.removeItem(keyOf(application));
    else sessionStorage.setItem(keyOf(application), spec);
    return true;
  } catch {
    return false;
  }
}
