/** @file The jobs, with their progress and what they gained. */

/** @import {Job} from "./types.js" */

import { html } from "./dom.js";
import { badge, code, facts, note } from "./widgets.js";
import { count, dotted, duration, moment, words } from "./wording.js";

/** @type {(job: Job) => boolean} */
export const isOpen = ({ state }) => state === "queued" || state === "running";

/** @type {(job: Job, ahead: Job | undefined) => Element} */
function progressRow({ state, progress, started_at, queued_at }, ahead) {
  const since = Date.parse(started_at ?? queued_at ?? "");
  const elapsed = !Number.isNaN(since) && `${duration(Math.max(1, Math.round((Date.now() - since) / 1000)))} so far`;
  const turn = state === "queued" && `waiting for ${ahead ? `job ${ahead.id}` : "its turn"}`;
  const { phase = null, done = null, total = null } = progress ?? {};
  // A vacuum's count stands at its total while it goes on to the indexes.
  const counted = done !== null && total !== null && done < total;
  return html(
    "div",
    { class: "row" },
    html("progress", { "aria-label": "Progress", ...(counted ? { value: done, max: total } : {}) }),
    note(dotted(turn, phase, counted && `${count(done)} of ${count(total)}`, elapsed)),
  );
}

/** @type {(job: Job, running: Job | undefined, obstacle: string | null) => Element} */
function jobItem(job, running, obstacle) {
  const open = isOpen(job);
  const cancel = { type: "button", "data-cancel": job.id, "aria-disabled": `${obstacle !== null}` };
  return html(
    "li",
    { class: "entry", "data-key": job.id },
    html(
      "div",
      { class: "row" },
      badge(job.state),
      html("strong", {}, words(job.action)),
      code(job.object),
      note(dotted(`job ${job.id}`, job.queued_at && moment(job.queued_at))),
      open && obstacle && note(`It cannot be cancelled from here: ${obstacle}.`),
      open && html("button", { ...cancel, "aria-label": `Cancel job ${job.id}` }, "Cancel"),
    ),
    open && progressRow(job, running),
    job.message && html("p", job.fell_short ? { class: "caution" } : {}, job.message),
    !open && !job.cleared_up && html("p", { class: "caution" }, "Something of it may be left on the server."),
    facts({
      For: job.range,
      "Buffers before": count(job.buffers_before),
      Predicted: job.predicted_buffers === null ? "no prediction" : count(job.predicted_buffers),
      After: open ? "not yet measured" : count(job.buffers_after),
    }),
  );
}

/**
 * Open jobs first, then the newest.
 * @type {(jobs: Job[], obstacle: string | null) => Element}
 */
export function jobsView(jobs, obstacle) {
  if (jobs.length === 0) return note("No job has been started.");
  const ordered = jobs.toSorted((a, b) => Number(isOpen(b)) - Number(isOpen(a)) || b.id - a.id);
  const running = jobs.find(({ state }) => state === "running");
  return html("ul", { class: "capped" }, ...ordered.map((job) => jobItem(job, running, obstacle)));
}
