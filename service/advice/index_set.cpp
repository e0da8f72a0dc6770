#include "advice/index_set.hpp"
#include <cmath>
#include <queue>
#include <ranges>

namespace scanbound::advice {

namespace {

constexpr std::int64_t least_harm = 150;  // In buffers. A call that stays below this was not harmed.
constexpr std::size_t calls_to_rank_by = 2;
constexpr std::size_t statements_to_rank_by = 32;
constexpr double least_worth = 0.05;

// From 0 to about 1. A step towards a cure counts too, since a join may need two indexes.
double merit(const Case& statement, std::int64_t before, std::int64_t after) {
  const auto fall = std::log(static_cast<double>(before + 1) / static_cast<double>(after + 1));
  if (!is_cured(statement, before, after)) return std::max(0.0, 0.3 * fall);
  return (after <= statement.budget ? 1 : 0.8) + 0.05 * std::min(6.0, fall);
}

class Chooser {
 public:
  Chooser(const std::vector<Case>& cases, IndexTrial& trial, const ChoiceOptions& options)
      : cases_(cases), trial_(trial), options_(options), at_first_(cases.size()), now_(cases.size()) {}

  IndexSet choose(const std::vector<Index>& candidates) {
    try {
      measure_at_first(candidates);
      add_greedily(candidates);
      for (int round = 0; round < 2 && trial_.analyze_again(); ++round) confirm_cures();
      measure_largest_owners();
    } catch (const pg::Error&) {
      if (!options_.must_stop()) throw;
      set_.is_complete = false;
    }
    for (std::size_t i = 0; i < cases_.size(); ++i) {
      if (cases_[i].weight > 0 && !now_[i].indexes.empty() && !has_uncured_call_.contains(i) &&
          is_cured(cases_[i], worst_at_first(i), now_[i].buffers))
        set_.gains[i] = {worst_at_first(i), now_[i].buffers, now_[i].indexes, for_largest_owner_[i]};
    }
    // No plan of a cured statement changes when an index that it does not read is left out.
    std::erase_if(set_.indexes, [&](const ChosenIndex& each) {
      return std::ranges::none_of(set_.gains, [&](auto& gain) { return gain.second.indexes.contains(each.index); });
    });
    return std::move(set_);
  }

 private:
  struct Ranked {
    double worth = 0;
    std::size_t chosen = 0;  // How many the set had when that was found.
    const Index* index = nullptr;

    bool operator<(const Ranked& other) const {
      return worth != other.worth ? worth < other.worth : index > other.index;
    }
  };

  [[nodiscard]] std::int64_t worst_at_first(std::size_t i) const {
    return at_first_[i].empty() ? 0 : std::ranges::max(at_first_[i]).value_or(0);
  }

  void measure_at_first(const std::vector<Index>& candidates) {
    std::set<Oid> tables;
    for (const auto& index : candidates) tables.insert(index.table->oid);
    for (std::size_t i = 0; i < cases_.size(); ++i) {
      if (std::ranges::none_of(cases_[i].tables, [&](Oid table) { return tables.contains(table); })) continue;
      for (std::size_t call = 0; call < cases_[i].calls.size() && cases_[i].calls[call].was_probed; ++call)
        at_first_[i].push_back(
            trial_.cost_of(cases_[i], call).transform([](const CallCost& cost) { return cost.buffers; }));
      now_[i].buffers = worst_at_first(i);
    }
  }

  static bool could_read(const Case& statement, const Index& index) {
    const auto& first = index.keys.front().text;
    const auto names_it = [&](const Need& need) {
      return need.table->oid == index.table->oid && (need.columns.contains(first) || !sql::column_of(first));
    };
    return std::ranges::any_of(statement.needs, names_it) ||
           (statement.called_for && statement.called_for->sql() == index.sql());
  }

