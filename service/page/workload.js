/** @file A watched workload: the overview, the list of statements, and those that hurt one tenant. */

/** @import {Child} from "./dom.js" */
/** @import {Statement, Workload} from "./types.js" */

import { addressOf } from "./address.js";
import { html } from "./dom.js";
import { badge, note, sqlBlock, table } from "./widgets.js";
import { count, dotted, moment, percent } from "./wording.js";

const ROWS_SHOWN = 25;
const MOST_ROWS = 500;
const NAMED_IN_OVERVIEW = 3;
const STATES = ["all", "hurting", "known", "unproven", "proven", "unknown"];

/** @type {(statement: Statement) => boolean} */
export const hurts = ({ status }) => status === "violated" || status === "degraded";

/** @type {(statement: Statement) => string} */
export function stateOf(statement) {
  if (hurts(statement)) return statement.known ? "known" : "hurting";
  if (statement.status === "unknown") return "unknown";
  return statement.proven ? "proven" : "unproven";
}

/** @type {(statement: Statement) => Element} */
const linkTo = ({ id, name }) => html("a", { href: addressOf({ statement: id, tenant: null }) }, name);

/** @type {(tenant: string, label?: string) => Element} */
export const linkToTenant = (tenant, label = tenant) =>
  html("a", { href: addressOf({ tenant, statement: null }) }, html("bdi", {}, label));

/** @type {(statement: Statement) => Child} */
export const tenantLink = ({ worst_for, hurt_for }) =>
  worst_for !== "" && linkToTenant(hurt_for?.[0]?.owner ?? worst_for, worst_for);

/** @type {(statement: Statement) => string} */
export function worstCost(statement) {
  const { worst, recorded, worst_for } = statement;
  const isUnshown =
    !worst || (hurts(statement) && worst_for === "" && worst.buffers <= statement.buffer_budget && !worst.cut_short);
  if (isUnshown) return recorded ? `mean ${count(Math.round(recorded.buffers_per_call))}` : "";
  return `${worst.cut_short ? "more than " : ""}${count(worst.buffers)}`;
}

/**
 * The header's sentence, or null where the workload has nothing to add to the contracts'.
 * @type {(workload: Workload) => Child[]}
 */
export function workloadVerdict({ statements, failure, pass }) {
  if (failure) return [`The workload is not being watched: ${failure}.`];
  const fresh = statements.filter((each) => stateOf(each) === "hurting");
  const known = statements.filter((each) => stateOf(each) === "known").length;
  const [worst] = fresh;
  const rest = [
    known > 0 && ` ${count(known)} that hurt ${known === 1 ? "is" : "are"} known.`,
    pass.never_audited > 0 && ` ${count(pass.never_audited)} have not been audited yet.`,
  ];
  if (!worst)
    return [`None of the ${count(statements.length)} statements that were audited has begun to hurt.`, ...rest];
  const who = worst.worst_for === "" ? [] : [" for ", tenantLink(worst)];
  return [
    linkTo(worst),
    " has begun to hurt",
    ...who,
    fresh.length > 1 ? `, and so have ${count(fresh.length - 1)} more.` : ".",
    ...rest,
  ];
}

/** @type {(title: string, statements: Statement[], describe: (statement: Statement) => string) => Child} */
const shortList = (title, statements, describe) =>
  statements.length > 0 &&
  html(
    "div",
    {},
    html("h3", {}, title),
    html(
      "ul",
      {},
      ...statements.slice(0, NAMED_IN_OVERVIEW).map((each) => html("li", {}, linkTo(each), note(describe(each)))),
    ),
  );

