/** @file The small pieces that several sections share. */

/** @import {Child} from "./dom.js" */
/** @import {Key, PlanLine, Report, Status} from "./types.js" */

import { html } from "./dom.js";
import { count, literal, words } from "./wording.js";

/** @type {Status[]} */
export const WORST_FIRST = ["violated", "unknown", "degraded", "ok"];

/** @type {(a: {status: Status}, b: {status: Status}) => number} */
export const worstFirst = (a, b) => WORST_FIRST.indexOf(a.status) - WORST_FIRST.indexOf(b.status);

/** @type {Record<string, string | undefined>} */
const TONES = {
  ok: "good",
  holds: "good",
  succeeded: "good",
  proven: "good",
  harmless: "good",
  accepted: "good",
  degraded: "warn",
  known: "warn",
  hurting: "bad",
  not_proven: "warn",
  violated: "bad",
  failed: "bad",
  unknown: "unsure",
  queued: "busy",
  running: "busy",
};

/**
 * A state as a word, with a sign and a colour.
 * @type {(state: string) => Element}
 */
export const badge = (state) => html("span", { class: `badge ${TONES[state] ?? "plain"}` }, words(state));

/** @type {(...children: Child[]) => Element} */
export const note = (...children) => html("p", { class: "muted" }, ...children);

/** @type {(text: string) => Element} */
export const code = (text) => html("code", {}, text);

/** @type {(line: PlanLine) => Element} */
function planLine({ depth, text, fault }) {
  const indented = "  ".repeat(depth) + text;
  if (!fault) return html("span", {}, indented);
  return html("mark", { class: "fault" }, indented, html("strong", {}, `  ← ${fault}`));
}

/** @type {(plan: PlanLine[]) => Element} */
export const planView = (plan) => html("pre", { class: "plan" }, ...plan.map(planLine));

/** @type {(text: string) => Element} */
export const sqlBlock = (text) =>
  html("div", { class: "sql" }, html("pre", {}, text), html("button", { type: "button", "data-copy": "" }, "Copy"));

/**
 * A range's values, each under its name if it has one. Each is isolated, so that a right-to-left one keeps its place.
 * @type {(values: Key, names?: string[]) => Element}
 */
export const key = (values, names = []) =>
  html(
    "code",
    { class: "key" },
    values.length === 0 && "no parameters",
    ...values.flatMap((value, i) => [
      i > 0 && ", ",
      i < names.length && html("bdi", {}, names[i] ?? ""),
      i < names.length && " = ",
      html("bdi", {}, literal(value)),
    ]),
  );

/** @type {(report: Report, owner: {contract: string | null, selector: string | null, params: Key | null}) => Element | null} */
export const rangeOf = ({ selectors }, { contract, selector, params }) =>
  params && key(params, selectors.find((each) => each.contract === contract && each.name === selector)?.keys);

/**
 * Labels and their values, leaving out those whose value is null.
 * @type {(pairs: Record<string, Child>) => Element}
 */
export const facts = (pairs) =>
  html(
    "dl",
    {},
    ...Object.entries(pairs).map(
      ([label, value]) => !!value && html("div", {}, html("dt", {}, label), html("dd", {}, value)),
    ),
  );

/**
 * @param {string[]} headings
 * @param {Child[][]} rows
 * @param {{figures?: number, limit?: number}} options How many of the last columns are figures; the most rows to show.
 * @returns {Element}
 */
export function table(headings, rows, { figures = 0, limit = rows.length } = {}) {
  /** @type {(tag: string, cells: Child[]) => Element} */
  const row = (tag, cells) =>
    html(
      "tr",
      {},
      ...cells.map((cell, i) =>
        html(tag, { class: i < cells.length - figures ? null : "figure", "data-label": headings[i] ?? null }, cell),
      ),
    );
  const body = rows.slice(0, limit).map((cells) => row("td", cells));
  return html(
    "div",
    { class: "scroll" },
    html("table", {}, html("thead", {}, row("th", headings)), html("tbody", {}, ...body)),
    rows.length > limit && note(`And ${count(rows.length - limit)} more in the JSON report.`),
  );
}
