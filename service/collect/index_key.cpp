#include "collect/index_key.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "embedded/queries.hpp"
#include "measure/shape.hpp"

namespace scanbound::collect {
namespace {

std::string collate(const IndexKey& key) { return key.collation ? " COLLATE " + *key.collation : ""; }

}  // namespace

std::string IndexKey::operand(std::string_view expression) const {
  return fmt::format("(({}){}{})", expression, key_cast, collate(*this));
}

std::vector<IndexKey> read_index_keys(pg::Transaction& transaction, Oid index) {
  std::vector<IndexKey> keys;
  for (const auto& row : transaction.ask(embedded::queries::key_comparisons, {std::to_string(index)}).all()) {
    auto& key = keys.emplace_back(IndexKey{.column = row.text("column_name"),
                                           .column_number = row.integer("column_number"),
                                           .type = row.text("type"),
                                           .collation = row.maybe_text("collation"),
                                           .equals = row.text("equals"),
                                           .before = row.text("before"),
                                           .at_or_before = row.text("at_or_before"),
                                           .after = row.text("after"),
                                           .at_or_after = row.text("at_or_after"),
                                           .descending = row.flag("descending"),
                                           .sorts_uncast = row.flag("is_domain") && row.flag("is_polymorphic"),
                                           .nulls_last = row.flag("nulls_last"),
                                           .not_null = row.flag("not_null"),
                                           .deduplicates = row.flag("deduplicates"),
                                           .polymorphic = row.flag("is_polymorphic")});
    if (row.flag("is_domain")) key.key_cast = "::" + key.type;
    // A regclass is printed as its number, which means the same under any search path.
    if (row.flag("compares_as_oid")) key.key_cast = "::pg_catalog.oid";
    if (row.flag("compares_as_oid") || row.flag("is_composite")) key.value_cast = "::" + key.type;
  }
  return keys;
}

std::string index_order(const IndexFacts& index, const std::vector<IndexKey>& keys, bool backward) {
  std::vector<std::string> terms;
  for (const auto& [key, expression] : std::views::zip(keys, index.key_texts())) {
    const auto sorted =
        key.sorts_uncast
            ? fmt::format("({}){} {}", expression, collate(key), key.descending == backward ? "ASC" : "DESC")
            : fmt::format("{} USING OPERATOR({})", key.operand(expression), backward ? key.after : key.before);
    terms.push_back(fmt::format("{} NULLS {}", sorted, key.nulls_last == backward ? "FIRST" : "LAST"));
  }
  return fmt::format("{}", fmt::join(terms, ", "));
}

// In `relation = $1` the parameter is an oid, which cannot read the name that a regclass prints.
std::string owner_expression(const IndexFacts& index, const std::string& from) {
  const bool is_oid = !index.oid_keys.empty() && std::ranges::contains(index.oid_keys, key_position(index, from));
  return fmt::format("({}\n){}", from, is_oid ? "::pg_catalog.oid" : "");
}

}  // namespace scanbound::collect
