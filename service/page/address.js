/** @file What the page shows is in its address, so that it can be sent to a colleague. */

/** @typedef {Partial<Record<"target" | "statement" | "tenant" | "incident" | "span", string | null>>} Place */

/** @type {() => Place} */
export const here = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/**
 * The present address with these changes. Null removes a part.
 * @type {(changes: Place) => string}
 */
export function addressOf(changes) {
  const parts = new URLSearchParams();
  for (const [name, value] of Object.entries({ ...here(), ...changes })) if (value) parts.set(name, value);
  return `#${parts}`;
}
