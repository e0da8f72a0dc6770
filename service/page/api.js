/** @file Requests to the daemon, and the token that they carry. */

/** @import {Health, Job, Obstacles, Report, Timeline, Workload} from "./types.js" */

const TOKEN_KEY = "scanbound.token";
const POLL_TIMEOUT_MS = 8_000;
const ACTION_TIMEOUT_MS = 120_000;

/** A request that the daemon refused or did not answer. */
export class Failure extends Error {
  /**
   * @param {number | null} status The HTTP status; null if no answer came from the daemon.
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @returns {boolean} */
export const hasToken = () => sessionStorage.getItem(TOKEN_KEY) !== null;

/** @type {(token: string) => void} */
export const keepToken = (token) => sessionStorage.setItem(TOKEN_KEY, token);

/** @returns {void} */
export const forgetToken = () => sessionStorage.removeItem(TOKEN_KEY);

/**
 * @template T
 * @param {string} method
 * @param {string} url
 * @param {Record<string, string>} headers
 * @param {string | null} sent
 * @returns {Promise<T>}
 */
async function request(method, url, headers, sent = null) {
  const signal = AbortSignal.timeout(method === "GET" ? POLL_TIMEOUT_MS : ACTION_TIMEOUT_MS);
  const response = await fetch(url, { method, headers, body: sent, signal, cache: "no-store" }).catch(() => null);
  const body = await response?.json().catch(() => null);
  // /health answers 503 with its usual body.
  if (body && (response?.ok || body.targets)) return body;
  if (response && typeof body?.error === "string") throw new Failure(response.status, body.error);
  throw new Failure(null, `The daemon cannot be reached${response ? ` (HTTP ${response.status})` : ""}`);
}

/**
 * @template T
 * @param {string} method
 * @param {string} path
 * @param {string} target
 * @param {Record<string, string>} query
 * @param {string | null} body
 * @returns {Promise<T>}
 */
function call(method, path, target, query = {}, body = null) {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const pairs = Object.entries({ target, ...query }).map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
  const url = `api/v1/${path}?${pairs.join("&")}`;
  return request(method, url, token === null ? {} : { Authorization: `Bearer ${token}` }, body);
}

/** @type {() => Promise<Health>} */
export const health = () => request("GET", "health", {});

/** @type {(target: string) => Promise<Report>} */
export const report = (target) => call("GET", "report", target);

/** @type {(target: string, since: string) => Promise<Timeline>} */
export const timeline = (target, since) => call("GET", "timeline", target, { since });

/** @type {(target: string) => Promise<Obstacles>} */
export const obstacles = (target) => call("GET", "obstacles", target);

/** @type {(target: string) => Promise<{jobs: Job[]}>} */
export const jobs = (target) => call("GET", "jobs", target);

/** @type {(target: string) => Promise<unknown>} */
export const checkNow = (target) => call("POST", "checks", target);

/** @type {(target: string, id: string) => Promise<unknown>} */
export const apply = (target, id) => call("POST", `recommendations/${encodeURIComponent(id)}/apply`, target);

/** @type {(target: string, id: string) => Promise<unknown>} */
export const cancel = (target, id) => call("DELETE", `jobs/${encodeURIComponent(id)}`, target);

/** @type {(target: string) => Promise<Workload>} */
export const statements = (target) => call("GET", "statements", target);

/** @type {(target: string, id: string, reason: string, until: string | null) => Promise<unknown>} */
export const accept = (target, id, reason, until) =>
  call("POST", `statements/${encodeURIComponent(id)}/accept`, target, {}, JSON.stringify({ reason, until }));
