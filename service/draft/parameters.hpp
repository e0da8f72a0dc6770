#pragma once

#include "draft/planned.hpp"
#include "sql/terms.hpp"

namespace scanbound::draft {

/// For `plan: exact`: one for each of the statement's placeholders, with a `from` wherever the scan's conditions show
/// one.
std::vector<Parameter> derive_parameters(const Planned& planned, std::size_t scan);

/// A constant as far out as the type goes, on the side of this bound; none for a type that has no ends.
std::optional<std::string> far_bound(const std::string& type, sql::Test test);

}  // namespace scanbound::draft
