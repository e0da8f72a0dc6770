#pragma once

#include "judge/range.hpp"

namespace scanbound {

/// What the generic probe of one range cost, and why. `unusable` and `churn_per_row` are lower bounds.
struct Cost {
  Walk total;
  std::optional<std::int64_t> live;  ///< Visible rows walked, filtered ones too.
  std::int64_t filtered = 0;
  std::optional<std::int64_t> unusable;
  std::optional<std::int64_t> surviving;  ///< Unusable entries that the second scan met again.
  std::optional<double> churn_per_row;
  std::vector<std::int64_t> inner_leaves;  ///< By IndexPart: leaves walked from end to end.
};

/// No value where the counters saw no scan.
std::optional<Cost> measure_cost(const Range& range, std::int64_t block_size);

/// Whether a finished run touched the declared index at all.
bool scanned(const Run& run, const Shape& shape);

/// The size on a leaf, line pointer included, of an entry whose keys take `key_bytes` with their padding.
double entry_bytes_for(double key_bytes);

}  // namespace scanbound
