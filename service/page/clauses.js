/** @file The table of verdicts. */

/** @import {Report, Subject} from "./types.js" */

import { html } from "./dom.js";
import { badge, note, table } from "./widgets.js";
import { qualified } from "./wording.js";

const CLAUSES = { D1: "rows", D2: "time", D3: "plan", D4: "buffers", D6: "lock", P1: "dead", P2: "churn" };

/** @type {(report: Report) => Element} */
export function clausesView({ selectors, reads, forgets }) {
  const all = [...selectors, ...reads, ...forgets];
  if (all.length === 0) return note("No clause was measured.");
  const columns = Object.entries(CLAUSES).filter(([clause]) => all.some(({ verdicts }) => clause in verdicts));
  /** @type {(subjects: Subject[], kind: string) => (Element | null)[][]} */
  const rows = (subjects, kind) =>
    subjects.map(({ contract, name, verdicts }) => [
      html("span", {}, qualified(contract, name), html("span", { class: "muted" }, kind)),
      ...columns.map(([clause]) => (verdicts[clause] ? badge(verdicts[clause]) : null)),
    ]);
  return table(
    ["Statement", ...columns.map((column) => column.join(" "))],
    [...rows(selectors, ""), ...rows(reads, " read"), ...rows(forgets, " forget")],
  );
}
