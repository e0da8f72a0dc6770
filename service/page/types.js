/** @file The daemon's JSON, as far as the page reads it. Null means "not measured". Only the type checker loads this. */

/** @typedef {"ok" | "degraded" | "unknown" | "violated"} Status */
/** @typedef {"holds" | "violated" | "not_claimed" | "unknown"} Verdict */
/** @typedef {number | null} Figure */
/** @typedef {(string | null)[]} Key */
/** @typedef {{status: Status, targets: Record<string, {status: Status, contracts?: Record<string, Status>}>}} Health */
/** @typedef {{contract: string, name: string, verdicts: Record<string, Verdict | undefined>}} Subject */
/** @typedef {Subject & {buffer_budget: number, keys: string[], probes: Probe[]}} Selector */
/** @typedef {{checks: string | null, jobs: string | null, statements: string | null}} Obstacles Why each cannot be asked for. */

/**
 * @typedef {object} Probe
 * @property {Key} params
 * @property {"generic" | "custom"} plan_mode
 * @property {string} outcome
 * @property {Figure} rows
 * @property {Figure} seconds
 * @property {Figure} buffers
 * @property {Figure} index_buffers
 * @property {Figure} heap_buffers
 * @property {Figure} unusable_entries
 */

/**
 * @typedef {object} Holder
 * @property {string} kind
 * @property {number | null} pid
 * @property {string | null} name
 * @property {string | null} user
 * @property {string | null} application
 * @property {string | null} database
 * @property {string | null} state
 * @property {Figure} xid_age
 * @property {Figure} seconds
 * @property {boolean} lasting
 */

/** @typedef {{depth: number, text: string, fault: string | null}} PlanLine */

/**
 * @typedef {object} Finding
 * @property {string | null} clause
 * @property {string} cause
 * @property {Status} status
 * @property {string | null} contract
 * @property {string | null} selector
 * @property {string | null} read
 * @property {string | null} forget
 * @property {Key | null} params
 * @property {string} message
 * @property {string | null} detail
 * @property {string | null} hint
 * @property {PlanLine[] | null} plan
 * @property {{reason: string, until: string | null} | null} accepted
 */

/**
 * @typedef {object} Recommendation
 * @property {string} id
 * @property {string} action
 * @property {string} object
 * @property {string | null} sql
 * @property {string | null} rewrite
 * @property {string} reason
 * @property {Figure} buffers
 * @property {Figure} predicted_buffers
 * @property {{index_bytes: number, table_bytes: number, disk_bytes: number} | null} cost
 * @property {string[]} blocked_by
 * @property {string | null} range
 */

/**
 * @typedef {object} Job
 * @property {number} id
 * @property {string} recommendation
 * @property {string} action
 * @property {string} object
 * @property {"queued" | "running" | "succeeded" | "failed" | "cancelled"} state
 * @property {string | null} message
 * @property {{phase: string, done: Figure, total: Figure} | null} progress
 * @property {string | null} queued_at
 * @property {string | null} started_at
 * @property {Figure} buffers_before
 * @property {Figure} predicted_buffers
 * @property {Figure} buffers_after
 * @property {boolean} cleared_up
 * @property {string | null} range
 * @property {boolean} fell_short
 */

/** @typedef {{after: Key | null, through: Key | null, partition: string}} Stretch */
/** @typedef {{params: Key | null, contract: string | null, selector: string | null}} Owner */
/** @typedef {Stretch & Owner & {buffers: number, unusable_entries: number, latest_buffers: Figure}} Suspect */

/**
 * @typedef {object} Sweep
 * @property {string} contract
 * @property {string | null} selector
 * @property {string} index
 * @property {string | null} unchanged_at
 * @property {Figure} typical_buffers
 * @property {(Owner & {buffers: number})[]} costliest
 * @property {boolean} complete
 * @property {boolean} proven
 * @property {string[]} not_shown
 * @property {Figure} coverage
 * @property {string | null} finished_at
 * @property {Suspect[]} suspects
 * @property {(Owner & {rows: number, overflows: boolean})[]} crowded
 * @property {Stretch[]} gaps
 */

