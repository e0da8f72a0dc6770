#pragma once

#include <set>

#include "sweep/owner_keys.hpp"

namespace scanbound::sweep {

struct HeapValues {
  std::map<sql::Values, std::int64_t> values;  ///< Each with the number of its rows.
  bool complete = true;                        ///< Otherwise there are more than `max_owners_probed`.
  std::int64_t windows_done = 0;
};

/// Reads the table's pages in order, a few in each transaction, for the distinct values of some expressions; none with
/// a NULL. If `toasted` names columns, only the rows count that have one of them in TOAST, and then those with a NULL
/// too. Throws Error. If `spend` throws, a later call goes on from where this one stopped.
void walk_heap(const collect::Application& app, const TableOutline& table, const std::vector<std::string>& expressions,
               const std::vector<std::string>& toasted, Duration limit, const Spend& spend, HeapValues& found);

}  // namespace scanbound::sweep
