#pragma once

#include <optional>
#include <string>
#include <vector>
#include "contract/named_enum.hpp"

namespace scanbound::sweep {

/// What covers the owners who were not probed.
SCANBOUND_ENUM(BoundKind, size, early_stop, join_steps, whole_scan, unique_key, list)

struct Bound {
  BoundKind by = BoundKind::size;
  std::int64_t buffers = 0;           ///< The most that an owner whom it covers can cost.
  std::vector<std::string> premises;  ///< Each was checked on the server.
};

/// How a sweep accounted for a statement's owners. It holds only if the sweep is `proven`.
struct Proof {
  std::int64_t probed = 0;  ///< Owners, however many calls each took.
  std::int64_t bounded = 0;
  std::optional<Bound> bound;
  std::int64_t challenges = 0;  ///< The probes of owners whom the bound had covered already.
  bool refuted = false;         ///< One of them cost more than the bound.
};

}  // namespace scanbound::sweep
