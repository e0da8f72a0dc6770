#pragma once

#include "model/report.hpp"

namespace scanbound {

/// `11,323`
std::string count_text(std::int64_t count);

/// `backend 4711 (user app, application psql, idle in transaction)`
std::string holder_text(const Holder& holder);

/// What to call each value of a selector's ranges: the column that it is compared with by =, or else its name.
std::vector<std::string> key_names(const Selector& selector);

/// Which of those name the owner, and not a place in the owner's rows as a cursor does.
std::vector<std::size_t> owner_keys(const Selector& selector);

/// The values at these positions.
sql::Values values_at(const std::vector<std::size_t>& positions, const sql::Values& params);

/// `org_id = 5, lane = 'mail'`
std::string range_text(const std::vector<std::string>& keys, const sql::Values& params);

/// `2026-03-01 14:05:09 UTC`
std::string time_text(Instant instant);

/// Ends the reason of advice that alters `role`.
const char* stand_in_note(const RoleFacts& role);

/// The plan as a tree, with `fault` beside `faulty_node`.
std::vector<PlanLine> plan_lines(const sql::Plan& plan, std::optional<std::size_t> faulty_node,
                                 const std::string& fault);

}  // namespace scanbound
