/** @file The jobs, with their progress and what they gained. */

/** @import {Job} from "./types.js" */

import { html } from "./dom.js";
import { badge, code, facts, note } from "./widgets.js";
import { count, dotted, moment, words } from "./wording.js";

/** @type {(job: Job) => boolean} */
export const isOpen = ({ state }) => state === "queued" || state === "running";

/** @type {(job: Job) => Element} */
function progressRow({ progress }) {
  const { phase = null, done = null, total = null } = progress ?? {};
  const counted = done !== null && total !== null && total > 0;
  return html(
    "div",
    { class: "row" },
    html("progress", { "aria-label": "Progress", ...(counted ? { value: done, max: total } : {}) }),
    note(dotted(phase, counted && `${count(done)} of ${count(total)}`)),
  );
}

/** @type {(job: Job, stale: boolean) => Element} */
function jobItem(job, stale) {
  const open = isOpen(job);
  const cancel = { type: "button", "data-cancel": job.id, "aria-disabled": `${stale}` };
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
      open && html("button", { ...cancel, "aria-label": `Cancel job ${job.id}` }, "Cancel"),
    ),
    open && progressRow(job),
    job.message && html("p", {}, job.message),
    !open && !job.cleared_up && html("p", { class: "caution" }, "Something of it may be left on the server."),
    facts({
      "Buffers before": count(job.buffers_before),
      Predicted: job.predicted_buffers === null ? "no prediction" : count(job.predicted_buffers),
      After: open ? "not yet measured" : count(job.buffers_after),
    }),
  );
}

/**
 * Open jobs first, then the newest.
 * @type {(jobs: Job[], stale: boolean) => Element}
 */
export function jobsView(jobs, stale) {
  if (jobs.length === 0) return note("No job has been started.");
  const ordered = jobs.toSorted((a, b) => Number(isOpen(b)) - Number(isOpen(a)) || b.id - a.id);
  return html("ul", { class: "capped" }, ...ordered.map((job) => jobItem(job, stale)));
}
