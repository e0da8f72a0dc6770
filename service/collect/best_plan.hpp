#pragma once

#include "collect/application.hpp"
#include "collect/schema_reader.hpp"

namespace scanbound::collect {

/// Plans the statement with the planner pinned in a few ways, and keeps the plan that grows least. It runs nothing.
/// Throws Error, also for a statement that scans no table.
BestPlan find_best_plan(const Application& app, SchemaReader& reader, const Selector& selector);

/// The index on which the selector's answers rest: the declared one, or else that of its best plan's main scan. Empty
/// if there is none, or the statement cannot be planned.
std::string index_of(const Application& app, const Selector& selector);

}  // namespace scanbound::collect
