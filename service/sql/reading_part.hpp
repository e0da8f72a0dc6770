#pragma once

#include "sql/query.hpp"

namespace scanbound::sql {

/// What a write reads, as SELECTs that keep its parameters' numbers.
struct ReadingPart {
  std::string whole;                   ///< Each write has become the SELECT of its rows.
  std::optional<std::string> limited;  ///< The SELECT with a LIMIT that picks those rows, as in a queue's fetch.
};

/// What only the catalog knows of one write.
struct WriteDetails {
  bool is_view = false;
  std::vector<std::string> lookups;  ///< More expressions, which are worked out for each row that is written.
};

/// No value for a statement that writes nothing. `query` is the tree of `text`. Throws SyntaxError for a write that
/// reads nothing, and for a construct that cannot be judged.
std::optional<ReadingPart> reading_part(const Query& query, std::string_view text,
                                        const std::function<WriteDetails(const Query&)>& details_of = {});

}  // namespace scanbound::sql
