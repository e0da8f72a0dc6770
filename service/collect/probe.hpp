#pragma once

#include <span>

#include "collect/application.hpp"

namespace scanbound::collect {

/// Measures one range: read-only, under the deadline, and executing no plan that breaks D1 or D3.
/// Never throws Error: a failure is part of the evidence.
RangeEvidence probe_range(const Application& app, const Selector& selector, const IndexLookup& index,
                          const sql::Values& params);

/// Only the first scan, in the generic plan.
RangeEvidence probe_once(const Application& app, const Selector& selector, const IndexLookup& index,
                         const sql::Values& params);

/// The same under `plan: any`, where the plan is run whatever its shape. `generic_adoptable` says that another range
/// could make the server adopt the generic plan.
RangeEvidence probe_any_plan(const Application& app, const Selector& selector, const IndexLookup& index,
                             const sql::Values& params, bool generic_adoptable);

/// The first of the ranges on which either plan breaks D3, with `more` added to the contract's settings. Runs no plan.
/// Throws Error.
std::optional<sql::Values> first_unsound(const Application& app, const Selector& selector, const IndexFacts& index,
                                         std::span<const sql::Values> ranges, const Settings& more = {});

/// Where there is no range to probe: throws Error unless the statement still prepares. If its index is missing, returns
/// its generic plan, where one can be made with NULLs.
std::optional<sql::Plan> prepare_without_range(const Application& app, const Selector& selector,
                                               const IndexLookup& index);

}  // namespace scanbound::collect
