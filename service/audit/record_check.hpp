#pragma once

#include "audit/subject.hpp"

// Holds a statement's budget and its probes against the record. These do no I/O.

namespace scanbound::audit {

/// A call that returns many rows may take this many buffers for each, whatever its budget.
inline constexpr std::int64_t most_buffers_for_a_row = 20;

/// Whether the calls cost so much on average that this alone is an alarm: more than the budget, and more than 20
/// buffers for each row.
bool shows_harm(const Subject& subject, const workload::Usage& usage);

/// Why the probes cannot be the calls that the record counts: these cost more than any probe did, or return rows where
/// no probe found any. Empty if they agree, or if there is no record or no probe.
std::string disagreement(const Subject& subject);

/// Whether even the cheapest probe, with its guessed values, cost far more than the record's mean.
bool guesses_cost_far_more(const Subject& subject);

/// Whether the probes are over budget only for values that were guessed, and that the record speaks against.
bool is_misled(const Subject& subject);

/// `5,500 buffers a call for 20 rows, over 31 calls since 2027-01-04 09:00:00 UTC`
std::string usage_text(const workload::Usage& usage);

}  // namespace scanbound::audit
