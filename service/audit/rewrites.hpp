#pragma once

#include "audit/audit.hpp"
#include "audit/examiner.hpp"

namespace scanbound::audit {

/// A rewrite that helps only once an index serves it.
struct PendingRewrite {
  std::string advice;
  std::string rewrite;
  advice::Sample call;  ///< The costliest, rewritten.
  sql::Plan plan;
};

/// What is left for indexes to do.
struct Remainder {
  bool wants_index = true;
  std::optional<PendingRewrite> pending;
};

/// Names the construct that makes a statement hurt, and tries its rewrite on the audited database. `plan` is that of
/// its costliest call. Throws Error if the server is lost.
Remainder try_rewrites(Entry& entry, const sql::Plan& plan, Examiner& examiner);

/// For a plan flip: names the index that the planner passed over, and a setting that was seen to make it take that.
void name_passed_over_index(Entry& entry, Examiner& examiner);

/// For a statement within budget that reads every partition of a table.
void note_missing_partition_key(Entry& entry);

}  // namespace scanbound::audit
