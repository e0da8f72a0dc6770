#include "audit/naming.hpp"

#include <fmt/ranges.h>

#include "measure/scans.hpp"
#include "sql/quote.hpp"
#include "sql/statement_kind.hpp"

namespace scanbound::audit {
namespace {

sql::Query tree_of(const Entry& entry) try {
  return entry.draft ? *entry.draft->selector.statement.tree : sql::parse_query(entry.sql);
} catch (const sql::SyntaxError&) {
  return {};
}

std::string verb_of(const sql::Query& query) {
  switch (query.verb) {
    case sql::Verb::insert:
      return "insert into ";
    case sql::Verb::update:
      return "update ";
    case sql::Verb::erase:
      return "delete from ";
    case sql::Verb::merge:
      return "merge into ";
    default:
      return !query.outputs.empty() && query.outputs.front().value.calls("count") ? "count of " : "";
  }
}

std::string order_of(const sql::Query& query, const TableOutline& table) {
  if (query.order.empty()) return {};
  const auto& [key, direction, descending] = query.order.front();
  const auto column = key.form == sql::Form::column ? table.columns.find(key.name) : table.columns.end();
  if (column == table.columns.end()) return ", sorted";
  if (column->second.type.starts_with("timestamp") || column->second.type == "date")
    return descending ? ", newest first" : ", oldest first";
  return fmt::format(", {} {} first", descending ? "highest" : "lowest", column->first);
}

struct Description {
  std::string group;
  std::string detail;
};

Description describe_draft(const draft::AnyDraft& draft, std::size_t scan, const sql::Query& query) {
  constexpr std::size_t most_named = 2;
  const auto& table = *draft.best.schema.table_of(draft.best.plan.nodes[scan]);
  const auto written = query.first_table();
  const bool writes_another = query.writes() && query.with.empty() && written != table.name;
  Description description{verb_of(query) + (writes_another ? written + " from " : "") + table.name};
  if (!draft.selector.range.empty())
    description.group += fmt::format(" by {}", fmt::join(draft.selector.range | std::views::take(most_named), " and "));
  std::vector<std::string> others;
  for (const auto& other : draft.best.schema.tables) {
    if (&other != &table && other.name != written) others.push_back(other.name);
  }
  if (!others.empty())
    description.detail =
        fmt::format(" with {}{}", fmt::join(others | std::views::take(most_named), ", "),
                    others.size() > most_named ? fmt::format(" and {} more", others.size() - most_named) : "");
  description.detail += order_of(query, table);
  return description;
}

Description describe(const Entry& entry) {
  const auto query = tree_of(entry);
  if (const auto scan = entry.draft ? owner_scan(entry.draft->best, entry.draft->selector) : std::nullopt)
    return describe_draft(*entry.draft, *scan, query);
  const auto word = sql::first_word_of(entry.sql);
  if (const auto table = sql::first_table_in(entry.sql); !table.empty())
    return {(word == "copy" ? "copy " : verb_of(query)) + table};
  std::string function;
  query.for_each_expression([&](const sql::Expression& part) {
    if (function.empty() && part.form == sql::Form::call) function = part.name;
  });
  if (!function.empty()) return {fmt::format("call of {}()", function)};
  return {word.empty() ? "a statement with no text" : word};
}

}  // namespace

void name_entries(std::vector<Entry>& entries) {
  draft::TakenNames contract_names;
  std::map<std::string, int> taken;
  for (auto& entry : entries) {
    const auto* draft = entry.draft ? &*entry.draft : nullptr;
    auto wanted = entry.name;
    if (draft::TakenNames none; entry.query_id)
      wanted =
          fmt::format("{}_{:08x}", draft::unique_name(draft, "", none), static_cast<std::uint32_t>(*entry.query_id));
    entry.contract_name = draft::unique_name(draft, wanted, contract_names);
    if (entry.draft) entry.draft->selector.name = entry.contract_name;
    if (!entry.name.empty()) {
      entry.name = entry.description = entry.group = entry.contract_name;
      continue;
    }
    const auto [group, detail] = describe(entry);
    const auto count = ++taken[group + detail];
    entry.group = group;
    entry.description = group + detail;
    entry.name = entry.description + (count > 1 ? fmt::format(" ({})", count) : "");
  }
}

}  // namespace scanbound::audit
