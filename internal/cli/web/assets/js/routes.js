// A page and its filters are in the address, so that reloading and going back keep them.

/** @param {string} page @param {Record<string, string>} parameters Empty ones are left out. */
export function address(page, parameters) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)).toString();
  return `#/${page}${query && `?${query}`}`;
}

/** The list as it was last filtered. */
export const list = { address: "#/" };
