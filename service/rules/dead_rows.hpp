#pragma once

#include "measure/range.hpp"
#include "rules/ruling.hpp"

namespace scanbound {

/// The hint where a holder is blamed, though the dead rows may be ones that it does not keep.
inline constexpr const char* vacuum_first =
    "VACUUM and check again before you end the holder: among equal keys, removable entries survive a scan too";

/// Whether the entries that survived a second scan may only share their index tuples with live ones.
bool survival_proves_little(const DeadRows& rows);

/// P1 under `plan: any`, in the tables that the counters of the main index do not speak for. `index_is_told` says that
/// they have already shown dead rows in theirs. The verdict is `violated` only where the dead rows explain the cost.
Ruling judge_dead_rows(const Range& range, bool index_is_told, const std::vector<Holder>& suspects);

}  // namespace scanbound
