#include "rules/row_limit.hpp"

#include <fmt/format.h>

#include "measure/limit_count.hpp"
#include "rules/plan_clause.hpp"
#include "rules/wording.hpp"

namespace scanbound {
namespace {

// The LIMIT that the text puts over one place in the statement, and whether rows are skipped on the way.
struct Bound {
  const sql::Limit* limit = nullptr;
  bool offset = false;
  std::ptrdiff_t limits_above = 0;
};

Bound bound_over(const sql::Statement& statement, std::size_t block) {
  Bound bound;
  for (std::optional at = block; at; at = statement.blocks[*at].parent) {
    const auto& each = statement.blocks[*at];
    bound.limits_above += makes_a_limit_node(each) ? 1 : 0;
    if (bound.limit != nullptr) continue;
    bound.offset |= each.has_offset;
    if (each.limit) bound.limit = &*each.limit;
  }
  return bound;
}

// EXPLAIN numbers the partitions and repeats of `item` as item_1, item_2.
bool is_alias_of(std::string_view in_plan, std::string_view in_text) {
  return in_plan.starts_with(in_text) &&
         in_plan.find_first_not_of("_0123456789", in_text.size()) == std::string_view::npos;
}

std::vector<Bound> bounds_by_name(const sql::Statement& statement, const std::string& table, std::string_view alias) {
  std::vector<Bound> named;
  std::vector<Bound> aliased;
  for (const auto& source : statement.sources) {
    if (source.name != table) continue;
    named.push_back(bound_over(statement, source.block));
    if (is_alias_of(alias, source.alias)) aliased.push_back(named.back());
  }
  return aliased.empty() ? named : aliased;
}

// Every LIMIT in the text that could be the plan's. None where the plan has Limits that the text lacks, as from a view.
std::vector<Bound> candidate_bounds(const Range& range) {
  const auto& statement = range.selector.statement;
  if (!range.generic.anchor)
    return range.index != nullptr ? bounds_by_name(statement, range.index->table, "") : std::vector<Bound>{};
  const auto& plan = *range.evidence.generic.plan;
  const auto& scan = plan.nodes[*range.generic.anchor];
  if (!range.generic.limit) return {Bound{}};
  const auto in_plan = limits_over(plan, *range.generic.anchor);
  auto bounds = bounds_by_name(statement, range.index != nullptr ? range.index->table : scan.relation, scan.alias);
  const auto limits_in_text = [](const sql::Block& block) { return block.limit || block.has_offset; };
  if (std::ranges::none_of(statement.blocks, limits_in_text)) return bounds;
  const auto misses_a_limit = [&](const Bound& bound) { return bound.limits_above < in_plan; };
  std::erase_if(bounds, misses_a_limit);
  if (!bounds.empty()) return bounds;
  // The table is reached through a view or a CTE: any name that the plan does not scan as a table could be the way.
  for (const auto& source : statement.sources) {
    if (!std::ranges::contains(plan.nodes, source.name, &sql::PlanNode::relation))
      bounds.push_back(bound_over(statement, source.block));
  }
  std::erase_if(bounds, misses_a_limit);
  return bounds;
}

Finding wrong_limit(const Selector& selector, const std::string& message, std::string detail) {
  return finding(Cause::wrong_limit, std::move(detail), selector.limits.fetch(), message);
}

// The LIMIT's value: none where it is NULL, or where only the server knows and was not asked.
std::optional<std::int64_t> count_of(const sql::Limit& limit, const Range& range) {
  const auto computed = range.evidence.limit_values.find(limit.count);
  if (computed != range.evidence.limit_values.end()) return computed->second;
  return limit.parameter ? range.selector.limits.fetch() : limit.constant;
}

Ruling judge_bound(const Range& range, const Bound& bound) {
  const auto& selector = range.selector;
  Ruling ruling{.verdict = Verdict::holds};
  if (bound.offset) {
    ruling.violate(finding(Cause::offset, "skipped rows are fetched too, and LIMIT does not count them"));
  }
  const auto count = bound.limit != nullptr ? count_of(*bound.limit, range) : std::nullopt;
  if (!count && bound.limit != nullptr && !range.evidence.limit_values.contains(bound.limit->count)) {
    ruling.verdict = std::max(ruling.verdict, Verdict::unknown);
    return ruling;
  }
  const auto fetch = selector.limits.fetch();
  if (!count) {
    ruling.violate(finding(Cause::no_limit, "it fetches a range of any size", fetch));
  } else if (bound.limit->with_ties) {
    ruling.violate(wrong_limit(selector, "the limit is WITH TIES", "any number of rows may tie"));
  } else if (*count > fetch || (*count < fetch && selector.overflow == Overflow::refuse)) {
    ruling.violate(wrong_limit(selector, fmt::format("the LIMIT is {}, not {}", *count, fetch),
                               *count > fetch ? "it fetches more rows than the contract allows"
                                              : "a larger range is cut short, and the answer looks whole"));
  }
  return ruling;
}

// Whether a node above the range's LIMIT can pass on fewer rows than it was given.
bool drops_rows(const sql::PlanNode& node, const Range& range) {
  if (node.type == "Limit") {
    return std::ranges::any_of(range.selector.statement.blocks, [&](const sql::Block& block) {
      return block.has_offset || (block.limit && count_of(*block.limit, range) < range.selector.limits.fetch());
    });
  }
  static constexpr std::string_view reducers[] = {"Nested Loop", "Hash Join", "Merge Join", "Aggregate",
                                                  "Group",       "Unique",    "SetOp",      "ProjectSet"};
  return !node.filter.empty() || !node.run_condition.empty() || std::ranges::contains(reducers, node.type) ||
         node.supplies_value();
}

void note_hidden_overflow(const Range& range, Ruling& ruling) {
  if (range.selector.overflow == Overflow::page || !range.generic.limit) return;
  const auto& plan = *range.evidence.generic.plan;
  auto path = plan.consumers(*range.generic.limit);
  if (plan.nodes[*range.generic.limit].supplies_value()) path.insert(path.begin(), *range.generic.limit);
  const auto culprit = std::ranges::find_if(
      path, [&](auto node) { return node == range.generic.limit || drops_rows(plan.nodes[node], range); });
  if (culprit == path.end()) return;
  ruling.findings.push_back(
      finding(Cause::overflow_hidden, fmt::format("{} rows may go in and fewer come out, so a cut answer looks whole",
                                                  count_text(range.selector.limits.fetch())))
          .showing(plan_lines(plan, *culprit, "can drop rows after LIMIT has counted them")));
}

// What was counted overrules what was read.
void judge_rows_fetched(const Range& range, Ruling& ruling) {
  if (range.evidence.generic.ending != Ending::finished || !range.generic.limit) return;
  const auto& limit = range.evidence.generic.plan->nodes[*range.generic.limit];
  if (limit.loops <= 1 && limit.rows <= range.selector.limits.fetch()) return;
  ruling.violate(wrong_limit(
      range.selector, "the LIMIT does not bound the statement",
      fmt::format("it ran {} time(s), and let {} rows through", count_text(limit.loops), count_text(limit.rows))));
}

void note_overflow(const Range& range, Ruling& ruling) {
  const auto overflowed = [&](PlanMode mode) {
    const auto& run = range.run(mode);
    return run.ending == Ending::finished && overflows(range.selector, rows_at_limit(*run.plan, range.shape(mode)));
  };
  if (!overflowed(PlanMode::generic) && !overflowed(PlanMode::custom)) return;
  ruling.findings.push_back(
      finding(Cause::range_overflow, "D1 holds by refusing every read of it", count_text(range.selector.limits.rows)));
}

}  // namespace

Ruling judge_row_limit(const Range& range) {
  // The LIMIT may have gone into the scan.
  if (range.generic.opaque() && !range.generic.limit)
    return {.findings = {opaque_finding(*range.evidence.generic.plan, range.generic)}};
  std::vector<Ruling> candidates;
  for (const auto& bound : candidate_bounds(range)) candidates.push_back(judge_bound(range, bound));
  const bool agree = !candidates.empty() && std::ranges::all_of(candidates, [&](const Ruling& each) {
    return each.verdict == candidates.front().verdict;
  });
  auto ruling = agree ? candidates.front() : Ruling{};
  if (!range.generic.anchor) {
    // The text alone can convict, but not acquit.
    return ruling.verdict == Verdict::violated ? ruling : Ruling{};
  }
  judge_rows_fetched(range, ruling);
  if (ruling.verdict == Verdict::unknown) {
    ruling.findings.push_back(finding(
        Cause::limit_unreadable, "it is inside a view or function, or the table is read several times under one name"));
  }
  if (ruling.verdict == Verdict::violated) {
    ruling.steps.push_back({.action = Action::fix_statement, .reason = ruling.findings.front().hint});
  }
  if (ruling.verdict == Verdict::holds) note_overflow(range, ruling);
  note_hidden_overflow(range, ruling);
  return ruling;
}

Ruling judge_row_limit_by_text(const Selector& selector) {
  if (selector.takes_any_plan()) return {};
  const auto& sources = selector.statement.sources;
  // A name with no LIMIT over it may be a view that has one.
  if (sources.size() != 1 || bound_over(selector.statement, sources[0].block).limit == nullptr) return {};
  IndexFacts index;
  index.table = sources[0].name;
  return judge_row_limit({selector, &index, RangeEvidence{}});
}

std::optional<PageLimit> page_limit(const Range& range) {
  const auto bounds = candidate_bounds(range);
  if (!range.generic.limit || bounds.empty() || bounds.front().limit == nullptr) return std::nullopt;
  if (std::ranges::any_of(bounds, [&](auto& bound) { return bound.limit != bounds.front().limit; }))
    return std::nullopt;
  PageLimit page{.limit = bounds.front().limit, .count = count_of(*bounds.front().limit, range).value_or(0)};
  const auto& plan = *range.evidence.generic.plan;
  page.keeps_count = !plan.nodes[*range.generic.limit].supplies_value();
  for (const auto above : plan.consumers(*range.generic.limit)) {
    const auto& node = plan.nodes[above];
    page.keeps_count &= !drops_rows(node, range) && node.type != "Limit" && !node.type.ends_with("Append");
    page.keeps_order &= node.type == "Subquery Scan" || node.type == "CTE Scan" || node.type == "Result";
  }
  return page;
}

std::optional<std::int64_t> rows_at_limit(const sql::Plan& plan, const Shape& shape) {
  return shape.limit ? std::optional(plan.nodes[*shape.limit].rows) : std::nullopt;
}

bool overflows(const Selector& selector, std::optional<std::int64_t> rows) {
  return selector.overflow == Overflow::refuse && rows > selector.limits.rows;
}

}  // namespace scanbound
