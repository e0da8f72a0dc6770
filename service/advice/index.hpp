#pragma once

#include "measure/better_index.hpp"

namespace scanbound::advice {

/// An index that might be built.
struct Index : IndexOutline {
  explicit Index(const TableOutline& of, IndexOutline outline = {}) : IndexOutline(std::move(outline)), table(&of) {}

  [[nodiscard]] bool has_column(const std::string& key) const;

  /// As it is advised.
  [[nodiscard]] std::string sql() const { return create_index(*table, *this); }

  /// Statements that block no writer for long, also on a partitioned table.
  [[nodiscard]] std::string migration() const;

  const TableOutline* table;
};

/// Whether `wider` can do all that an existing index does, since it has the same keys, or is a B-tree that begins with
/// them.
bool makes_redundant(const IndexOutline& wider, const IndexOutline& existing);

}  // namespace scanbound::advice
