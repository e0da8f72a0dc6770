/** @file What each cause of an incident means. docs/findings.md has more. */

import { words } from "./wording.js";

/** @type {Record<string, string | undefined>} */
const MEANINGS = {
  no_limit: "the scan has no LIMIT",
  wrong_limit: "the LIMIT is not the contract's",
  offset: "an OFFSET makes it read the earlier pages too",
  range_overflow: "the range has more rows than the contract allows",
  deadline: "a call ran out of time",
  window_deadline: "a step of the sweep ran out of time",
  not_cancelled: "the server did not stop a call at its deadline",
  jit: "compiling the plan takes most of the time",
  row_lock_wait: "a call waited for a locked row",
  index_missing: "the contract's index does not exist",
  index_invalid: "the planner may not use the index",
  seq_scan: "the plan reads the whole table",
  bitmap_scan: "the plan collects the whole range before its LIMIT",
  sort: "the plan sorts the whole range before its LIMIT",
  wrong_index: "the plan reads another index",
  extra_node: "a step between the index and the LIMIT keeps it from stopping",
  range_not_in_index_cond: "the scan does not start or end at the range",
  range_not_leading: "the range is not one stretch of the index",
  plan_flip: "the planner chose a worse plan for this owner",
  whole_owner: "a call reads all of the owner's rows",
  other_owners: "a call reads past other owners' rows",
  filtered_rows: "a call passes over many rows that it does not return",
  toasted_values: "large values take pages of their own",
  partition_fanout: "a call searches many partitions",
  wide_keys: "the index's keys are so long that few fit on a page",
  visibility_map: "the table needs a VACUUM before an index alone can answer",
  other_relations: "most of the cost is in other tables",
  budget_too_small: "even a healthy call costs more than the budget",
  outside_preconditions: "the range has too many dead or deleted rows",
  over_budget: "a call visits more buffers than its budget",
  stretch_over_budget: "a stretch of the index is mostly dead entries or empty leaves",
  lock_held: "a table was locked for too long",
  horizon_held: "an old snapshot keeps dead rows from being removed",
  vacuum_needed: "dead rows wait for a VACUUM",
  thin_leaves: "deletes have left the index's pages nearly empty",
  index_corrupt: "the index is damaged",
  heap_corrupt: "the table is damaged",
  value_mismatch: "a stored value differs from its digest",
  collation_drift: "the collation has changed since the index was built",
};

/** @type {(cause: string) => string} */
export const explained = (cause) => (MEANINGS[cause] ? `${MEANINGS[cause]} (${words(cause)})` : words(cause));
