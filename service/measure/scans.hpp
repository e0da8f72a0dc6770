#pragma once

#include "measure/growth.hpp"

// The parts that a best plan's scans play. Positions are in Plan::nodes.
namespace scanbound {

/// The scan of the table whose rows name the owners: the one that compares the keys of `range`, or else the main scan.
std::optional<std::size_t> owner_scan(const BestPlan& best, const Selector& selector);

/// The index that the main scan reads, if it is a B-tree: the one on which P1 and P2 are measured.
const IndexOutline* main_index(const BestPlan& best, const Selector& selector);

/// Why running the statement could harm something, or would measure nothing; no value if it may be run.
std::optional<std::string> why_not_run(const BestPlan& best);

/// What no probe of the statement can show, or what was not understood of it.
std::vector<std::string> why_never_proven(const BestPlan& best, const Selector& selector);

/// Whether a scan finds each of its rows by a unique key.
bool is_lookup(const BestPlan& best, const Selector& selector, std::size_t scan);

/// Whether every scan does.
bool only_looks_up(const BestPlan& best, const Selector& selector);

/// The same, where no row has a value in TOAST.
bool costs_the_same_for_any_key(const BestPlan& best, const Selector& selector);

bool has_toasted_values(const TableOutline& table);

/// Whether an expression may visit buffers: by a function that reads, or for a value in TOAST.
bool expressions_may_read(const Schema& schema);

/// Whether a scan through an index visited far more buffers than its live rows account for.
bool may_cross_dead_rows(const sql::PlanNode& scan);

}  // namespace scanbound
