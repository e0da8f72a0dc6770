/** @file Puts what the monitor knows on the page. */

/** @import {Detail, Monitor} from "./monitor.js" */
/** @import {Report} from "./types.js" */

import { here } from "./address.js";
import { hasToken } from "./api.js";
import { buffersView } from "./buffers.js";
import { clausesView } from "./clauses.js";
import { byId, show } from "./dom.js";
import { findingsView, verdictView } from "./findings.js";
import { horizonView } from "./horizon.js";
import { jobsView } from "./jobs.js";
import { showWorkload } from "./pane.js";
import { rangesView } from "./ranges.js";
import { recommendationsView } from "./recommendations.js";
import { tally, targetsView } from "./targets.js";
import { spansView, timelineView } from "./timeline.js";
import { badge, WORST_FIRST } from "./widgets.js";
import { dotted, duration, moment } from "./wording.js";
import { stateOf, workloadVerdict } from "./workload.js";

const FILTER_FROM = 10;
const CONTRACT_SECTIONS = ["clauses", "buffers", "recommendations", "ranges", "horizon"];
/** All that can name a tenant. */
const FILLED = [...CONTRACT_SECTIONS, "jobs", "timeline", "findings", "chosen", "overview", "statements"];

/**
 * Shows a message, or hides its element if there is none.
 * @type {(id: string, message: string | null) => void}
 */
export function announce(id, message) {
  byId(id).hidden = message === null;
  show(id, message);
}

/** @type {(report: Report) => string} */
function provenance({ checked_at, seconds, server, findings }) {
  if (checked_at === null) return "There is no recent check.";
  if (findings.some(({ cause }) => cause === "stale_evidence"))
    return `The last check was at ${moment(checked_at)}, and the next has not ended yet.`;
  return dotted(
    `Checked at ${moment(checked_at)}, in ${duration(seconds)}`,
    server ? `database ${server.database}` : "the server was not reached",
    server && `PostgreSQL ${server.version}`,
    !!server?.standby && "standby",
  );
}

/** @type {(monitor: Monitor) => string | null} */
function trouble({ failure, detail }) {
  if (failure === null || failure.status === 401) return null;
  const since = detail ? ` What follows is from ${moment(detail.fetchedAt)}, and may no longer be true.` : "";
  if (failure.status === 404) return `${failure.message}.`;
  return failure.status === 403 ? `Refused: ${failure.message}.` : `${failure.message}. Trying again.${since}`;
}

/** @type {(monitor: Monitor) => void} */
function renderTargets({ targets, chosen }) {
  const filter = /** @type {HTMLInputElement} */ (byId("filter"));
  filter.hidden = targets.length < FILTER_FROM && filter.value === "";
  show("tally", tally(targets));
  show("targets", ...targetsView(targets, chosen, filter.value));
}

/** @type {(monitor: Monitor) => void} */
function renderHeader({ targets, chosen, detail, failure }) {
  const current = failure ? null : detail?.report;
  const workload = failure ? null : detail?.workload;
  const status =
    WORST_FIRST.find((each) => each === current?.status || each === workload?.status) ??
    targets.find(({ name }) => name === chosen)?.status ??
    "unknown";
  document.title = dotted(chosen && `${chosen}: ${status}`, "Scanbound");
  show("name", chosen ?? "No target");
  show("status", badge(status));
  show("checked", detail && provenance(detail.report));
  // A statement's incident is in the report too, under a contract's name.
  const tellsMore =
    current && (!workload || (workload.status === "ok" && (current.status !== "ok" || current.forecasts.length > 0)));
  show("verdict", ...(tellsMore ? verdictView(current) : []), " ", ...(workload ? workloadVerdict(workload) : []));
  byId("check").hidden = detail === null;
  const obstacle = detail?.obstacles.checks ?? null;
  byId("check").ariaDisabled = `${obstacle !== null || byId("check").ariaBusy === "true"}`;
  show("check-obstacle", obstacle && `No check on demand: ${obstacle}.`);
  byId("token-forget").hidden = !hasToken();
}

/** @type {(wanted: boolean) => void} */
function renderTokenForm(wanted) {
  const form = byId("token-form");
  const appears = wanted && form.hidden;
  form.hidden = !wanted;
  if (appears) byId("token").focus();
}

/** @type {(monitor: Monitor) => void} */
function renderWorkload({ detail }) {
  const workload = detail?.workload;
  const chosen = workload?.statements.find(({ id }) => id === here().statement);
  byId("accept").hidden = !chosen || stateOf(chosen) !== "hurting" || detail?.obstacles.checks !== null;
  // A workload with no incident has no contract either, and then these sections are empty.
  const isBare = !!workload && detail?.report.selectors.length === 0;
  for (const id of CONTRACT_SECTIONS) byId(id).closest("section")?.toggleAttribute("hidden", isBare);
  showWorkload(workload);
}

/** @type {(detail: Detail, stale: boolean) => void} */
function renderDetail({ report, jobs, obstacles, timeline, span }, stale) {
  const obstacle = stale ? "the daemon does not answer" : obstacles.jobs;
  byId("report").classList.toggle("stale", stale);
  show("clauses", ...clausesView(report));
  show("buffers", ...buffersView(report.selectors));
  show("recommendations", recommendationsView(report, jobs, obstacle));
  show("jobs", jobsView(jobs, obstacle));
  show("spans", ...spansView(span));
  show("timeline", ...timelineView(timeline, report, jobs));
  show("findings", findingsView(report));
  show("ranges", ...rangesView(report));
  show("horizon", horizonView(report));
}

/** @type {(monitor: Monitor) => void} */
export function render(monitor) {
  const { detail, failure } = monitor;
  announce("trouble", trouble(monitor));
  renderTargets(monitor);
  renderHeader(monitor);
  renderTokenForm(failure?.status === 401);
  byId("report").hidden = detail === null;
  if (detail) renderDetail(detail, failure !== null);
  else for (const id of [...FILLED, "proposal"]) show(id);
  renderWorkload(monitor);
}
