/** @file Charts over time. They stretch to any width, so their labels are HTML beside them. */

/** @import {Forecast, Job, Limit, Series, Timeline} from "./types.js" */

import { html, svg } from "./dom.js";
import { count, moment, words } from "./wording.js";

/** @typedef {{from: number, to: number}} Span */

const HOUR = 3_600_000;
const BOX = { viewBox: "0 0 1000 100", preserveAspectRatio: "none", role: "img" };

/** @type {(span: Span, at: number) => number} */
const across = ({ from, to }, at) => (1000 * (at - from)) / Math.max(1, to - from);

/** @type {(span: Span) => Element} */
const axis = ({ from, to }) =>
  html("p", { class: "axis muted" }, html("span", {}, moment(from)), html("span", {}, moment(to)));

/**
 * Points further apart than this have a time between them in which nothing was measured.
 * @type {(times: number[]) => number}
 */
function longestPause(times) {
  const pauses = times.slice(1).map((at, i) => at - (times[i] ?? at));
  return 4 * (pauses.toSorted((a, b) => a - b)[Math.floor(pauses.length * 0.75)] ?? Number.POSITIVE_INFINITY);
}

/**
 * The status of each check as a band, with a mark for each job.
 * @type {(timeline: Timeline, jobs: Job[], span: Span) => Element}
 */
export function statusChart({ statuses, step }, jobs, span) {
  const pause = Math.min(HOUR, longestPause(statuses.map(([at]) => at)));
  const bands = statuses.map(([at, status], i) => {
    const end = Math.min(statuses[i + 1]?.[0] ?? span.to, step > 0 ? at - (at % step) + step : at + pause);
    const start = step > 0 ? Math.max(span.from, at - (at % step)) : at;
    const x = across(span, start);
    const place = { x, width: Math.max(1, across(span, end) - x), y: 30, height: 70 };
    return svg("rect", { class: `is-${status}`, ...place }, svg("title", {}, `${moment(at)}: ${status}`));
  });
  const marks = jobs.flatMap(({ id, action, started_at }) => {
    const x = across(span, Date.parse(started_at ?? ""));
    const title = svg("title", {}, `Job ${id}: ${words(action)}`);
    return x >= 0 ? [svg("line", { class: "job-mark", x1: x, x2: x, y1: 0, y2: 100 }, title)] : [];
  });
  return html(
    "div",
    {},
    svg("svg", { ...BOX, class: "band", "aria-label": "Status over time" }, ...bands, ...marks),
    axis(span),
  );
}

/** @type {(series: Pick<Series, "points" | "buffer_budget" | "row_limit">, limit: Limit, forecast: Forecast | undefined, past: Span) => Element} */
export function seriesChart({ points, buffer_budget, row_limit }, limit, forecast, past) {
  const most = limit === "rows" ? (row_limit ?? 0) : buffer_budget;
  const values = points.map(([at, buffers, rows]) => ({ at, value: limit === "rows" ? rows : buffers }));
  const peak = Math.max(...values.map(({ value }) => value));
  const reached = forecast ? Date.parse(forecast.reaches_at) : past.to;
  const span = { from: past.from, to: Math.max(past.to, Math.min(reached, past.to + 3 * (past.to - past.from))) };
  /** @type {(value: number) => number} */
  const up = (value) => 97 - (92 * value) / Math.max(1, peak, most);
  const pause = longestPause(values.map(({ at }) => at));
  const path = values.map(({ at, value }, i) => {
    const point = `${across(span, at).toFixed(1)} ${up(value).toFixed(1)}`;
    return i === 0 || at - (values[i - 1]?.at ?? at) > pause ? `M${point}h0` : `L${point}`;
  });
  const last = values.at(-1);
  const label = `Peak ${count(peak)} ${limit}; the dashed line is the limit, ${count(most)}`;
  return html(
    "div",
    {},
    svg(
      "svg",
      { ...BOX, class: "chart", "aria-label": label },
      svg("line", { class: "limit", x1: 0, x2: 1000, y1: up(most), y2: up(most) }),
      svg("path", { d: path.join("") }),
      !!forecast &&
        !!last &&
        svg("line", {
          class: "forecast",
          x1: across(span, last.at),
          y1: up(last.value),
          x2: across(span, reached),
          y2: up(most),
        }),
    ),
    axis(span),
    html("p", { class: "muted" }, `${label}.`),
  );
}
