/** @file What has happened, and what is foreseen: statuses, incidents, jobs, and a chart for each range. */

/** @import {Child} from "./dom.js" */
/** @import {Forecast, Incident, Job, Owner, Report, Series, Timeline} from "./types.js" */

import { addressOf, here } from "./address.js";
import { explained } from "./causes.js";
import { seriesChart, statusChart } from "./chart.js";
import { html } from "./dom.js";
import { badge, facts, note, rangeOf } from "./widgets.js";
import { count, dotted, duration, moment, qualified, words } from "./wording.js";

const SPANS = { "1h": "Hour", "1d": "Day", "7d": "Week", "90d": "90 days" };
const MOST_INCIDENTS = 50;
const MOST_CHARTS = 24;

/** @type {(chosen: string) => Element[]} */
export const spansView = (chosen) =>
  Object.entries(SPANS).map(([span, label]) =>
    html("button", { type: "button", "data-span": span, "aria-pressed": `${span === chosen}` }, label),
  );

/** @type {(owner: Owner) => string} */
const identity = ({ contract, selector, params }) => JSON.stringify([contract, selector, params]);

/** @type {(incident: Incident) => string} */
function lasted({ began_at, ended_at, last_seen_at, end_observed }) {
  const until = (/** @type {string} */ end) => duration((Date.parse(end) - Date.parse(began_at)) / 1000);
  if (ended_at === null) return "still going on";
  if (end_observed) return `for ${until(ended_at)}, until ${moment(ended_at)}`;
  return `for at least ${until(last_seen_at ?? began_at)}; nobody observed its end`;
}

/** @type {(incident: Incident, report: Report, jobs: Job[]) => Element} */
function incidentItem(incident, report, jobs) {
  const { id, status, contract, selector, began_at, owners, relapses, worst_buffers } = incident;
  const done = incident.jobs.map((number) => {
    const job = jobs.find((each) => each.id === number);
    return job ? `${number} (${words(job.action)}, ${job.state})` : `${number}`;
  });
  return html(
    "li",
    { class: "entry incident", "data-key": id },
    html(
      "div",
      { class: "row" },
      badge(status),
      html("strong", {}, qualified(contract, selector) || "The server"),
      rangeOf(report, incident) ?? incident.object,
      note(
        html("a", { href: addressOf({ incident: `${id}` }) }, moment(began_at)),
        " · ",
        dotted(lasted(incident), relapses > 0 && `came back ${relapses} times`),
      ),
    ),
    facts({
      Causes: incident.causes.map(explained).join("; "),
      Hurt: owners > 1 && `${count(owners)} owners, of whom this is the worst`,
      Worst: worst_buffers !== null && `${count(worst_buffers)} buffers`,
      Holder: incident.holder?.text ?? null,
      Jobs: done.join(", "),
    }),
  );
}

/** @type {(forecast: Forecast) => string} */
const foretold = ({ most, limit, reaches_at, per_hour, points, since }) =>
  `It will reach its ${count(most)} ${limit} at about ${moment(reaches_at)}: it has risen by ${count(per_hour)} an hour, over ${points} points since ${moment(since)}.`;

/** @type {(series: Series) => number} */
const share = ({ points, buffer_budget }) => Math.max(...points.map(([, buffers]) => buffers)) / buffer_budget;

/** @type {(timeline: Timeline, report: Report, span: {from: number, to: number}) => Child[]} */
function charts({ series }, report, span) {
  const forecasts = Map.groupBy(report.forecasts, identity);
  const ranges = series
    .filter(({ params }) => params !== null)
    .sort((a, b) => Number(forecasts.has(identity(b))) - Number(forecasts.has(identity(a))) || share(b) - share(a));
  const items = ranges.slice(0, MOST_CHARTS).map((each) => {
    const forecast = forecasts.get(identity(each))?.[0];
    return html(
      "li",
      { "data-key": identity(each) },
      html("div", { class: "row" }, html("strong", {}, qualified(each.contract, each.selector)), rangeOf(report, each)),
      seriesChart(each, forecast?.limit ?? "buffers", forecast, span),
      !!forecast && html("p", { class: "caution" }, foretold(forecast)),
    );
  });
  return [
    html("ul", { class: "charts" }, ...items),
    ranges.length > MOST_CHARTS && note(`And ${count(ranges.length - MOST_CHARTS)} cheaper ranges.`),
  ];
}

/** @type {(timeline: Timeline | null, report: Report, jobs: Job[]) => Child[]} */
export function timelineView(timeline, report, jobs) {
  if (!timeline) return [note("The history cannot be read.")];
  const first = timeline.statuses.at(0);
  if (!first) return [note("No check was made in that time.")];
  // A point stands for a whole step, and is stamped with the time of its worst check.
  const start = timeline.step > 0 ? first[0] - (first[0] % timeline.step) : first[0];
  const from = Math.min(start, ...timeline.series.map(({ points }) => points[0]?.[0] ?? start));
  const span = { from: Math.max(timeline.since, from), to: timeline.until };
  // The one that the address names comes first, then those that are open, the worst first, and then the newest.
  /** @type {(incident: Incident) => number} */
  const rank = ({ id, ended_at, worst_buffers }) =>
    `${id}` === here().incident ? Number.MAX_SAFE_INTEGER : ended_at === null ? 1 + (worst_buffers ?? 0) : 0;
  const incidents = timeline.incidents.toReversed().sort((a, b) => rank(b) - rank(a));
  return [
    statusChart(timeline, jobs, span),
    html(
      "p",
      { class: "row muted" },
      ...["ok", "degraded", "violated", "unknown"].map((status) =>
        html("span", { class: `swatch is-${status}` }, status),
      ),
      html("span", { class: "swatch budget" }, "a job"),
      timeline.step > 0 && `Each point is the worst of ${duration(timeline.step / 1000)}.`,
    ),
    html("h3", {}, "Incidents"),
    incidents.length === 0
      ? note("There was none in that time.")
      : html(
          "ul",
          { class: "capped" },
          ...incidents.slice(0, MOST_INCIDENTS).map((each) => incidentItem(each, report, jobs)),
        ),
    incidents.length > MOST_INCIDENTS &&
      note(`And ${count(incidents.length - MOST_INCIDENTS)} earlier ones: see scanbound history.`),
    html("h3", {}, "Ranges"),
    ...charts(timeline, report, span),
  ];
}
