#pragma once

#include "advice/case.hpp"

namespace scanbound::advice {

/// The indexes that are worth a trial, for the scans that cost these statements the most. Some are merged from what
/// several of them need. `trigram_class` is empty unless pg_trgm is installed.
std::vector<Index> candidates_for(const std::vector<Case>& cases, const std::string& trigram_class);

}  // namespace scanbound::advice
