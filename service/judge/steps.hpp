#pragma once

#include "judge/report.hpp"

// The maintenance that Scanbound recommends. Names are qualified and quoted.
namespace scanbound {

Recommendation vacuum_step(const std::string& table);
Recommendation reindex_step(const std::string& index, std::string reason);

}  // namespace scanbound
