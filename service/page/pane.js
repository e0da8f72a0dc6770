/** @file Fills the sections that the daemon's page and the audit's file have in common. */

/** @import {Workload} from "./types.js" */

import { addressOf, here } from "./address.js";
import { byId, onPress, show } from "./dom.js";
import { statementView } from "./statement.js";
import { overview, statementsView, statesView, tenantView } from "./workload.js";

/** Which statements the list has. */
let state = "all";

/** @type {(workload: Workload | null | undefined) => void} */
export function showWorkload(workload) {
  const { statement, tenant } = here();
  byId("one").hidden = !workload || !(statement || tenant);
  byId("workload").hidden = !workload || !byId("one").hidden;
  if (!workload) return;
  const chosen = workload.statements.find(({ id }) => id === statement);
  byId("back").setAttribute("href", addressOf({ statement: null, tenant: null }));
  show("chosen", ...(statement ? statementView(chosen) : tenant ? tenantView(workload, tenant) : []));
  show("overview", ...overview(workload));
  show("states", ...statesView(workload, state));
  show("statements", ...statementsView(workload, state, /** @type {HTMLInputElement} */ (byId("search")).value));
}

/**
 * Makes the search, the filters and every Copy button work.
 * @type {(redraw: () => void) => void}
 */
export function listen(redraw) {
  byId("search").addEventListener("input", redraw);
  onPress("states", ({ dataset }) => {
    state = dataset.state ?? "all";
    redraw();
  });
  // A page that is served without TLS has no clipboard, and then the SQL is only selected.
  document.addEventListener("click", ({ target }) => {
    const text = target instanceof HTMLElement && "copy" in target.dataset ? target.previousElementSibling : null;
    if (!text) return;
    getSelection()?.selectAllChildren(text);
    navigator.clipboard?.writeText(text.textContent ?? "").catch(() => null);
  });
}
