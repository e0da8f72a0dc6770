#pragma once

#include "measure/growth.hpp"

namespace scanbound {

/// A probe sends an owner as the text that a row has. This is an owner's parameter for which that does not speak for
/// all calls: a cast may not give the value back, or one use tells apart what another folds together, as in
/// `lower(name) = lower($1) AND name = $1`.
std::optional<std::size_t> misspelt_parameter(const sql::Plan& plan, const Selector& selector);

/// Why the names and values that a sweep takes from a plan may not stand for what they seem to: the statement or one of
/// its `views` renames a table's columns, or a row's text does not give its owner back.
std::vector<std::string> doubts_of_spelling(const BestPlan& best, const Selector& selector,
                                            std::vector<std::string> views);

}  // namespace scanbound
