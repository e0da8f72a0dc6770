#pragma once

#include <string>
#include <string_view>

#include "sql/quote.hpp"

namespace scanbound::sql {

/// What the calls of one statement have in common, and what they have not.
struct Fingerprint {
  /// Its words, with one mark for each constant or parameter. A recorded text has the same as the calls behind it.
  std::string exact;
  std::string loose;  ///< The same, whatever the length of its lists.
  Values constants;   ///< As written. A parameter is one too.
};

/// Throws SyntaxError for an open quote.
Fingerprint fingerprint_of(std::string_view statement);

/// The statement with $1, $2, ... for its constants and parameters, and no comments, much as the record has it.
std::string with_marks(std::string_view statement);

}  // namespace scanbound::sql
