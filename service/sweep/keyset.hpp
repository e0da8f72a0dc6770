#pragma once

#include "collect/index_key.hpp"

namespace scanbound::sweep {

struct Key : collect::IndexKey {
  std::string expression;  ///< As an operand.

  /// ` AND key OPERATOR(symbol) value`, where the driver binds the value.
  [[nodiscard]] std::string and_test(const std::string& symbol, const sql::Value& value) const;
};

/// Conditions whose rows, taken in turn, are those from `position` on. Each
/// is one stretch of the index. A row comparison alone would lose NULLs, and cannot mix directions.
/// `by_bounds` pins the last fixed key between two bounds. It then stays in the ORDER BY, which fewer other indexes can
/// serve. The values that they need are appended to `params`.
std::vector<std::string> conditions_after(const std::vector<Key>& keys, const Position& position, bool by_bounds,
                                          sql::Values& params);

/// The condition for the keys that share their first `count` with `key`. No value if there are none, or one is NULL.
std::optional<std::string> same_group(const std::vector<Key>& keys, std::size_t count, const sql::Values& key);

/// The condition for the keys that lie between two owners' and are neither's. No value unless they differ only in
/// their last key. `count` keys name an owner.
std::optional<std::string> strictly_between(const std::vector<Key>& keys, std::size_t count, const sql::Values& one,
                                            const sql::Values& other);

}  // namespace scanbound::sweep
