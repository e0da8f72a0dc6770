#include "advice/index_trial.hpp"
#include <fmt/format.h>
#include <ranges>
#include "advice/scratch_copy.hpp"
#include "collect/hypothetical.hpp"
#include "sql/set_apart.hpp"

namespace scanbound::advice {

std::optional<std::int64_t> IndexTrial::add(const Index& index) {
  set_.push_back(&index);
  return 0;
}

CallCost IndexTrial::predict(const Case& statement, const std::vector<const Index*>& indexes) {
  CallCost cost;
  for (const auto& need : statement.needs) cost.buffers += need.buffers;
  // A call that was stopped may have visited less than its scans would.
  cost.buffers = std::max(cost.buffers, statement.before);
  for (const auto& need : statement.needs) {
    std::pair<std::int64_t, const Index*> best{need.buffers, nullptr};
    for (const auto* index : indexes) {
      // For a smaller gain, the planner may well keep its present way.
      if (const auto buffers = predicted_cost(need, *index);
          buffers && 2 * *buffers < need.buffers && *buffers < best.first)
        best = {*buffers, index};
    }
    cost.buffers -= need.buffers - best.first;
    if (best.second != nullptr) cost.indexes.insert(best.second);
  }
  if (cost.indexes.empty()) cost.buffers = statement.before;
  for (const auto* index : indexes) {
    if (statement.cost_with_it && statement.cost_with_it < cost.buffers && index->sql() == statement.called_for->sql())
      cost = {*statement.cost_with_it, {index}};
  }
  return cost;
}

std::optional<CallCost> IndexTrial::cost_of(const Case& statement, std::size_t call) {
  return call == 0 && statement.weight > 0 ? std::optional(predict(statement, set_)) : std::nullopt;
}

namespace {

class HypotheticalTrial : public IndexTrial {
 public:
  HypotheticalTrial(pg::Link& link, std::string schema, std::optional<std::string> role)
      : link_(link), schema_(std::move(schema)), role_(std::move(role)) {}

  // HypoPG has no GIN.
  [[nodiscard]] Tested tested(const Index& index) const override {
    return index.btree ? Tested::planned : Tested::untested;
  }

  std::optional<CallCost> cost_of(const Case& statement, std::size_t call) override {
    auto hoped = IndexTrial::cost_of(statement, call);
    if (!hoped || hoped->indexes.empty()) return hoped;
    const auto& sample = statement.calls.front();
    pg::Transaction transaction(link_.connection(), pg::catalog_limit, {role_, sample.settings});
    const auto prepared = transaction.prepare(sql::set_apart(*sample.sql), sample.values);
    std::vector<const Index*> taken;
    std::vector<const Index*> asked;
    std::vector<std::string> definitions;
    for (const auto* index : set_) {
      if (!statement.tables.contains(index->table->oid)) continue;
      (index->btree ? asked : taken).push_back(index);
      if (index->btree) definitions.push_back("CREATE INDEX " + index_on(index->table->sql_name, *index));
    }
    for (const auto [index, is_read] :
         std::views::zip(asked, collect::would_be_read(transaction, schema_, prepared, definitions))) {
      if (is_read) taken.push_back(index);
    }
    return predict(statement, taken);
  }

 private:
  pg::Link& link_;
  std::string schema_;
  std::optional<std::string> role_;
};

class MeasuredTrial : public IndexTrial {
 public:
  explicit MeasuredTrial(ScratchCopy& copy) : copy_(copy) {}

  [[nodiscard]] Tested tested(const Index& /*index*/) const override { return Tested::measured; }

  std::optional<std::int64_t> add(const Index& index) override {
    const auto name = fmt::format("scanbound_trial_{}", numbers_.try_emplace(&index, numbers_.size()).first->second);
    copy_.mark();
    try {
      copy_.change(fmt::format("CREATE INDEX {} {}", name, index_on(index.table->sql_name, index)));
      // The planner has no statistics of an expression until then.
      if (std::ranges::any_of(index.keys, [](auto& key) { return !sql::column_of(key.text); }))
        copy_.change("ANALYZE " + index.table->sql_name);
    } catch (const pg::Error& error) {
      if (error.sqlstate.empty()) throw;
      copy_.undo();
      if (error.sqlstate == "42501") throw;  // No other index would fare better.
      return std::nullopt;
    }
    std::int64_t bytes = 0;
    for (const auto& part : copy_.parts_of_index(name).all()) {
      owners_[part.text("name")] = &index;
      bytes += part.integer("bytes");
    }
    set_.push_back(&index);
    return bytes;
  }

  void remove_last() override {
    copy_.undo();
    std::erase_if(owners_, [&](auto& each) { return each.second == set_.back(); });
    set_.pop_back();
  }

  bool analyze_again() override {
    std::set<std::string> tables;
    for (const auto* index : set_) tables.insert(index->table->sql_name);
    for (const auto& table : tables) copy_.change("ANALYZE " + table);
    return !tables.empty();
  }

  // A call is run only once for each plan that it gets.
  std::optional<CallCost> cost_of(const Case& statement, std::size_t call) override try {
    const auto& sample = statement.calls[call];
    CallCost cost;
    std::string way;
    for (const auto& node : copy_.plan(sample).nodes) {
      const auto owner = owners_.find(node.index);
      if (owner != owners_.end()) cost.indexes.insert(owner->second);
      way += fmt::format("{} {} {} {}\n", node.type, node.alias, node.index,
                         owner != owners_.end() ? numbers_.at(owner->second) : 0);
    }
    const std::pair name(&sample, way);
    if (!measured_.contains(name)) measured_[name] = copy_.buffers_of(sample).value_or(too_slow);
    cost.buffers = measured_[name];
    return cost;
  } catch (const pg::Error& error) {
    if (error.sqlstate.empty()) throw;
    return std::nullopt;
  }

 private:
  ScratchCopy& copy_;
  std::map<const Index*, std::size_t> numbers_;
  std::map<std::string, const Index*> owners_;  // By the names that plans have, which are a partition's own.
  std::map<std::pair<const Sample*, std::string>, std::int64_t> measured_;
};

}  // namespace

std::unique_ptr<IndexTrial> hypothetical_trial(pg::Link& link, const std::string& schema,
                                               std::optional<std::string> role) {
  return std::make_unique<HypotheticalTrial>(link, schema, std::move(role));
}

std::unique_ptr<IndexTrial> measured_trial(ScratchCopy& copy) { return std::make_unique<MeasuredTrial>(copy); }

}  // namespace scanbound::advice
