#pragma once

#include "draft/planned.hpp"

namespace scanbound::draft {

/// No index lets the statement's LIMIT bound its scan.
struct NoIndex : std::runtime_error {
  NoIndex(const std::string& why, std::string cure) : std::runtime_error(why), sql(std::move(cure)) {}
  std::string sql;  ///< The CREATE INDEX that would.
};

struct IndexChoice {
  std::size_t scan = 0;  ///< The node of the best plan that reads the range.
  IndexOutline index;
  std::vector<std::string> range;
  std::string better_index;  ///< A CREATE INDEX, where this one leaves to the Filter what an index could do.
};

/// The index of which the best plan is one ordered scan. Throws NoIndex, and std::invalid_argument for a statement that
/// must be rewritten.
IndexChoice choose_index(const Planned& planned);

}  // namespace scanbound::draft
