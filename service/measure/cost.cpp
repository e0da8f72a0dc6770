#include "measure/cost.hpp"

#include <cmath>

namespace scanbound {
namespace {

constexpr double page_overhead = 40;  // The page header, and the B-tree's own trailer.
constexpr std::int64_t edge_leaves = 2;

Walk sum(const std::vector<Walk>& walks) {
  Walk total;
  for (const auto& walk : walks) {
    total.descents += walk.descents;
    total.index_buffers += walk.index_buffers;
    total.entries += walk.entries;
    total.fetched += walk.fetched;
    total.heap_buffers += walk.heap_buffers;
    total.toast_buffers += walk.toast_buffers;
  }
  return total;
}

// A cancelled statement leaves no plan counts. The index's counters then stand in, if it was a plain Index Scan:
// the others do not count their rows there.
std::optional<std::int64_t> live_rows(const Run& run, const IndexFacts& index) {
  const auto on_index = scans_of(*run.plan, index);
  std::int64_t live = 0;
  for (std::size_t i = 0; i < on_index.size(); ++i) {
    if (!on_index[i]) continue;
    // A bitmap has the dead entries too. The scan above it has only the live rows, unless it joins several bitmaps.
    const auto& scan = run.plan->nodes[i];
    const auto& node = scan.type == "Bitmap Index Scan" && scan.parent ? run.plan->nodes[*scan.parent] : scan;
    if (node.relation.empty()) return std::nullopt;
    if (run.ending != Ending::finished && node.type != "Index Scan") return std::nullopt;
    live += node.rows + node.rows_filtered;
  }
  return run.ending == Ending::finished ? live : sum(run.walks).fetched;
}

std::optional<std::int64_t> unusable_entries(const Run& run, const IndexFacts& index) {
  if (run.walks.empty()) return std::nullopt;
  const auto live = live_rows(run, index);
  if (!live) return std::nullopt;
  return std::max<std::int64_t>(0, sum(run.walks).entries - *live);
}

double entry_bytes(const IndexFacts& index, const std::optional<EntrySize>& measured) {
  return measured ? measured->bytes : entry_overhead + std::ceil(index.least_key_bytes / 8) * 8;
}

// Churn has no counter: it is the room on the leaves walked, at the index's fillfactor, less the entries found there.
void estimate_churn(const Range& range, std::int64_t block_size, Cost& cost) {
  const auto& evidence = range.evidence;
  const double per_page = entries_per_page(*range.index, evidence.entry_size, block_size);
  // A scan that marks dead entries reads their leaves twice, so the second scan gives the truer count.
  const bool rescanned = evidence.rescan.ending == Ending::finished && !evidence.rescan.walks.empty();
  const auto& walks = rescanned ? evidence.rescan.walks : range.first_run().walks;
  double room = 0;
  for (std::size_t i = 0; i < walks.size(); ++i) {
    const auto& part = range.index->parts[i];
    const auto visits = walks[i].index_buffers - walks[i].descents * levels_above_leaves(part.pages, per_page);
    const auto crossed = (visits + range.leaf_visits() - 1) / range.leaf_visits();
    const auto leaves =
        cost.inner_leaves.emplace_back(std::max<std::int64_t>(0, crossed - walks[i].descents * edge_leaves));
    room += static_cast<double>(leaves) * std::floor(per_page * static_cast<double>(part.fillfactor) / 100);
  }
  if (!cost.live || range.first_run().ending != Ending::finished || range.first_shape().filters_inside_index ||
      cost.shared)
    return;
  if (cost.unusable > 0 && !rescanned) return;
  const auto per_row = [&](double entries) {
    return std::max(0.0, entries - static_cast<double>(cost.total.entries)) /
           static_cast<double>(std::max<std::int64_t>(1, *cost.live));
  };
  // Unmeasured, the entry size is the least that the columns' types allow. That will do with no live row to measure;
  // and for fixed-width keys, if P2 would hold even were they all duplicates, packed as bare row pointers.
  const bool types_suffice =
      range.index->fixed_width && per_row(room * entry_bytes(*range.index, evidence.entry_size) / row_pointer_bytes) <=
                                      range.selector.limits.churn_per_row;
  cost.needs_entry_size = room > 0 && cost.live > 0 && !evidence.entry_size && !types_suffice;
  if (!cost.needs_entry_size) cost.churn_per_row = per_row(room);
}

}  // namespace

// No catalog tells a B-tree's height. Half-full inner pages give an estimate that errs high, and so toward less churn.
std::int64_t levels_above_leaves(std::int64_t pages, double entries_per_page) {
  if (pages <= 2) return 0;  // The metapage, and a root that is the only leaf.
  return std::llround(std::ceil(std::log(static_cast<double>(pages)) / std::log(std::max(2.0, entries_per_page / 2))));
}

double entries_per_page(const IndexFacts& index, const std::optional<EntrySize>& measured, std::int64_t block_size) {
  return (static_cast<double>(block_size) - page_overhead) / entry_bytes(index, measured);
}

bool scanned(const Run& run, const Shape& shape) {
  return run.ending == Ending::finished &&
         std::ranges::any_of(shape.scans, [&](auto node) { return run.plan->nodes[node].buffers > 0; });
}

std::optional<Cost> measure_cost(const Range& range, std::int64_t block_size) {
  const auto& run = range.first_run();
  Cost cost{.total = sum(run.walks)};
  if (cost.total.index_buffers == 0) return std::nullopt;
  cost.live = live_rows(run, *range.index);
  cost.unusable = unusable_entries(run, *range.index);
  cost.surviving = unusable_entries(range.evidence.rescan, *range.index);
  for (const auto& rows : range.evidence.dead_rows) {
    if (range.evidence.rescan.walks.empty() && rows.surviving && !rows.whole_table && range.index->includes(rows.table))
      cost.surviving = std::min(cost.unusable.value_or(0), cost.surviving.value_or(0) + *rows.surviving);
  }
  const auto on_index = scans_of(*run.plan, *range.index);
  for (std::size_t i = 0; i < on_index.size(); ++i) {
    if (!on_index[i] || std::ranges::contains(range.first_shape().scans, i)) continue;
    cost.shared = true;
    if (cost.live) *cost.live -= run.plan->nodes[i].rows + run.plan->nodes[i].rows_filtered;
  }
  // A Filter may sit on the scan, or on a node between it and the LIMIT.
  const auto top = range.first_shape().limit.value_or(0);
  for (auto i = top, end = run.plan->subtree_end(top); i < end; ++i) {
    cost.filtered += run.plan->nodes[i].rows_filtered;
  }
  estimate_churn(range, block_size, cost);
  return cost;
}

}  // namespace scanbound
