/** @file One statement: its SQL, its cost, its plan, its witness, its proof and its cure. */

/** @import {Child} from "./dom.js" */
/** @import {Fix, Proof, Statement} from "./types.js" */

import { seriesChart } from "./chart.js";
import { html } from "./dom.js";
import { badge, facts, note, planView, sqlBlock, table } from "./widgets.js";
import { count, dotted, moment, words } from "./wording.js";
import { linkToTenant, stateOf, tenantLink, worstCost } from "./workload.js";

const TRIALS = {
  measured: "Measured",
  planned: "The planner would use it. Predicted",
  untested: "Not tried. Predicted",
};

/** @type {Record<string, string | undefined>} */
const GROWTHS = {
  constant: "constant: a call's work depends only on the statement",
  filtered: "filtered: it also depends on the rows that a call passes over",
  owner: "owner: a call reads all of one owner's rows",
  table: "table: a call reads other owners' rows too",
};

/** @type {(title: string, ...children: Child[]) => Element} */
const part = (title, ...children) => html("div", { class: "entry" }, html("h3", {}, title), ...children);

/** @type {(fix: Fix) => Element} */
const cureView = ({ message, sql, rewrite, tested, before, after }) =>
  part(
    "Cure",
    html("p", {}, message),
    after !== null &&
      note(`${TRIALS[tested]}: ${before === null ? "" : `from ${count(before)} to `}${count(after)} buffers.`),
    rewrite && sqlBlock(rewrite),
    sql && sqlBlock(sql),
  );

/** @type {(proof: Proof) => Element} */
const proofView = ({ parameters, probed, bounded, bound }) =>
  part(
    "Proof",
    html(
      "p",
      {},
      dotted(
        ...parameters.map(({ number, holds_for }) => `$${number} is ${holds_for}`),
        `${count(probed)} owners probed`,
        bound && `${count(bounded)} others cost at most ${count(bound.buffers)} buffers`,
      ),
    ),
    ...(bound?.premises ?? []).map((premise) => note(premise)),
  );

/**
 * One bar for each doubling of the cost.
 * @type {(statement: Statement) => Element}
 */
function spreadView({ spread, buffer_budget }) {
  const first = spread.findIndex((calls) => calls > 0);
  const bars = spread.slice(first).map((calls, i) => {
    const least = first + i === 0 ? 0 : 2 ** (first + i);
    return html(
      "li",
      { class: "row" },
      html("span", { class: "bar-label" }, `${count(least)} to ${count(2 ** (first + i + 1) - 1)}`),
      html("progress", { value: calls, max: Math.max(...spread), class: least > buffer_budget ? "over" : null }),
      count(calls),
    );
  });
  return part("Probes, by their buffers", html("ul", {}, ...bars));
}

/** @type {(statement: Statement) => Child} */
function meansView({ means = [], buffer_budget }) {
  if (means.length < 2) return null;
  const span = { from: means[0]?.[0] ?? 0, to: means.at(-1)?.[0] ?? 0 };
  /** @type {[number, number, number][]} */
  const points = means.map(([at, mean]) => [at, mean, 0]);
  return part(
    "The mean of the application's calls",
    seriesChart({ points, buffer_budget, row_limit: null }, "buffers", undefined, span),
  );
}

/** @type {(owners: {owner: string, buffers: number}[]) => Element} */
const ownersView = (owners) =>
  table(
    ["Owner", "Buffers, at least"],
    owners.map(({ owner, buffers }) => [linkToTenant(owner), count(buffers)]),
    { figures: 1 },
  );

/** @type {(statement: Statement | undefined) => Child[]} */
export function statementView(statement) {
  if (!statement) return [note("This statement is not in the workload.")];
  const {
    name,
    sql,
    reason,
    cause,
    recorded,
    accepted,
    fix,
    plan,
    witness,
    proof,
    hurt_for = [],
    as_contract,
  } = statement;
  return [
    html("div", { class: "row" }, html("h2", {}, name), badge(stateOf(statement))),
    sqlBlock(sql),
    html(
      "div",
      { class: "stacked" },
      facts({
        Why: dotted(cause && words(cause), reason),
        Growth: GROWTHS[statement.growth] ?? null,
        Worst:
          worstCost(statement) && `${worstCost(statement)} buffers; the budget is ${count(statement.buffer_budget)}`,
        For: tenantLink(statement),
        Hurt: statement.hurt_owners > 1 && `at least ${count(statement.hurt_owners)} owners`,
        Since: !!statement.hurts_since && moment(statement.hurts_since),
        Accepted: !!accepted && dotted(accepted.reason, accepted.until && `until ${moment(accepted.until)}`),
        Record: recorded && `${count(recorded.buffers_per_call)} buffers a call, by ${statement.role}`,
        "Not shown": statement.not_shown.join("; "),
        Notes: statement.notes.join("; "),
        Assumed: statement.assumed.join("; "),
        Audited: !!statement.audited_at && moment(statement.audited_at),
      }),
    ),
    fix && cureView(fix),
    plan.length > 0 && part("Plan", planView(plan)),
    witness && part("To see it, paste this into psql", sqlBlock(witness.psql)),
    proof && proofView(proof),
    statement.spread.length > 0 && spreadView(statement),
    meansView(statement),
    hurt_for.length > 1 && part("The owners who are hurt most", ownersView(hurt_for)),
    !!as_contract && part("To keep it as a contract, save this and give it to the daemon", sqlBlock(as_contract)),
  ];
}
