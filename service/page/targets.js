/** @file The list of targets. */

/** @import {Health, Status} from "./types.js" */

import { html } from "./dom.js";
import { badge, WORST_FIRST, worstFirst } from "./widgets.js";
import { dotted } from "./wording.js";

/** @typedef {{name: string, status: Status, contracts: Record<string, Status>}} Target */

/**
 * Worst first, then by name.
 * @type {(health: Health) => Target[]}
 */
export const ranked = (health) =>
  Object.entries(health.targets)
    .map(([name, { status, contracts = {} }]) => ({ name, status, contracts }))
    .sort((a, b) => worstFirst(a, b) || a.name.localeCompare(b.name, "en", { numeric: true }));

/** @type {(targets: Target[]) => string} */
export function tally(targets) {
  const groups = Map.groupBy(targets, (target) => target.status);
  return dotted(...WORST_FIRST.map((status) => groups.has(status) && `${groups.get(status)?.length}\u00a0${status}`));
}

/** @type {(target: Target, chosen: boolean) => Element} */
function targetItem({ name, status, contracts }, chosen) {
  const title = dotted(...Object.entries(contracts).map(([contract, its]) => `${contract}: ${its}`));
  const attributes = { type: "button", title, "data-target": name, "aria-current": `${chosen}` };
  return html("li", { "data-key": name }, html("button", attributes, html("span", {}, name), badge(status)));
}

/** @type {(targets: Target[], chosen: string | null, filter: string) => Element[]} */
export const targetsView = (targets, chosen, filter) =>
  targets
    .filter(({ name }) => name.toLowerCase().includes(filter.trim().toLowerCase()))
    .map((target) => targetItem(target, target.name === chosen));
