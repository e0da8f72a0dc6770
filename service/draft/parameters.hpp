#pragma once

#include "draft/planned.hpp"
#include "sql/terms.hpp"

namespace scanbound::draft {

/// For `plan: exact`: one for each of the statement's placeholders, with a `from` wherever the scan's conditions show
/// one.
std::vector<Parameter> derive_parameters(const Planned& planned, std::size_t scan);

}  // namespace scanbound::draft
