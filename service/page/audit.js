/** @file The entry point of the file that `scanbound audit --format html` writes. */

/** @import {Workload} from "./types.js" */

import { byId } from "./dom.js";
import { listen, showWorkload } from "./pane.js";

/** @type {Workload} */
const audit = JSON.parse(byId("audit").textContent ?? "");
// A statement from a file has no id.
for (const statement of audit.statements) statement.id ??= statement.name;

listen(() => showWorkload(audit));
window.addEventListener("hashchange", () => {
  showWorkload(audit);
  window.scrollTo(0, 0);
});
showWorkload(audit);
