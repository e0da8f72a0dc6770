#pragma once

#include "sql/quote.hpp"

namespace scanbound::sql {

inline constexpr std::size_t max_script_bytes = 16 << 20;
inline constexpr std::size_t max_script_statements = 20'000;
inline constexpr std::size_t max_statement_bytes = 1 << 20;

/// One statement of a file, with what its comments say.
struct ScriptEntry {
  std::string text;        ///< Without the comments before it, and with its placeholders as they were written.
  std::size_t offset = 0;  ///< Of `text`, in the file.
  std::optional<std::string> name;
  std::optional<Values> sample;
  std::optional<std::string> growth;
};

/// A semicolon ends a statement, and so does the next one's `-- name:`. Throws SyntaxError.
std::vector<ScriptEntry> read_script(std::string_view text);

}  // namespace scanbound::sql
