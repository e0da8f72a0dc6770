#pragma once

#include "measure/growth.hpp"

namespace scanbound {

/// A probe sends an owner as the text that a row has. This is an owner's parameter for which that does not speak for
/// all calls: a cast may not give the value back, or one use tells apart what another folds together, as in
/// `lower(name) = lower($1) AND name = $1`.
std::optional<std::size_t> misspelt_parameter(const sql::Plan& plan, const Selector& selector);

}  // namespace scanbound
