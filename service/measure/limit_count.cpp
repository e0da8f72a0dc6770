#include "measure/limit_count.hpp"

#include <ranges>
#include <span>

#include "sql/quote.hpp"

namespace scanbound {
namespace {

constexpr std::int64_t largest_count = 1'000'000'000;

// Sums and products, as in `OFFSET ($2 - 1) * 20`.
std::optional<std::int64_t> value_of(const sql::Expression& written, const sql::Values& values) {
  const auto& part = written.bare();
  if (part.form == sql::Form::constant || (part.form == sql::Form::parameter && part.number - 1 < values.size())) {
    const auto text = part.form == sql::Form::constant ? part.literal() : values[part.number - 1];
    return sql::whole_number(text.value_or("")).transform([](std::int64_t each) {
      return std::clamp(each, -largest_count, largest_count);
    });
  }
  if (part.operands.size() != 2 || !(part.is("+") || part.is("-") || part.is("*"))) return std::nullopt;
  const auto left = value_of(part.operands.front(), values);
  const auto right = value_of(part.operands.back(), values);
  if (!left || !right) return std::nullopt;
  return std::clamp(part.is("+")   ? *left + *right
                    : part.is("-") ? *left - *right
                                   : *left * *right,
                    -largest_count, largest_count);
}

std::optional<std::int64_t> count_in(const sql::Limit& limit, const sql::Values& values) {
  const auto count = limit.constant ? limit.constant : value_of(sql::parse_expression(limit.count), values);
  return count.transform([](std::int64_t each) { return std::clamp<std::int64_t>(each, 0, largest_count); });
}

LimitCount count_of_block(const sql::Block& block, const Selector& selector, const sql::Values& values) {
  const auto skipped = block.has_offset ? count_in(block.offset, values) : 0;
  LimitCount count{.skipped = skipped.value_or(0),
                   .is_guessed = !skipped || (block.limit && !count_in(*block.limit, values))};
  if (!block.limit) return count;
  const auto number = block.limit->parameter.value_or(0);
  const bool is_null =
      std::ranges::any_of(selector.values, [&](auto& each) { return each.number == number && !each.value; });
  if (!is_null) count.rows = count_in(*block.limit, values).value_or(selector.limits.rows);
  count.with_ties = block.limit->with_ties;
  return count;
}

// The blocks whose LIMIT or OFFSET may be that of the Limit that has `below` others between it and the scan. None
// unless the text has as many over that table as the plan has: a view or a WITH query may lie between them.
std::vector<const sql::Block*> blocks_over(const sql::Plan& plan, std::size_t scan, std::size_t below,
                                           const sql::Statement& statement) {
  const auto& alias = plan.nodes[scan].alias;
  // EXPLAIN numbers the partitions and repeats of `item` as item_1, item_2.
  const bool is_written = std::ranges::contains(statement.sources, alias, &sql::Source::alias);
  const auto written = is_written ? alias : alias.substr(0, alias.rfind('_'));
  std::vector<const sql::Block*> blocks;
  for (const auto& source : statement.sources) {
    if (source.alias != written) continue;
    std::vector<const sql::Block*> over;
    for (std::optional at = source.block; at; at = statement.blocks[*at].parent) {
      if (makes_a_limit_node(statement.blocks[*at])) over.push_back(&statement.blocks[*at]);
    }
    if (std::ssize(over) == limits_over(plan, scan) && below < over.size()) blocks.push_back(over[below]);
  }
  return blocks;
}

}  // namespace

bool makes_a_limit_node(const sql::Block& block) {
  return block.limit || (block.has_offset && block.offset.constant != 0);
}

std::ptrdiff_t limits_over(const sql::Plan& plan, std::size_t node) {
  return std::ranges::count_if(plan.consumers(node), [&](auto above) { return plan.nodes[above].type == "Limit"; });
}

LimitCount limit_count(const sql::Plan& plan, std::size_t node, const Selector& selector, const sql::Values& values) {
  // Down to the source of its rows, counting the Limits on the way.
  std::size_t below = 0;
  auto scan = node;
  while (plan.nodes[scan].alias.empty() || plan.nodes[scan].type == "Subquery Scan") {
    auto inputs = plan.children(scan);
    std::erase_if(inputs, [&](std::size_t child) { return !plan.nodes[child].subplan.empty(); });
    if (inputs.empty()) break;
    scan = inputs.front();
    below += plan.nodes[scan].type == "Limit" ? 1 : 0;
  }
  const auto& statement = selector.statement;
  auto blocks = blocks_over(plan, scan, below, statement);
  // The planner reads min() and max() as a subquery with LIMIT 1.
  const auto& above = plan.nodes[plan.nodes[node].parent.value_or(node)];
  const auto reads_on = [](const sql::Block& block) {
    return block.has_offset || (block.limit && block.limit->with_ties);
  };
  if (plan.nodes[node].supplies_value() && above.type == "Result" && plan.nodes[node].estimated_rows == 1 &&
      blocks.empty() && std::ranges::none_of(statement.blocks, reads_on))
    return {1};
  for (const auto& block : blocks.empty() ? std::span(statement.blocks) : std::span<const sql::Block>()) {
    if (makes_a_limit_node(block)) blocks.push_back(&block);
  }
  if (blocks.empty()) return {.rows = selector.limits.rows, .is_guessed = true};
  const auto counts =
      blocks | std::views::transform([&](const auto* block) { return count_of_block(*block, selector, values); });
  auto largest = std::ranges::max(
      counts, {}, [](const LimitCount& count) { return count.rows.value_or(largest_count) + count.skipped; });
  largest.with_ties = std::ranges::any_of(counts, &LimitCount::with_ties);
  largest.is_guessed = std::ranges::any_of(counts, &LimitCount::is_guessed) ||
                       limits_over(plan, scan) > std::ranges::count_if(statement.blocks, makes_a_limit_node);
  return largest;
}

}  // namespace scanbound
