/** @file The findings, each with its plan. */

/** @import {Finding, PlanLine, Report} from "./types.js" */

import { html } from "./dom.js";
import { badge, code, facts, note, worstFirst } from "./widgets.js";
import { dotted, literals, qualified } from "./wording.js";

/** @type {(line: PlanLine) => Element} */
function planLine({ depth, text, fault }) {
  const indented = "  ".repeat(depth) + text;
  if (!fault) return html("span", {}, indented);
  return html("mark", { class: "fault" }, indented, html("strong", {}, `  ← ${fault}`));
}

/** @type {(finding: Finding) => string} */
const subject = ({ contract, selector, read, forget }) => qualified(contract, selector ?? read ?? forget);

/** @type {(alike: Finding[]) => Element} */
function findingItem(alike) {
  const [{ status, clause, cause, message, params, detail, hint, plan }] = alike;
  return html(
    "li",
    { class: "entry" },
    html("div", { class: "row" }, badge(status === "ok" ? "note" : status), html("strong", {}, message)),
    note(dotted(clause, cause, alike.map(subject).join(", "))),
    html("div", { class: "stacked" }, facts({ Range: params && code(literals(params)), Detail: detail, Hint: hint })),
    plan && html("pre", { class: "plan" }, ...plan.map(planLine)),
  );
}

/** @type {(report: Report) => Element} */
export function findingsView({ findings, checked_at }) {
  if (findings.length === 0) return note(checked_at ? "Nothing was found." : "There is no check to report on.");
  // Selectors that share a range tend to share its findings, word for word.
  const groups = Map.groupBy(findings.toSorted(worstFirst), (finding) =>
    JSON.stringify({ ...finding, selector: null }),
  );
  return html("ul", {}, ...[...groups.values()].map(findingItem));
}
