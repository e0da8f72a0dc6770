#include "measure/prediction.hpp"

#include <cmath>
#include <set>

#include "measure/cost.hpp"

namespace scanbound {
namespace {

/// Where a range starts and ends on its leaves is chance, and decides this many buffers.
constexpr std::int64_t least_gain = 2;

using Done = std::set<std::pair<Action, std::string>>;

bool only_for_thin_leaves(const Recommendation& step) {
  return step.action == Action::reindex && std::ranges::all_of(step.evidence, [](auto& finding) {
           return finding.cause == Cause::thin_leaves || finding.clause == Clause::P1;
         });
}

// VACUUM deletes the leaves that have no live entry, except a parent's last; a rebuild packs the live entries.
// After either, a scan reads only the heap pages of the live rows.
std::int64_t part_buffers(const Range& range, std::size_t position, const Walk& walk, bool rebuilt,
                          std::int64_t block_size) {
  const auto& part = range.index->parts[position];
  const auto& layout = range.evidence.layout->at(position);
  const auto& evidence = range.evidence;
  const auto per_page = entries_per_page(
      *range.index, evidence.entry_size ? evidence.entry_size : evidence.layout_entry_size, block_size);
  const auto above = walk.descents * levels_above_leaves(part.pages, per_page);
  const auto emptied = static_cast<double>(
      std::max<std::int64_t>(0, (walk.index_buffers - above) / range.leaf_visits() - layout.leaves));
  const auto leaves =
      rebuilt
          ? std::ceil(static_cast<double>(layout.live) / per_page * 100 / static_cast<double>(part.fillfactor) + 0.5)
          : static_cast<double>(layout.leaves) + emptied / per_page;
  const auto& scan = range.first_run().plan->nodes[range.first_shape().scans.front()];
  const auto heap = scan.type == "Index Only Scan" ? std::min<std::int64_t>(1, layout.live) : layout.heap_pages;
  return std::min(walk.index_buffers,
                  above + 1 + range.leaf_visits() * std::max<std::int64_t>(0, std::llround(leaves) - 1)) +
         heap;
}

std::optional<std::int64_t> range_buffers(const Range& range, const Done& done, std::int64_t block_size) {
  // The first scan marked dead entries, so the second is what the next read costs.
  const auto& evidence = range.evidence;
  const auto& run = evidence.rescan.ending == Ending::finished ? evidence.rescan : range.first_run();
  if (run.ending != Ending::finished || run.walks.empty()) return std::nullopt;
  auto buffers = run.plan->nodes.front().buffers;
  for (std::size_t i = 0; i < run.walks.size(); ++i) {
    const auto& part = range.index->parts[i];
    const auto& walk = run.walks[i];
    const bool rebuilt = done.contains({Action::reindex, part.sql_name}) ||
                         (range.index->partitioned && done.contains({Action::reindex, range.index->sql_name}));
    const bool vacuumed = done.contains({Action::vacuum, part.table_sql_name}) ||
                          (range.index->partitioned && done.contains({Action::vacuum, range.index->table_sql_name}));
    if (walk.descents == 0 || !(rebuilt || vacuumed)) continue;
    if (!evidence.layout) return std::nullopt;
    buffers += part_buffers(range, i, walk, rebuilt, block_size) - walk.index_buffers - walk.heap_buffers;
  }
  return buffers;
}

// A step's figures are those of the costliest range that it is for, and not of another that was probed beside it.
void choose_owner(const Report& report, Recommendation& step) {
  for (const auto& finding : step.evidence) {
    if (!finding.params || !finding.selector) continue;
    const RangeName range{*finding.contract, *finding.selector, *finding.params};
    if (const auto buffers = buffers_for(report, range); buffers > step.buffers)
      std::tie(step.owner, step.range, step.buffers) = std::tie(range, finding.range, buffers);
  }
}

class Predictor {
 public:
  Predictor(const std::vector<Contract>& contracts, const Evidence& evidence)
      : block_size_(evidence.server->block_size) {
    for (std::size_t c = 0; c < evidence.contracts.size(); ++c) {
      const auto& seen = evidence.contracts[c];
      std::ranges::copy(seen.leftovers, std::back_inserter(leftovers_));
      std::ranges::copy(seen.indexes(), std::back_inserter(indexes_));
      for (std::size_t s = 0; s < seen.selectors.size(); ++s) {
        const auto& index = seen.selectors[s].index.facts;
        if (!index) continue;
        for (const auto& range : seen.selectors[s].ranges) {
          ranges_.emplace_back(contracts[c].selectors[s], &*index, range);
          names_.push_back({contracts[c].name, contracts[c].selectors[s].name, range.params});
        }
      }
    }
  }

