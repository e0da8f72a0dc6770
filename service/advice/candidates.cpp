#include "advice/candidates.hpp"
#include <ranges>
#include "sql/keys.hpp"

namespace scanbound::advice {

namespace {

constexpr std::size_t most_columns = 7;
constexpr std::size_t most_candidates = 300;

// A wide value would make the index as large as its table, or be refused by it.
bool is_narrow(const TableOutline& table, const std::string& key) {
  const auto column = table.columns.find(sql::column_of(key).value_or(""));
  return column != table.columns.end() &&
         (!column->second.toastable || column->second.few_values || column->second.type == "numeric");
}

class CandidateMaker {
 public:
  CandidateMaker(const std::vector<Case>& cases, const std::string& trigram_class) : trigram_class_(trigram_class) {
    for (const auto& statement : cases) {
      for (const auto& need : statement.needs) {
        for (const auto* keys : {&need.equal, &need.listed, &need.joined}) {
          for (const auto& key : *keys) uses_[{need.table->oid, key}] += 1;
        }
      }
    }
  }

  void add_for(const Case& statement) {
    statement_ = &statement;
    if (statement.called_for) add(*statement.called_for, statement.weight);
    std::map<Oid, std::int64_t> by_table;
    for (const auto& need : statement.needs) by_table[need.table->oid] += need.buffers;
    for (const auto& need : statement.needs) {
      // A cheap scan may still be why the planner began the join at the wrong table.
      const bool lacks_index = need.indexed.empty() && !need.equal.empty() && need.visited > 1000;
      if (10 * by_table[need.table->oid] >= statement.before || lacks_index) add_for(need);
    }
  }

  std::vector<Index> finish() {
    for (const auto& [sql, candidate] : std::map(found_)) merge(candidate.first, candidate.second);
    auto all = found_ | std::views::values | std::ranges::to<std::vector>();
    std::ranges::stable_sort(all, std::greater{}, &Weighed::second);
    return all | std::views::take(most_candidates) | std::views::keys | std::ranges::to<std::vector>();
  }

 private:
  using Weighed = std::pair<Index, double>;

  void add(const Index& index, double weight) {
    const auto text = index.sql();
    const auto exists = [&](const IndexOutline& other) {
      return index.included.empty() && makes_redundant(other, index);
    };
    if (index.keys.empty() || index.keys.size() + index.included.size() > most_columns ||
        std::ranges::any_of(index.table->indexes, exists) ||
        (statement_ != nullptr && !statement_->may_show_strings && sql::without_strings(text) != text))
      return;
    found_.try_emplace(text, index, 0).first->second.second += weight;
  }

  // An owner's key comes before a state. Among the rest the commonest comes first, so that statements share a prefix.
  std::vector<std::string> in_order(const TableOutline& table, std::vector<std::string> keys) {
    std::ranges::sort(keys, {}, [&](const std::string& key) {
      const auto column = table.columns.find(sql::column_of(key).value_or(""));
      const bool is_state =
          column != table.columns.end() && (column->second.few_values || column->second.seldom_varies);
      return std::tuple(is_state, -uses_[{table.oid, key}], key);
    });
    return keys;
  }

  static Index with_keys(Index index, const std::vector<std::string>& keys) {
    for (const auto& key : keys) {
      if (!index.has_column(key)) index.keys.push_back({key});
    }
    return index;
  }

  void add_plain_and_covering(Index index, const Need& need) {
    add(index, statement_->weight);
    for (const auto& column : need.columns) {
      if (index.has_column(column)) continue;
      if (!is_narrow(*need.table, column)) return;
      index.included.push_back(column);
    }
    if (!index.included.empty()) add(index, statement_->weight);
  }

  void add_for(const Need& need) {
    const auto& table = *need.table;
    const Index none(table);
    const auto equal = in_order(table, need.equal);
    const auto fixed = with_keys(with_keys(none, need.joined), equal);
    auto all = need.equal;
    all.insert(all.end(), need.listed.begin(), need.listed.end());
    const auto filters = with_keys(with_keys(none, need.joined), in_order(table, all));
    add_plain_and_covering(with_keys(filters, need.bounded | std::views::take(1) | std::ranges::to<std::vector>()),
                           need);
    for (const auto& key : need.joined.empty() ? need.joinable : std::vector<std::string>{})
      add_plain_and_covering(with_keys(with_keys(none, {key}), equal), need);
    if (need.rows_in_order && !need.order.empty() && need.joined.empty()) {
      auto ordered = fixed;
      for (const auto& key : need.order) {
        if (!ordered.has_column(key.key)) ordered.keys.push_back({key.key, key.descending, key.nulls_first});
      }
      add(ordered, statement_->weight);
    }
    for (const auto& [key, by_trigrams] : need.searches) {
      if (!by_trigrams || !trigram_class_.empty())
        add(Index(table,
                  {.btree = false,
                   .keys = {{.text = key, .plain = !by_trigrams, .operator_class = by_trigrams ? trigram_class_ : ""}},
                   .method = "gin"}),
            statement_->weight);
    }
  }

  // One index can stand for several that begin with the same key, if it has their columns too.
  void merge(Index index, double weight) {
    if (!index.btree || !index.predicate.empty()) return;
    std::map<std::string, double> wanted;
    for (const auto& [sql, candidate] : found_) {
      const auto& other = candidate.first;
      if (other.table->oid != index.table->oid || !other.btree || other.keys.front().text != index.keys.front().text)
        continue;
      for (const auto& key : other.keys) wanted[key.text] += candidate.second;
      for (const auto& column : other.included) wanted[column] += candidate.second;
    }
    auto columns = wanted | std::ranges::to<std::vector<std::pair<std::string, double>>>();
    std::ranges::stable_sort(columns, std::greater{}, [](auto& each) { return each.second; });
    for (const auto& [column, demand] : columns) {
      if (!index.has_column(column) && is_narrow(*index.table, column) &&
          index.keys.size() + index.included.size() < most_columns)
        index.included.push_back(column);
    }
    std::ranges::sort(index.included);
    statement_ = nullptr;
    add(index, weight);
  }

  const std::string& trigram_class_;
  const Case* statement_ = nullptr;
  std::map<std::pair<Oid, std::string>, int> uses_;
  std::map<std::string, Weighed> found_;  // By their SQL.
};

}  // namespace

std::vector<Index> candidates_for(const std::vector<Case>& cases, const std::string& trigram_class) {
  CandidateMaker maker(cases, trigram_class);
  for (const auto& statement : cases) {
    if (statement.weight > 0) maker.add_for(statement);
  }
  return maker.finish();
}

}  // namespace scanbound::advice
