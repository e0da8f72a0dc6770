#pragma once

#include "advice/index.hpp"
#include "pg/link.hpp"

namespace scanbound::advice {

struct RedundantIndex {
  std::string name;
  std::string reason;
};

/// The indexes of these tables that another one, or one of those `advised`, can stand in for. None is unique, or is
/// needed by a constraint. Throws Error.
std::vector<RedundantIndex> redundant_indexes(pg::Link& link, const std::map<Oid, const TableOutline*>& tables,
                                              const std::vector<const Index*>& advised);

}  // namespace scanbound::advice