  void place(Recommendation& step) const {
    const auto leftover = std::ranges::find(leftovers_, step.object, &Leftover::sql_name);
    const auto& name = leftover != leftovers_.end() ? leftover->table_sql_name : step.object;
    const auto index = std::ranges::find_if(indexes_, [&](auto* each) { return each->includes(name); });
    if (index == indexes_.end()) return;
    step.table = (*index)->table_sql_name;
    auto& cost = step.cost.emplace();
    const bool all_partitions = (*index)->partitioned && (name == (*index)->sql_name || name == step.table);
    for (const auto& part : (*index)->parts) {
      if (name != part.sql_name && name != part.table_sql_name && !all_partitions) continue;
      cost.index_bytes += part.pages * block_size_;
      cost.table_bytes += part.table_pages * block_size_;
      // The new copy stands beside the old, and so does its sort. Partitions are rebuilt one at a time.
      if (step.action == Action::reindex) cost.disk_bytes = std::max(cost.disk_bytes, 2 * part.pages * block_size_);
    }
    if (leftover != leftovers_.end()) cost.index_bytes = leftover->bytes;
  }

  // No value unless every range that was probed on the table can be predicted.
  [[nodiscard]] std::optional<std::int64_t> worst(const std::string& table, const Done& done) const {
    std::optional<std::int64_t> most;
    for (const auto& range : ranges_) {
      if (range.index->table_sql_name != table) continue;
      const auto buffers = range_buffers(range, done, block_size_);
      if (!buffers) return std::nullopt;
      most = std::max(most, buffers);
    }
    return most;
  }

  // No value unless the step works on the index that the owner's probe counted, and on no table that it scans whole.
  [[nodiscard]] std::optional<std::int64_t> for_owner(const Recommendation& step, const Done& done) const {
    const auto name = std::ranges::find(names_, *step.owner);
    if (name == names_.end()) return std::nullopt;
    const auto& range = ranges_[name - names_.begin()];
    if (range.index->table_sql_name != step.table ||
        std::ranges::any_of(range.evidence.dead_rows, &DeadRows::whole_table))
      return std::nullopt;
    return range_buffers(range, done, block_size_);
  }

  // A range that cannot be predicted may gain, but only from a rebuild of the index that it was seen to read.
  [[nodiscard]] bool gains(const Done& before, const Done& after, std::int64_t least) const {
    return std::ranges::any_of(ranges_, [&](const Range& range) {
      const auto rebuilds_it = [&](const auto& step) {
        return step.first != Action::analyze && !before.contains(step) && range.index->includes(step.second);
      };
      if (range.first_run().walks.empty() || std::ranges::none_of(after, rebuilds_it)) return false;
      const auto without = range_buffers(range, before, block_size_);
      const auto with = range_buffers(range, after, block_size_);
      return !without || !with || *without - *with > least;
    });
  }

 private:
  std::int64_t block_size_;
  std::vector<Leftover> leftovers_;
  std::vector<const IndexFacts*> indexes_;
  std::vector<Range> ranges_;
  std::vector<RangeName> names_;  // Of `ranges_`.
};

}  // namespace

void predict(const std::vector<Contract>& contracts, const Evidence& evidence, Report& report) {
  // A stored verification still recommends while the server is out of reach.
  if (!evidence.server || std::ranges::none_of(report.recommendations, &Recommendation::can_be_applied)) return;
  const Predictor predictor(contracts, evidence);
  // A range may gain a little in each of many partitions, so the rebuilds are weighed together.
  Done all;
  Done without_rebuilds;
  for (const auto& step : report.recommendations) {
    all.emplace(step.action, step.object);
    if (!only_for_thin_leaves(step)) without_rebuilds.emplace(step.action, step.object);
  }
  const bool rebuilds_gain = predictor.gains(without_rebuilds, all, least_gain);
  Done done;
  std::vector<Recommendation> kept;
  for (auto& step : report.recommendations) {
    if (step.can_be_applied()) {
      auto then = done;
      then.emplace(step.action, step.object);
      if (only_for_thin_leaves(step) && !(rebuilds_gain && predictor.gains(done, then, 0))) continue;
      done = std::move(then);
      predictor.place(step);
      for (const auto& finding : step.evidence) {
        if (finding.params && finding.selector)
          step.ranges.push_back({*finding.contract, *finding.selector, *finding.params});
      }
      // A stretch with no owner has no probe to predict from.
      const bool has_unowned = std::ranges::any_of(step.evidence, [](const Finding& finding) {
        return finding.cause == Cause::window_deadline ||
               (finding.cause == Cause::stretch_over_budget && !finding.params);
      });
      if (!has_unowned) choose_owner(report, step);
      if (!step.owner) step.buffers = most_buffers_on(report, step.table);
      if (!has_unowned)
        step.predicted_buffers = step.owner ? predictor.for_owner(step, done) : predictor.worst(step.table, done);
      if (step.action == Action::analyze) step.predicted_buffers.reset();
      if (step.action == Action::vacuum && step.predicted_buffers &&
          step.predicted_buffers >= step.buffers.value_or(0) - least_gain)
        step.reason +=
            ". By itself it gains little: it clears the dead rows that scans have only marked, so that the next check "
            "can tell whether a rebuild is still needed";
    }
    kept.push_back(std::move(step));
  }
  report.recommendations = std::move(kept);
}

}  // namespace scanbound