/**
 * @typedef {object} Report
 * @property {Status} status
 * @property {string | null} checked_at
 * @property {Figure} seconds
 * @property {{version: string, database: string, standby: boolean} | null} server
 * @property {Selector[]} selectors
 * @property {Subject[]} reads
 * @property {Subject[]} forgets
 * @property {Holder[]} horizon
 * @property {boolean} horizon_measured
 * @property {Finding[]} findings
 * @property {Recommendation[]} recommendations
 * @property {Sweep[]} sweeps
 * @property {Forecast[]} forecasts
 * @property {string[]} unproven
 */

/** @typedef {"buffers" | "rows"} Limit */
/** @typedef {Owner & {limit: Limit, now: number, most: number, per_hour: number, reaches_at: string, points: number, since: string}} Forecast */
/** @typedef {[at: number, buffers: number, rows: number]} Point */
/** @typedef {Owner & {buffer_budget: number, row_limit: Figure, points: Point[]}} Series */

/**
 * @typedef {object} IncidentFacts
 * @property {number} id
 * @property {string} began_at
 * @property {string | null} ended_at
 * @property {Status} status
 * @property {string | null} object
 * @property {string[]} causes
 * @property {Figure} worst_buffers
 * @property {{text: string} | null} holder
 * @property {number[]} jobs
 * @property {number} relapses
 * @property {number} owners
 * @property {string | null} last_seen_at
 * @property {boolean | null} end_observed
 */
/** @typedef {Owner & IncidentFacts} Incident */

/**
 * @typedef {object} Timeline Its times are milliseconds since 1970.
 * @property {number} since
 * @property {number} until
 * @property {number} step
 * @property {[at: number, status: Status][]} statuses
 * @property {Series[]} series
 * @property {Incident[]} incidents
 */

export {};

/**
 * @typedef {object} Fix
 * @property {string} message
 * @property {string | null} sql
 * @property {string | null} rewrite
 * @property {"measured" | "planned" | "untested"} tested
 * @property {Figure} before
 * @property {Figure} after
 */

/**
 * @typedef {object} Proof
 * @property {{number: number, holds_for: string}[]} parameters
 * @property {number} probed
 * @property {number} bounded
 * @property {{buffers: number, premises: string[]} | null} bound
 */

/**
 * @typedef {object} Statement
 * @property {string} id
 * @property {string} name
 * @property {string} sql
 * @property {string | null} role
 * @property {Status} status
 * @property {boolean} proven
 * @property {boolean} known
 * @property {string} growth
 * @property {string | null} cause
 * @property {string} reason
 * @property {Figure} calls
 * @property {Figure} share
 * @property {number} buffer_budget
 * @property {{buffers: number, cut_short: boolean} | null} worst
 * @property {string} worst_for
 * @property {number} hurt_owners
 * @property {boolean} hurts_every_owner
 * @property {{buffers_per_call: number} | null} recorded
 * @property {string[]} not_shown
 * @property {number[]} spread
 * @property {PlanLine[]} plan
 * @property {{psql: string} | null} witness
 * @property {Proof | null} proof
 * @property {Fix | null} fix
 * @property {string[]} notes
 * @property {string[]} assumed
 * @property {{owner: string, buffers: number}[]} [hurt_for]
 * @property {{reason: string, until: string | null} | null} [accepted] Only the daemon has this, and those that follow.
 * @property {string | null} [hurts_since]
 * @property {string} [audited_at]
 * @property {[number, number][]} [means]
 * @property {string | null} [as_contract]
 */

/**
 * @typedef {object} Workload
 * @property {Status} status
 * @property {string | null} failure
 * @property {Statement[]} statements
 * @property {{sql: string, cures: string[]}[]} indexes
 * @property {string[]} warnings
 * @property {{never_audited: number}} pass
 */
