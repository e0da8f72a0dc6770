/** @file Each selector's buffers against its budget, now and in past checks. */

/** @import {Figure, PastCheck, Probe, Selector} from "./types.js" */

import { html, svg } from "./dom.js";
import { note } from "./widgets.js";
import { count, dotted, literals, NOT_MEASURED, qualified, words } from "./wording.js";

/** @typedef {Probe & {buffers: number}} Measured */
/** @typedef {[kind: keyof typeof PARTS, buffers: number][]} Split */

const PARTS = { index: "index", live: "live", wasted: "wasted", other: "TOAST and other", unsplit: "not split" };
const SPARK = { checks: 120, width: 120, height: 28, margin: 2 };

/** @type {(selector: Selector, mode: Probe["plan_mode"]) => Measured | undefined} */
const costliest = ({ probes }, mode) =>
  probes
    .flatMap(({ buffers, ...probe }) => (probe.plan_mode === mode && buffers !== null ? [{ ...probe, buffers }] : []))
    .sort((a, b) => b.buffers - a.buffers)[0];

/**
 * No counter tells which heap visits were wasted, so they are shared out between live rows and unusable entries.
 * @type {(probe: Measured) => Split}
 */
function split({ buffers, index_buffers: index, heap_buffers: heap, rows, unusable_entries: unusable }) {
  if (index === null || heap === null) return [["unsplit", buffers]];
  const wasted = rows === null || unusable === null ? null : Math.round((heap * unusable) / (rows + unusable || 1));
  /** @type {Split} */
  const parts = [["index", index]];
  if (wasted === null) parts.push(["unsplit", heap]);
  else parts.push(["live", heap - wasted], ["wasted", wasted]);
  if (buffers > index + heap) parts.push(["other", buffers - index - heap]);
  return parts;
}

/**
 * @param {Split} parts
 * @param {number} budget
 * @param {number} span How many budgets the full width stands for.
 * @returns {Element}
 */
function bar(parts, budget, span) {
  /** @type {(buffers: number) => string} */
  const across = (buffers) => `${(100 * buffers) / (budget * span)}%`;
  let before = 0;
  const segments = parts.map(([kind, buffers]) => {
    const segment = svg("rect", { class: kind, x: across(before), width: across(buffers), y: 3, height: 10 });
    before += buffers;
    return segment;
  });
  return svg(
    "svg",
    { class: "bar", "aria-hidden": "true" },
    svg("rect", { class: "track", width: "100%", y: 3, height: 10, rx: 2 }),
    ...segments,
    svg("line", { class: "budget", x1: across(budget), x2: across(budget), y1: 0, y2: 16 }),
  );
}

/**
 * A check that measured nothing leaves a gap.
 * @type {(values: Figure[], budget: number) => Element}
 */
function sparkline(values, budget) {
  const measured = values.filter((value) => value !== null);
  if (measured.length === 0) return note("no history");
  const { width, height, margin } = SPARK;
  const most = Math.max(...measured);
  /** @type {(value: number) => number} */
  const y = (value) => height - margin - ((height - 2 * margin) * value) / Math.max(most, budget);
  const step = width / Math.max(1, values.length - 1);
  const path = values.map((value, i) => {
    if (value === null) return "";
    const point = `${(width - (values.length - 1 - i) * step).toFixed(1)} ${y(value).toFixed(1)}`;
    return i === 0 || values[i - 1] === null ? `M${point}h0` : `L${point}`;
  });
  const label = `Last ${values.length} checks: ${count(Math.min(...measured))} to ${count(most)} buffers`;
  return svg(
    "svg",
    { class: "spark", width, height, role: "img" },
    svg("title", {}, label),
    svg("line", { x1: 0, x2: width, y1: y(budget), y2: y(budget) }),
    svg("path", { d: path.join("") }),
  );
}

/** @type {(selector: Selector, history: PastCheck[], span: number) => Element} */
function selectorRow(selector, history, span) {
  const { contract, name, buffer_budget: budget } = selector;
  const probe = costliest(selector, "generic");
  const custom = costliest(selector, "custom");
  const parts = probe ? split(probe) : [];
  const over = !!probe && probe.buffers > budget;
  const past = history.map(
    (check) => check.selectors.find((each) => each.contract === contract && each.name === name)?.buffers ?? null,
  );
  const caption = dotted(
    ...parts.map(([kind, buffers]) => `${count(buffers)} ${PARTS[kind]}`),
    !!probe && probe.outcome !== "answered" && words(probe.outcome),
    !!custom && custom.buffers > (probe?.buffers ?? -1) && `custom plan: ${count(custom.buffers)}`,
  );
  return html(
    "li",
    { class: "gauge" },
    html("div", {}, qualified(contract, name), !!probe && note(literals(probe.params))),
    html("div", {}, !!probe && bar(parts, budget, span), note(caption)),
    html(
      "div",
      { class: "figure" },
      html("strong", { class: over ? "problem" : null }, probe ? count(probe.buffers) : NOT_MEASURED),
      note(`${over ? "over" : "budget"} ${count(budget)}`),
    ),
    sparkline(past, budget),
  );
}

/** @type {(selectors: Selector[], history: PastCheck[]) => Element[]} */
export function buffersView(selectors, history) {
  if (selectors.length === 0) return [note("No selector was measured.")];
  // One scale for all bars, so that the budget marks line up.
  const span = Math.max(
    1.1,
    ...selectors.map((each) => (costliest(each, "generic")?.buffers ?? 0) / each.buffer_budget),
  );
  const legend = Object.entries({ ...PARTS, budget: "budget" })
    .filter(([kind]) => kind !== "unsplit")
    .map(([kind, label]) => html("span", { class: `swatch ${kind}` }, label));
  const recent = history.slice(-SPARK.checks);
  return [
    html("ul", {}, ...selectors.map((selector) => selectorRow(selector, recent, span))),
    html("p", { class: "row muted legend" }, ...legend, "The costliest generic probe. Live and wasted are estimates."),
  ];
}
