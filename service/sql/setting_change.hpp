#pragma once

#include "sql/quote.hpp"

namespace scanbound::sql {

struct SettingChange {
  std::string name;  ///< In lower case. It is empty for RESET ALL and DISCARD ALL.
  Value value;       ///< None where it is reset.
  bool is_local = false;
};

/// For a SET, a RESET, a DISCARD ALL, or a SELECT of one set_config(). `words` is the statement's exact fingerprint,
/// and `values` are its $1, $2, ... Throws SyntaxError.
std::optional<SettingChange> setting_change(std::string_view words, const std::string& statement, const Values& values);

}  // namespace scanbound::sql
