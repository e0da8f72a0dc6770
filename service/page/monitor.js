/** @file Polls the daemon, and keeps what it last said. */

/** @import {Target} from "./targets.js" */
/** @import {Job, PastCheck, Report} from "./types.js" */

import * as api from "./api.js";
import { isOpen } from "./jobs.js";
import { ranked } from "./targets.js";

const IDLE_MS = 5000;
const BUSY_MS = 1000;

/** @typedef {{report: Report, jobs: Job[], history: PastCheck[] | null, fetchedAt: number}} Detail */

/**
 * The history is long, so it is fetched again only after a new check. The page is of use without it.
 * @type {(target: string, last: Detail | null) => Promise<Detail>}
 */
async function fetchDetail(target, last) {
  // Jobs first, so that a job is never shown as ended beside a report from before it.
  const { jobs } = await api.jobs(target);
  const report = await api.report(target);
  const kept = last?.report.checked_at === report.checked_at ? last.history : null;
  const history = kept ?? (await api.history(target).catch(() => null))?.checks ?? null;
  return { report, jobs, history, fetchedAt: Date.now() };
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

  #round = 0;
  #timer = 0;
  #changed;

  /** @param {() => void} changed Called whenever there is something new to show. */
  constructor(changed) {
    this.#changed = changed;
  }

  /**
   * Drops what is known of the chosen target, and turns to this one; or to the worst, if there is no such target.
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
      if (!targets.some(({ name }) => name === this.chosen)) {
        this.chosen = targets.at(0)?.name ?? null;
        this.detail = null;
      }
      const detail = this.chosen === null ? null : await fetchDetail(this.chosen, this.detail);
      if (round !== this.#round) return;
      this.detail = detail;
      this.failure = null;
    } catch (error) {
      if (round !== this.#round) return;
      this.failure = error instanceof api.Failure ? error : new api.Failure(null, "The daemon's answer makes no sense");
      const { status } = this.failure;
      if (status === null) this.targets = this.targets.map(({ name }) => ({ name, status: "unknown", contracts: {} }));
      if (status === 401 || status === 403) this.detail = null;
    }
    this.#timer = setTimeout(() => this.poll(), this.detail?.jobs.some(isOpen) ? BUSY_MS : IDLE_MS);
    this.#changed();
  }
}
