/** @file The worst ranges: those probed, and those that the sweep found. */

/** @import {Child} from "./dom.js" */
/** @import {Report, Selector, Stretch, Sweep} from "./types.js" */

import { html } from "./dom.js";
import { badge, code, note, table } from "./widgets.js";
import { count, dotted, duration, literals, moment, percent, qualified, words } from "./wording.js";

const LIMIT = 8;

/** @type {(title: string, headings: string[], rows: Child[][], figures: number) => Child[]} */
const section = (title, headings, rows, figures) =>
  rows.length === 0 ? [] : [html("h3", {}, title), table(headings, rows, { figures, limit: LIMIT })];

/** @type {(stretch: Stretch) => string} */
const bounds = ({ after, through }) =>
  `${after ? `after (${literals(after)})` : "from the start"} through ${through ? `(${literals(through)})` : "the end"}`;

/**
 * One row for each range of each selector, from its costlier plan. A probe that was cut short comes first.
 * @type {(selectors: Selector[]) => Child[][]}
 */
const probeRows = (selectors) =>
  selectors
    .flatMap(({ contract, name, probes }) =>
      [...Map.groupBy(probes, (probe) => literals(probe.params)).values()].map((plans) => ({
        ...plans.reduce((a, b) => ((b.buffers ?? -1) > (a.buffers ?? -1) ? b : a)),
        unusable_entries: plans.find((plan) => plan.plan_mode === "generic")?.unusable_entries ?? null,
        selector: qualified(contract, name),
        late: plans.some((plan) => plan.outcome === "refused_time"),
      })),
    )
    .sort((a, b) => Number(b.late) - Number(a.late) || (b.buffers ?? -1) - (a.buffers ?? -1))
    .map((probe) => [
      code(literals(probe.params)),
      probe.selector,
      words(probe.late ? "refused_time" : probe.outcome),
      count(probe.rows),
      count(probe.unusable_entries),
      duration(probe.seconds),
      count(probe.buffers),
    ]);

/** @type {(sweeps: Sweep[]) => Child[][]} */
const suspectRows = (sweeps) =>
  sweeps
    .flatMap((sweep) => sweep.suspects)
    .sort((a, b) => (b.latest_buffers ?? b.buffers) - (a.latest_buffers ?? a.buffers))
    .map((suspect) => [
      html("div", {}, suspect.params ? code(literals(suspect.params)) : "No known owner", note(bounds(suspect))),
      html("div", {}, qualified(suspect.contract, suspect.selector), note(suspect.partition)),
      count(suspect.unusable_entries),
      count(suspect.buffers),
      count(suspect.latest_buffers),
    ]);

/** @type {(sweeps: Sweep[]) => Child[][]} */
const crowdedRows = (sweeps) =>
  sweeps
    .flatMap((sweep) => sweep.crowded)
    .sort((a, b) => Number(b.overflows) - Number(a.overflows) || b.rows - a.rows)
    .map(({ params, contract, selector, rows, overflows }) => [
      code(literals(params ?? [])),
      qualified(contract, selector),
      dotted(overflows && "overflows", count(rows)),
    ]);

/** @type {(sweep: Sweep) => Child[]} */
const sweepRow = ({ index, proven, complete, not_shown, gaps, finished_at, coverage }) => [
  html(
    "div",
    {},
    index,
    ...not_shown.map((reason) => note(reason)),
    ...gaps.map((gap) => note(`Ran out of time ${bounds(gap)}`)),
  ),
  badge(proven ? "proven" : "not_proven"),
  dotted(finished_at ? moment(finished_at) : "none yet", !!finished_at && !complete && "incomplete"),
  percent(coverage),
];

/** @type {(report: Report) => Child[]} */
export function rangesView({ selectors, sweeps }) {
  const probes = probeRows(selectors);
  return [
    probes.length === 0 && note("No range was probed."),
    ...section("Costliest probes", ["Range", "Selector", "Outcome", "Rows", "Unusable", "Time", "Buffers"], probes, 4),
    ...section("Suspects", ["Range", "Selector", "Unusable", "Buffers at first", "Latest"], suspectRows(sweeps), 3),
    ...section("Crowded ranges", ["Range", "Selector", "Rows"], crowdedRows(sweeps), 1),
    html("h3", {}, "Sweep"),
    sweeps.length === 0
      ? note("No index has been swept, so only the ranges probed are judged.")
      : note("Proven means that every range over budget is among the suspects."),
    sweeps.length > 0 && table(["Index", "Result", "Last pass", "Current pass"], sweeps.map(sweepRow), { figures: 1 }),
  ];
}