/** @type {(workload: Workload) => Child[]} */
export function overview({ statements, indexes, warnings }) {
  const hurting = statements.filter(hurts);
  const fresh = hurting
    .filter(({ known, hurts_since }) => !known && hurts_since)
    .sort((a, b) => (b.hurts_since ?? "").localeCompare(a.hurts_since ?? ""));
  /** @type {(statement: Statement) => number} */
  const used = ({ worst, buffer_budget }) => (worst?.buffers ?? 0) / buffer_budget;
  const close = statements
    .filter((each) => each.status === "ok" && each.growth !== "constant" && used(each) > 0.75)
    .sort((a, b) => used(b) - used(a));
  /** @type {(statement: Statement) => string} */
  const cost = (each) => dotted(`${worstCost(each)} of ${count(each.buffer_budget)} buffers`, each.worst_for);
  const cured = new Set(indexes.flatMap(({ cures }) => cures));
  const left = hurting.filter(({ name }) => !cured.has(name)).length;
  return [
    html(
      "div",
      { class: "columns" },
      shortList("New", fresh, (each) => dotted(cost(each), !!each.hurts_since && `since ${moment(each.hurts_since)}`)),
      shortList("The worst", hurting, cost),
      shortList("Closest to their budgets", close, cost),
    ),
    indexes.length > 0 &&
      html(
        "details",
        {},
        html(
          "summary",
          {},
          `Indexes to build: ${indexes.length}. They leave ${count(left)} of the statements that hurt uncured.`,
        ),
        sqlBlock(indexes.map(({ sql }) => sql).join("\n")),
      ),
    ...warnings.map((text) => html("p", { class: "caution" }, text)),
  ];
}

/** @type {(workload: Workload, chosen: string) => Element[]} */
export function statesView({ statements }, chosen) {
  const groups = Map.groupBy(statements, stateOf);
  return STATES.filter((state) => state === "all" || state === chosen || groups.has(state)).map((state) =>
    html(
      "button",
      { type: "button", "data-key": state, "data-state": state, "aria-pressed": `${state === chosen}` },
      `${state} ${count(state === "all" ? statements.length : (groups.get(state)?.length ?? 0))}`,
    ),
  );
}

/** @type {(statements: Statement[], limit: number) => Child[]} */
function listOf(statements, limit) {
  if (statements.length === 0) return [note("No statement matches.")];
  const rows = statements
    .slice(0, limit)
    .map((each) => [
      linkTo(each),
      badge(stateOf(each)),
      tenantLink(each),
      worstCost(each),
      count(each.buffer_budget),
      count(each.calls),
      each.share === null ? "" : percent(each.share),
    ]);
  return [
    table(["Statement", "State", "Worst for", "Worst", "Budget", "Calls", "Share"], rows, { figures: 4 }),
    statements.length > limit &&
      note(`And ${count(statements.length - limit)} more. Search, or choose a state, to see them.`),
  ];
}

/** @type {(workload: Workload, state: string, search: string) => Child[]} */
export function statementsView({ statements }, state, search) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = statements.filter((each) => {
    const text = words.length > 0 ? `${each.name} ${each.sql} ${each.worst_for} ${each.cause}`.toLowerCase() : "";
    return (state === "all" || stateOf(each) === state) && words.every((word) => text.includes(word));
  });
  return listOf(matches, state === "all" && words.length === 0 ? ROWS_SHOWN : MOST_ROWS);
}

/**
 * A tenant's key may be the first part of an owner's, as `org = 5` is of `org = 5, author = 3`.
 * @type {(workload: Workload, tenant: string) => Child[]}
 */
export function tenantView({ statements }, tenant) {
  /** @type {(owner: string) => boolean} */
  const isTheirs = (owner) => owner === tenant || owner.startsWith(`${tenant}, `);
  const rows = statements.flatMap((each) => {
    const own = each.hurt_for?.find(({ owner }) => isTheirs(owner));
    if (!own && !each.hurts_every_owner && !isTheirs(each.worst_for)) return [];
    const cost = own && !isTheirs(each.worst_for) ? count(own.buffers) : worstCost(each);
    return [
      [
        linkTo(each),
        badge(stateOf(each)),
        own || isTheirs(each.worst_for) ? cost : "as for every owner",
        count(each.buffer_budget),
      ],
    ];
  });
  return [
    html("h2", {}, "Statements that hurt ", html("bdi", {}, tenant), ", or cost most for it"),
    rows.length === 0
      ? note("None was found.")
      : table(["Statement", "State", "Buffers", "Budget"], rows, { figures: 2 }),
    note("Each statement names the 20 owners whom it was seen to hurt most."),
  ];
}
