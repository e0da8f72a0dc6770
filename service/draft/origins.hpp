#pragma once

#include "draft/any_draft.hpp"

namespace scanbound::draft {

struct Hints {
  const Given& given;
  const std::vector<std::string>& names;  ///< The placeholders' own, from $1 on.
  bool may_read_rows = true;
  bool may_vary_settings = false;
};

/// Whether no key can have so many dead rows that its lookup is over budget.
bool has_few_dead_rows(pg::Link& link, const BestPlan& best, const Selector& selector);

/// Gives each parameter that has no `value` yet either a `from` or a `value`, and fills in `range` and `samples`.
///
/// What names an owner, or a place in its rows, comes from a row, so that every owner can be tried. All else is the
/// same in every call: the sample's value, or one that is assumed.
void find_origins(const collect::Application& app, const Hints& hints, AnyDraft& draft);

}  // namespace scanbound::draft
