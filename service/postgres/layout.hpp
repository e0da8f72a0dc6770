#pragma once

#include "postgres/subject.hpp"

namespace scanbound::postgres {

/// Reads a probed range once more, to see where its live rows lie: that is what maintenance would leave. Sets
/// `layout`, and `entry_size` if it lacks one, where that can be done. Never throws Error.
void measure_layout(const Subject& subject, const Selector& selector, const IndexFacts& index, RangeEvidence& evidence);

}  // namespace scanbound::postgres
