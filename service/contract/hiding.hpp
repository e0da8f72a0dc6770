#pragma once

#include <string>
#include <vector>

namespace scanbound {

/// Which values no output may show, and no file may keep. Those of a column that is named like a secret always are.
struct Hiding {
  std::vector<std::string> columns;  ///< From --hide: `email`, or `account.email`, which hides every `email` too.
  bool all = false;                  ///< From --hide-values.

  /// `key` is a column's name, or an expression such as `lower(email)`.
  [[nodiscard]] bool hides(const std::string& key) const;

  bool operator==(const Hiding&) const = default;
};

}  // namespace scanbound