  // What it may be worth, before it has been tried. The planner may find a use for it that no prediction does.
  [[nodiscard]] double hope_in(const Index& index) const {
    double predicted = 0;
    double others = 0;
    for (std::size_t i = 0; i < cases_.size(); ++i) {
      const auto& statement = cases_[i];
      if (statement.weight == 0 || is_done(i) || !could_read(statement, index)) continue;
      const auto after = IndexTrial::predict(statement, {&index}).buffers;
      predicted += statement.weight * merit(statement, statement.before, after);
      others += is_cured(statement, worst_at_first(i), now_[i].buffers) ? 0 : statement.weight;
    }
    return predicted + std::min(others, 0.5);
  }

  // A statement that is cured as far as it can be earns no further index, and nor does a small step.
  [[nodiscard]] double gain_for(std::size_t i, std::int64_t after) const {
    const auto& statement = cases_[i];
    const auto before = worst_at_first(i);
    const auto now = now_[i].buffers;
    const bool newly_cured = is_cured(statement, before, after) && !is_cured(statement, before, now);
    if (after <= now && (is_done(i) || (!newly_cured && 2 * after > now))) return 0;
    return statement.weight * (merit(statement, before, after) - merit(statement, before, now));
  }

  [[nodiscard]] bool is_done(std::size_t i) const {
    return now_[i].buffers <= cases_[i].budget && is_cured(cases_[i], worst_at_first(i), now_[i].buffers);
  }

  // The index is in the trial's set.
  double worth_of(const Index& index, std::int64_t bytes) {
    std::vector<std::size_t> open;
    for (std::size_t i = 0; i < cases_.size(); ++i) {
      if (cases_[i].weight > 0 && !is_done(i) && could_read(cases_[i], index)) open.push_back(i);
    }
    // An ORM sends many variants of one statement, so an even sample of them ranks the index well enough.
    const auto step = 1 + open.size() / statements_to_rank_by;
    double gain = 0;
    for (const auto i : open | std::views::stride(step)) {
      const auto& statement = cases_[i];
      std::optional<std::int64_t> after;
      for (const auto call : costliest_calls(i)) {
        const auto cost = trial_.cost_of(statement, call);
        after = std::max(after.value_or(0), cost && cost->indexes.contains(&index) ? cost->buffers : now_[i].buffers);
        if (after >= now_[i].buffers) break;
      }
      gain += static_cast<double>(step) * gain_for(i, after.value_or(now_[i].buffers));
    }
    std::int64_t pages = 1;
    for (const auto& [name, part] : index.table->parts) pages += part.pages;
    const auto share = static_cast<double>(bytes) / static_cast<double>(8192 * pages);
    return gain / (1 + 0.02 * static_cast<double>(index.keys.size() + index.included.size()) +
                   0.3 * std::min(1.0, share) + options_.upkeep(index));
  }

  [[nodiscard]] std::vector<std::size_t> costliest_calls(std::size_t i) const {
    std::vector<std::size_t> calls;
    for (std::size_t call = 0; call < at_first_[i].size(); ++call) {
      if (at_first_[i][call]) calls.push_back(call);
    }
    std::ranges::stable_sort(calls, std::greater{}, [&](std::size_t call) { return at_first_[i][call]; });
    calls.resize(std::min(calls.size(), calls_to_rank_by));
    return calls;
  }

  // Measures every call on the index's table. False, and nothing changes, if one is worse, or a cure is undone.
  bool accept(const Index& index) {
    auto next = now_;
    auto has_uncured_call = has_uncured_call_;
    double gain = 0;
    for (std::size_t i = 0; i < cases_.size(); ++i) {
      if (!cases_[i].tables.contains(index.table->oid)) continue;
      next[i] = {};
      has_uncured_call.erase(i);
      for (std::size_t call = 0; call < at_first_[i].size(); ++call) {
        const auto before = at_first_[i][call];
        if (!before) continue;
        auto cost = trial_.cost_of(cases_[i], call).value_or(CallCost{too_slow});
        if (cost.buffers > std::max(least_harm, *before + *before / 2)) return false;
        next[i].buffers = std::max(next[i].buffers, cost.buffers);
        if (*before > cases_[i].budget && !is_cured(cases_[i], *before, cost.buffers)) has_uncured_call.insert(i);
        if (call == 0 || *before > cases_[i].budget || *before == worst_at_first(i))
          next[i].indexes.merge(cost.indexes);
      }
      gain += gain_for(i, next[i].buffers);
    }
    if (gain < least_worth) return false;
    now_ = std::move(next);
    has_uncured_call_ = std::move(has_uncured_call);
    return true;
  }

