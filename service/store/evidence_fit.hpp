#pragma once

#include "model/evidence.hpp"

namespace scanbound::store {

/// The rules take for granted what the collectors guarantee, such as one walk for each part of an index. A file that
/// somebody has edited may break that. Throws std::runtime_error if it does.
void require_fit(const std::vector<Contract>& contracts, const Evidence& evidence);

bool is_tree(const sql::Plan& plan);

}  // namespace scanbound::store
