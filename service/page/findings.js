/** @file The findings, each with its plan. */

/** @import {Child} from "./dom.js" */
/** @import {Finding, Report} from "./types.js" */

import { html } from "./dom.js";
import { badge, facts, note, planView, rangeOf, worstFirst } from "./widgets.js";
import { dotted, moment, qualified } from "./wording.js";

/** @type {(finding: Finding) => string} */
const subject = ({ contract, selector, read, forget }) => qualified(contract, selector ?? read ?? forget);

/** @type {(report: Report, alike: Finding[]) => Element} */
function findingItem(report, alike) {
  const [first] = alike;
  const { status, clause, cause, message, detail, hint, plan, accepted } = first;
  const reason = accepted && dotted(accepted.reason, accepted.until && `until ${accepted.until}`);
  return html(
    "li",
    { class: "entry" },
    html(
      "div",
      { class: "row" },
      badge(accepted ? "accepted" : status === "ok" ? "note" : status),
      html("strong", {}, message),
    ),
    note(dotted(clause, cause, alike.map(subject).join(", "))),
    html(
      "div",
      { class: "stacked" },
      facts({ Who: rangeOf(report, first), Detail: detail, Hint: hint, Reason: reason }),
    ),
    plan && planView(plan),
  );
}

/** @type {(report: Report) => Element} */
export function findingsView(report) {
  const { findings, checked_at } = report;
  if (findings.length === 0) return note(checked_at ? "Nothing was found." : "There is no check to report on.");
  // Selectors that share a range tend to share its findings, word for word.
  const groups = Map.groupBy(findings.toSorted(worstFirst), (finding) =>
    JSON.stringify(
      finding.status === "ok" && !finding.accepted ? [finding.cause, finding.message] : { ...finding, selector: null },
    ),
  );
  return html("ul", {}, ...[...groups.values()].map((alike) => findingItem(report, alike)));
}

/** @type {(report: Report) => string} */
function calmVerdict({ forecasts, sweeps, unproven }) {
  const [soonest] = forecasts.toSorted((a, b) => a.reaches_at.localeCompare(b.reaches_at));
  if (soonest)
    return `${qualified(soonest.contract, soonest.selector)} will reach its limit of ${soonest.limit} at about ${moment(soonest.reaches_at)}.`;
  if (sweeps.length === 0 || sweeps.some(({ proven }) => !proven))
    return "No range that was tried is over its budget, but no sweep has shown that for all of them.";
  return unproven.length > 0 ? `Nothing is hurt, with ${unproven.length} not shown.` : "Nothing is hurt.";
}

/**
 * Who is hurt, in one sentence.
 * @type {(report: Report) => Child[]}
 */
export function verdictView(report) {
  const alarms = report.findings.filter(({ status }) => status === report.status && status !== "ok");
  const worst = alarms.find(({ clause }) => clause === "D4") ?? alarms.at(0);
  if (!worst) return [calmVerdict(report)];
  const range = !!worst.params?.length && rangeOf(report, worst);
  return [worst.contract ? `In ${subject(worst)}` : "On the server", range && " for ", range, `, ${worst.message}.`];
}
