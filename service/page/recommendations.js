/** @file The recommendations, as a list and for confirming. */

/** @import {Child} from "./dom.js" */
/** @import {Job, Recommendation, Report} from "./types.js" */

import { html } from "./dom.js";
import { isOpen } from "./jobs.js";
import { code, facts, note, sqlBlock } from "./widgets.js";
import { bytes, count, moment, words } from "./wording.js";

/** What a job can carry out. The rest is the operator's to do. */
const APPLICABLE = new Set(["vacuum", "reindex", "analyze", "drop_leftover"]);

/**
 * A drafted contract is named after its one selector, and `orders.orders` would say that twice.
 * @type {(step: Recommendation) => Element}
 */
const objectOf = ({ action, object }) => code(APPLICABLE.has(action) ? object : object.replace(/^(.+)\.\1$/, "$1"));

/** @type {(step: Recommendation) => string | null} */
function gain({ buffers, predicted_buffers: predicted }) {
  if (predicted !== null) return `${count(buffers)} → ${count(predicted)} predicted`;
  return buffers === null ? null : `${count(buffers)}, with no prediction`;
}

/** @type {(step: Recommendation, all: Recommendation[]) => Child[]} */
function particulars(step, all) {
  const { cost, sql, rewrite, blocked_by } = step;
  const blockers = blocked_by.map((id) => {
    const blocker = all.find((other) => other.id === id);
    return blocker ? `${words(blocker.action)} (${blocker.object})` : id;
  });
  return [
    note(step.reason),
    sql && sqlBlock(sql),
    rewrite && sqlBlock(rewrite),
    facts({
      Buffers: gain(step),
      For: step.range,
      Index: cost && bytes(cost.index_bytes),
      Table: cost && bytes(cost.table_bytes),
      "Extra disk": cost && (cost.disk_bytes > 0 ? `${bytes(cost.disk_bytes)} and WAL` : "only WAL"),
    }),
    blockers.length > 0 &&
      html("p", { class: "caution" }, `Blocked by ${blockers.join(", ")}: it would wait, or remove nothing.`),
  ];
}

/** @type {(step: Recommendation, jobs: Job[], obstacle: string | null) => Element} */
function control({ id, action, object }, jobs, obstacle) {
  if (!APPLICABLE.has(action)) return html("span", { class: "muted aside" }, "Yours to do");
  const busy = jobs.some((job) => isOpen(job) && job.recommendation === id);
  const label = busy ? "Applying…" : "Apply";
  const attributes = {
    type: "button",
    class: "primary",
    "data-apply": action,
    "data-id": id,
    "aria-label": `${label} ${words(action)} on ${object}`,
    "aria-disabled": `${busy || obstacle !== null}`,
  };
  return html(
    "span",
    { class: "row aside" },
    obstacle && note(`Not from here: ${obstacle}.`),
    html("button", attributes, label),
  );
}

/** @type {(report: Report, jobs: Job[], obstacle: string | null) => Element} */
export function recommendationsView({ recommendations }, jobs, obstacle) {
  if (recommendations.length === 0) return note("Nothing is recommended.");
  const items = recommendations.map((step, i) => {
    const title = html("strong", {}, `${i + 1}. ${words(step.action)}`);
    return html(
      "li",
      { class: "entry", "data-key": step.id },
      html("div", { class: "row" }, title, objectOf(step), control(step, jobs, obstacle)),
      ...particulars(step, recommendations),
    );
  });
  return html("ol", {}, ...items);
}

/** @type {(target: string, step: Recommendation, all: Recommendation[]) => Child[]} */
export const proposalView = (target, step, all) => [
  facts({ Target: target, Action: words(step.action), Object: code(step.object) }),
  ...particulars(step, all),
];

/**
 * `jobs` are those that have taken up the recommendation since its dialog was opened.
 * @type {(report: Report, jobs: Job[]) => string}
 */
export function whyGone({ server, checked_at }, jobs) {
  const job = jobs.at(-1);
  if (job) return `This is no longer recommended: job ${job.id} has taken it up meanwhile.`;
  if (!server || !checked_at) return "This cannot be run now: the last check did not reach the database.";
  return `This is no longer recommended: the check at ${moment(checked_at)} did not find what called for it.`;
}
