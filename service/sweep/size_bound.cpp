#include "sweep/size_bound.hpp"

#include <ranges>
#include <utility>

#include <fmt/format.h>
#include "measure/key_use.hpp"
#include "measure/scan_growth.hpp"
#include "measure/visibility_map.hpp"
#include "rules/wording.hpp"

namespace scanbound::sweep {
namespace {

Linear at_least(Linear one, Linear other) {
  return {std::max(one.fixed, other.fixed), std::max(one.for_each_row, other.for_each_row)};
}

// A list of constants on the next key costs a descent for each. One from a row may be of any length, and one on a later
// key may have the whole stretch read for each member.
bool has_only_plain_lists(const KeyUses& uses) {
  const auto is_written = [](const sql::Expression& list) {
    return !list.has(sql::Form::column) && !list.has(sql::Form::subplan) &&
           (list.bare().form == sql::Form::array || list.bare().form == sql::Form::constant ||
            (list.bare().form == sql::Form::parameter && list.bare().number > 0));
  };
  for (const auto& [place, use] : std::views::enumerate(uses.keys)) {
    if (use.listed && (std::cmp_greater_equal(place, uses.pinned) || !is_written(use.operand))) return false;
  }
  return true;
}

std::int64_t rows_read_from(const sql::Plan& plan, const Schema& schema, const TableOutline& table) {
  std::int64_t most = 0;
  for (const auto& node : plan.nodes) {
    if (schema.table_of(node) == &table) most = std::max(most, node.rows + node.rows_filtered);
  }
  return most;
}

// Each partition has a plan of its own.
std::int64_t pages_scanned_beside_an_index(const sql::Plan& plan, const TableOutline& table) {
  std::int64_t pages = 0;
  for (const auto& node : plan.nodes) {
    const auto part = table.parts.find(node.schema + "." + node.relation);
    if (node.type == "Seq Scan" && part != table.parts.end()) pages += part->second.pages;
  }
  return std::ranges::all_of(plan.nodes, &std::string::empty, &sql::PlanNode::index) ? 0 : pages;
}

}  // namespace

bool reads_one_table_once(const sql::Plan& plan, const Schema& schema, const TableOutline& table) {
  std::set<std::string> parts;
  return schema.only_scans_read() && std::ranges::all_of(plan.nodes, [&](const sql::PlanNode& node) {
           const bool may_repeat = !node.join_type.empty() || node.relationship == "SubPlan" || node.is_opaque() ||
                                   node.type == "Recursive Union";
           return !may_repeat &&
                  (node.relation.empty() || (schema.table_of(node) == &table && parts.insert(node.relation).second));
         });
}

std::int64_t parts_read(const BestPlan& best, const TableOutline& table) {
  std::vector<std::size_t> scans;
  for (std::size_t i = 0; i < best.plan.nodes.size(); ++i) {
    if (best.schema.table_of(best.plan.nodes[i]) == &table) scans.push_back(i);
  }
  return !scans.empty() && prunes_to_one(best.plan, scans, best.schema) ? 1 : std::ssize(table.parts);
}

std::int64_t parts_scanned(const sql::Plan& plan, const TableOutline& table) {
  std::set<std::string> scanned;
  for (const auto& node : plan.nodes) {
    if (const auto name = node.schema + "." + node.relation; node.loops > 0 && table.parts.contains(name))
      scanned.insert(name);
  }
  return std::ssize(scanned);
}

SizeBound::SizeBound(const BestPlan& best, const Selector& selector, const OwnerKeys& keys, std::int64_t block_size)
    : schema_(best.schema),
      selector_(selector),
      keys_(keys),
      bounds_none_(!reads_one_table_once(best.plan, schema_, *keys.table)),
      most_rows_(selector.statement.blocks.front().limit ? unbounded - 1 : selector.limits.rows) {
  parts_read_ = parts_read(best, *keys.table);
  for (const auto& [name, part] : keys.table->parts) {
    table_pages_ += part.pages;
    for_each_row_ = std::max(for_each_row_, buffers_for_an_entry(part.pages, block_size));
  }
  allow_for_descents(1);
  table_fits_ = table_pages_ <= selector.limits.buffer_budget() - own_cost_.fixed;
}

void SizeBound::allow_for_descents(std::int64_t count) {
  own_cost_ = at_least(
      own_cost_, {scanned_beside_ + census_overhead + deepest_descent * (count * parts_read_ - 1), for_each_row_});
  cost_ = at_least(cost_, own_cost_);
  most_rows_ = std::clamp<std::int64_t>((selector_.limits.buffer_budget() - own_cost_.fixed) / own_cost_.for_each_row,
                                        0, most_rows_);
}

void SizeBound::expect_one_join(std::string owner_alias, StepFacts facts) {
  owner_alias_ = std::move(owner_alias);
  facts_ = std::move(facts);
  bounds_none_ = false;
}

const IndexOutline* SizeBound::index_of_stretch(const sql::Plan& plan, std::size_t scan) const {
  const auto* reader = index_node_of(plan, scan);
  const auto* index = reader != nullptr ? keys_.table->index_named(reader->index) : nullptr;
  if (index == nullptr) return nullptr;
  const KeyUses all_uses(*index, *reader);
  if (!has_only_plain_lists(all_uses)) return nullptr;
  const auto& uses = all_uses.keys;
  const auto fixed =
      std::ranges::find_if(uses, [&](const KeyUse& use) { return !use.fixed && !(takes_lists_ && use.listed); }) -
      uses.begin();
  const auto fixed_keys = index->key_texts() | std::views::take(fixed) | std::ranges::to<std::vector>();
  const auto counted = keys_.index.key_texts();
  const bool fixes_owner =
      std::ranges::all_of(counted | std::views::drop(keys_.first) | std::views::take(keys_.keys.size()),
                          [&](const std::string& key) { return std::ranges::contains(fixed_keys, key); });
  return fixes_owner && std::cmp_greater_equal(fixed, keys_.first + keys_.keys.size()) ? index : nullptr;
}

bool SizeBound::stays_on_stretch(const sql::Plan& plan) const {
  for (std::size_t i = 0; i < plan.nodes.size(); ++i) {
    if (!plan.nodes[i].relation.empty() && !(plan.nodes[i].type == "Seq Scan" && table_fits_) &&
        index_of_stretch(plan, i) == nullptr)
      return false;
  }
  return !plan.nodes.empty() && reads_one_table_once(plan, schema_, *keys_.table);
}

// Another index with the same leading keys will do, once it has been counted too.
void SizeBound::allow_for_scan(const sql::Plan& plan, std::size_t scan) {
  if (plan.nodes[scan].type == "Seq Scan" && table_fits_) {
    at_any_size_ = std::max(at_any_size_, table_pages_);
    return;
  }
  const auto* index = index_of_stretch(plan, scan);
  bounds_none_ = index == nullptr;
  if (bounds_none_) return;
  if (!std::ranges::contains(indexes_, index)) indexes_.push_back(index);
  if (takes_lists_) return;
  const bool skips = KeyUses(*index, *index_node_of(plan, scan)).skips(schema_.server_version);
  const auto values = selector_.bind(sql::Values(selector_.arity()));
  allow_for_descents(scan_growth(plan, scan, schema_, {values, selector_.range}, false).descents +
                     (skips ? census_overhead : 0));
}

void SizeBound::allow_for_join(const sql::Plan& plan) {
  const auto cost = cost_of_plan(plan, schema_, selector_, owner_alias_, own_cost_, facts_);
  const bool is_limited = selector_.statement.blocks.front().limit.has_value();
  bounds_none_ = !cost || !(is_limited || cost->rows);
  if (bounds_none_) return;
  const auto keep_within = [&](Linear figure, std::int64_t most) {
    bounds_none_ |= figure.fixed > most;
    if (figure.for_each_row > 0) most_rows_ = std::min(most_rows_, (most - figure.fixed) / figure.for_each_row);
  };
  keep_within(cost->buffers, selector_.limits.buffer_budget());
  if (!is_limited) keep_within(*cost->rows, selector_.limits.rows);
  cost_ = at_least(cost_, cost->buffers);
}

void SizeBound::allow_for(const sql::Plan& plan, const Work& work) {
  const bool is_join = !owner_alias_.empty();
  // A foreign key does not show that an inner join keeps them, since a load may have had its triggers off.
  const bool keeps_every_row =
      std::ranges::all_of(plan.nodes, [](auto& node) { return node.join_type.empty() || node.join_type == "Left"; });
  const bool stops = work.growth == Growth::constant && !work.has_guessed_count &&
                     rows_read_from(plan, schema_, *keys_.table) <= work.ranged_rows + 1 &&
                     (is_join ? work.ranged_rows > 0 && keeps_every_row : work.lookups == 0);
  most_read_ = stops ? std::max(most_read_, work.ranged_rows) : unbounded;
  has_plan_ = true;
  if (parts_scanned(plan, *keys_.table) > parts_read_) parts_read_ = std::ssize(keys_.table->parts);
  if (!is_join) scanned_beside_ = std::max(scanned_beside_, pages_scanned_beside_an_index(plan, *keys_.table));
  for (std::size_t i = 0; i < plan.nodes.size() && !bounds_none_; ++i) {
    if (!plan.nodes[i].relation.empty() && (!is_join || plan.nodes[i].alias == owner_alias_)) allow_for_scan(plan, i);
  }
  if (!is_join) bounds_none_ |= !reads_one_table_once(plan, schema_, *keys_.table);
  if (is_join && !bounds_none_) allow_for_join(plan);
}

void SizeBound::require_a_plan() {
  if (most_read_ == 0) most_read_ = unbounded;
  bounds_none_ |= !owner_alias_.empty() && !has_plan_;
}

Bound SizeBound::up_to(std::int64_t rows) const {
  const bool stops = most_read_ < rows;
  Bound bound{!owner_alias_.empty() ? BoundKind::join_steps
              : stops               ? BoundKind::early_stop
                                    : BoundKind::size,
              cost_at(rows)};
  bound.premises = {
      fmt::format("a walk of {} counted every owner's rows, and found few dead entries or empty leaves among them",
                  keys_.index.sql_name),
      stops ? fmt::format("their plan stops after {} rows", count_text(most_read_))
            : fmt::format("none of them has more than {} row{}", count_text(rows), rows == 1 ? "" : "s"),
      fmt::format("their plans take at most {} buffers, and {} for each row", count_text(cost_at(0)),
                  count_text(cost_.for_each_row)),
      "the owners whom the planner's statistics name, and those with values in TOAST, were probed"};
  if (!owner_alias_.empty())
    bound.premises.emplace_back(
        "each joined table is scanned whole, or read by a unique key and has few dead rows, or "
        "has had its rows counted for each key");
  return bound;
}

bool SizeBound::bounds(std::int64_t rows) const {
  return rows != unbounded && std::min(rows, most_read_) <= most_rows() &&
         (rows == 0 || cost_at(rows) <= selector_.limits.buffer_budget());
}

}  // namespace scanbound::sweep
