#pragma once

#include "workload/record.hpp"

namespace scanbound::workload {

/// What a DECLARE reads, whatever its cursor is named. Empty for any other statement.
std::string cursor_words(const Recorded& recorded);

/// Makes one entry of those that differ only in their cursor's name. Some drivers never use a name twice.
void join_cursors(std::vector<Recorded>& statements);

}  // namespace scanbound::workload
