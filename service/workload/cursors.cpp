#include "workload/cursors.hpp"
#include <utility>
#include "sql/fingerprint.hpp"
#include "sql/statement_kind.hpp"
#include "sql/syntax_error.hpp"

namespace scanbound::workload {

std::string cursor_words(const Recorded& recorded) try {
  return sql::opens_a_cursor(recorded.text) ? sql::fingerprint_of(sql::query_inside(recorded.text)).exact : "";
} catch (const sql::SyntaxError&) {
  return {};
}

void join_cursors(std::vector<Recorded>& statements) {
  std::map<std::pair<Oid, std::string>, std::size_t> places;
  for (auto& each : std::exchange(statements, {})) {
    auto words = cursor_words(each);
    const auto place = words.empty()
                           ? statements.size()
                           : places.try_emplace({each.role_oid, std::move(words)}, statements.size()).first->second;
    if (place == statements.size()) {
      statements.push_back(std::move(each));
    } else {
      statements[place].usage += each.usage;
    }
  }
}

}  // namespace scanbound::workload
