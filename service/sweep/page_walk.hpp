#pragma once

#include "sweep/owner_keys.hpp"

namespace scanbound::sweep {

struct WorstPage {
  std::int64_t buffers = 0;  ///< At most, for any cursor.
  sql::Values params;        ///< Those that read it; none for the first page.
};

/// Walks one owner's rows once, with the scan's conditions less those on `cursors`, and reads the counters beside each
/// row. No value if that cannot be done in one transaction, or through this index. `params` are any of the owner's.
/// Throws Error.
std::optional<WorstPage> walk_pages(const collect::Application& app, const Selector& selector, const OwnerKeys& owner,
                                    const sql::Plan& plan, std::size_t scan, const std::set<std::size_t>& cursors,
                                    std::int64_t page_rows, const sql::Values& params, const Spend& spend);

/// Each parameter's `from`, as text, for a select list.
std::string range_outputs(const Selector& selector);

}  // namespace scanbound::sweep
