#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

// Every name in some SQL, whatever its place. The guards against running a function rest on this and not on the
// grammar, so that syntax which the grammar does not know, or a function's body in PL/pgSQL, can hide nothing from
// them.

namespace scanbound::sql {

struct Mention {
  std::string name;
  std::optional<std::string> qualifier;  ///< What stands before its dot. It is empty after a parenthesis.
  bool is_called = false;                ///< A parenthesis follows it.
  bool is_quoted = false;
  bool is_cast_to = false;  ///< It is the type after `::`.
};

struct Mentions {
  std::vector<Mention> names;  ///< Keywords too.
  std::set<std::string> symbols;
  bool has_unicode_escapes = false;  ///< Then some name is not what it seems.
};

/// Throws SyntaxError for an open quote.
Mentions mentions_in(std::string_view text);

/// Each function that `text` calls, and some keywords.
std::vector<Mention> functions_named(std::string_view text);

}  // namespace scanbound::sql