  // A cure counts at its worst under several statistics, since the planner's choice may have been a close one.
  void confirm_cures() {
    for (std::size_t i = 0; i < cases_.size(); ++i) {
      if (cases_[i].weight == 0 || now_[i].indexes.empty()) continue;
      for (std::size_t call = 0; call < at_first_[i].size(); ++call) {
        const auto before = at_first_[i][call];
        if (!before) continue;
        const auto after = trial_.cost_of(cases_[i], call).value_or(CallCost{too_slow}).buffers;
        now_[i].buffers = std::max(now_[i].buffers, after);
        if (*before > cases_[i].budget && !is_cured(cases_[i], *before, after)) has_uncured_call_.insert(i);
      }
    }
  }

  // An index that cures all others is worth having, even if this owner needs more rows than the budget allows.
  void measure_largest_owners() {
    for (std::size_t i = 0; i < cases_.size(); ++i) {
      if (cases_[i].weight == 0 || now_[i].indexes.empty() || cases_[i].calls.back().was_probed) continue;
      if (const auto cost = trial_.cost_of(cases_[i], cases_[i].calls.size() - 1))
        for_largest_owner_[i] = cost->buffers;
    }
  }

  // An index is seldom worth more once others are there. So only the one that leads is tried again.
  void add_greedily(const std::vector<Index>& candidates) {
    constexpr auto never = std::numeric_limits<std::size_t>::max();
    std::priority_queue<Ranked> queue;
    for (const auto& index : candidates) queue.push({hope_in(index), never, &index});
    for (std::size_t tried = 0; !queue.empty();) {
      auto top = queue.top();
      queue.pop();
      const bool is_fresh = top.chosen == set_.indexes.size();
      if (top.worth < least_worth) return;
      if (options_.must_stop() || set_.indexes.size() == options_.most_indexes) {
        set_.is_complete = false;
        return;
      }
      // What others have cured by now need not be tried again.
      if (const auto hope = hope_in(*top.index); !is_fresh && hope < top.worth) {
        queue.push({hope, top.chosen, top.index});
        continue;
      }
      options_.on_trial(tried++);
      const auto bytes = trial_.add(*top.index);
      if (!bytes) continue;
      if (!is_fresh) top = {worth_of(*top.index, *bytes), set_.indexes.size(), top.index};
      const bool leads = is_fresh || queue.empty() || !(top < queue.top());
      if (leads && top.worth >= least_worth && accept(*top.index)) {
        set_.indexes.push_back({top.index, trial_.tested(*top.index), *bytes});
        continue;
      }
      trial_.remove_last();
      if (!leads) queue.push(top);
    }
  }

  const std::vector<Case>& cases_;
  IndexTrial& trial_;
  const ChoiceOptions& options_;
  std::vector<std::vector<std::optional<std::int64_t>>> at_first_;  // For each call of each case, with no new index.
  std::vector<CallCost> now_;                                       // Each case's worst, with the set.
  std::set<std::size_t> has_uncured_call_;                          // Although their worst may be cured.
  std::map<std::size_t, std::optional<std::int64_t>> for_largest_owner_;
  IndexSet set_;
};

}  // namespace

IndexSet choose_indexes(const std::vector<Case>& cases, const std::vector<Index>& candidates, IndexTrial& trial,
                        const ChoiceOptions& options) {
  return Chooser(cases, trial, options).choose(candidates);
}

}  // namespace scanbound::advice
