#pragma once

#include "postgres/link.hpp"

namespace scanbound::postgres {

/// Times the EXCLUSIVE locks that are held on `tables` now, until they go or outlast `allowed`.
std::vector<LockHold> watch_exclusive_locks(Link& link, const std::vector<Oid>& tables, Duration allowed);

/// Who keeps readers out of `table`, in words; empty if nobody does.
std::string describe_blocker(Link& link, Oid table);

/// In words, from a row of pg_locks with pg_stat_activity.
std::string lock_owner(const Rows::Row& lock);

}  // namespace scanbound::postgres
