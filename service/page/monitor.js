/** @file Polls the daemon, and keeps what it last said. */

/** @import {Target} from "./targets.js" */
/** @import {Job, Obstacles, Report, Timeline, Workload} from "./types.js" */

import * as api from "./api.js";
import { isOpen } from "./jobs.js";
import { ranked } from "./targets.js";

const IDLE_MS = 5000;
const BUSY_MS = 1000;

/**
 * @typedef {object} Detail
 * @property {Report} report
 * @property {Job[]} jobs
 * @property {Obstacles} obstacles
 * @property {Timeline | null} timeline
 * @property {Workload | null} workload Null unless it is watched.
 * @property {string} span How far back the timeline goes.
 * @property {number} fetchedAt
 */

/**
 * The timeline is long, so it is fetched again only after a new check. The page is of use without it.
 * @type {(target: string, span: string, last: Detail | null) => Promise<Detail>}
 */
async function fetchDetail(target, span, last) {
  // Jobs first, so that a job is never shown as ended beside a report from before it.
  const [{ jobs }, obstacles] = await Promise.all([api.jobs(target), api.obstacles(target)]);
  const report = await api.report(target);
  const kept = last?.report.checked_at === report.checked_at && last.span === span ? last.timeline : null;
  const timeline = kept ?? (await api.timeline(target, span).catch(() => null));
  const workload = obstacles.statements === null ? await api.statements(target) : null;
  return { report, jobs, obstacles, timeline, workload, span, fetchedAt: Date.now() };
}

export class Monitor {
  /** @type {Target[]} */
  targets = [];
  /** @type {string | null} */
  chosen = null;
  /** @type {Detail | null} The chosen target's. It is stale while there is a failure. */
  detail = null;
  /** @type {api.Failure | null} Why the last poll failed. */
  failure = null;
  /** How far back the timeline is to go. */
  span = "1d";

  #round = 0;
  #timer = 0;
  #changed;

  /** @param {() => void} changed Called whenever there is something new to show. */
  constructor(changed) {
    this.#changed = changed;
  }

  /**
   * Drops what is known of the chosen target, and turns to this one; or to the worst, if none is named.
   * @param {string | null} target
   * @returns {void}
   */
  choose(target) {
    this.chosen = target;
    this.detail = null;
    void this.poll();
    this.#changed();
  }

  /**
   * Polls now, and goes on polling. The answers to a poll that was already under way are dropped.
   * @returns {Promise<void>}
   */
  async poll() {
    const round = ++this.#round;
    clearTimeout(this.#timer);
    try {
      const targets = ranked(await api.health());
      if (round !== this.#round) return;
      this.targets = targets;
      this.chosen ??= targets.at(0)?.name ?? null;
      if (this.chosen !== null && !targets.some(({ name }) => name === this.chosen))
        throw new api.Failure(404, "This daemon has no target of that name. Choose one from the list");
      const detail = this.chosen === null ? null : await fetchDetail(this.chosen, this.span, this.detail);
      if (round !== this.#round) return;
      this.detail = detail;
      this.failure = null;
    } catch (error) {
      if (round !== this.#round) return;
      this.failure = error instanceof api.Failure ? error : new api.Failure(null, "The daemon's answer makes no sense");
      const { status } = this.failure;
      if (status === null) this.targets = this.targets.map(({ name }) => ({ name, status: "unknown", contracts: {} }));
      if (status === 401) api.forgetToken();
      if (status === 401 || status === 403 || status === 404) this.detail = null;
    }
    this.#timer = setTimeout(() => this.poll(), this.detail?.jobs.some(isOpen) ? BUSY_MS : IDLE_MS);
    this.#changed();
  }
}
