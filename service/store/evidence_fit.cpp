#include "store/evidence_fit.hpp"

#include <ranges>

#include "measure/range.hpp"

namespace scanbound::store {
namespace {

void expect(bool holds, const char* otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

void require_tree(const sql::Plan& plan) {
  expect(!plan.nodes.empty() && !plan.nodes[0].parent && plan.nodes[0].depth == 0, "a plan has no root");
  expect(is_tree(plan), "a plan is not a tree");
  expect(plan.nodes.size() > 1 || plan.nodes[0].alias != sql::wrapper_alias, "a plan has nothing under its wrapper");
}

void require_best(const BestPlan& best) {
  require_tree(best.plan);
  if (best.unindexed) require_tree(*best.unindexed);
  for (const auto& table : best.schema.tables) {
    for (const auto& index : table.indexes)
      expect(!index.names.empty() && !index.keys.empty(), "an index has no name or no key");
  }
}

void require_range(const Selector& selector, const std::optional<IndexFacts>& index, const RangeEvidence& range) {
  for (const auto* run : {&range.generic, &range.rescan, &range.custom, &range.as_stored, &range.without_jit}) {
    expect(run->plan || (run->ending != Ending::finished && run->walks.empty()), "a run has no plan");
    if (run->plan) require_tree(*run->plan);
  }
  expect(range.params.size() == selector.arity(), "a range does not fit its selector");
  const Range read(selector, index ? &*index : nullptr, range);
  for (const auto* run : {&range.generic, &range.rescan, &range.custom}) {
    expect(run->walks.empty() || (index && run->walks.size() == index->parts.size() && read.first_shape().sound() &&
                                  !read.first_run().walks.empty()),
           "a run's counters do not fit its index");
  }
  expect(!range.layout || (index && range.layout->size() == index->parts.size()), "a layout does not fit its index");
  std::ranges::for_each(range.plans_when_pinned, require_tree);
  std::ranges::for_each(range.plans_as_stored, require_tree);
}

void require_contract(const Contract& contract, const ContractEvidence& seen) {
  expect(seen.role ? seen.selectors.size() == contract.selectors.size() && seen.reads.size() == contract.reads.size() &&
                         seen.forgets.size() == contract.forgets.size()
                   : seen.selectors.empty(),
         "the evidence does not fit its contract");
  for (const auto& [selector, probed] : std::views::zip(contract.selectors, seen.selectors)) {
    expect(!selector.statement.blocks.empty(), "a selector has no statement");
    const auto& statement = selector.statement;
    std::set<std::size_t> fixed;
    for (const auto& value : selector.values) {
      expect(value.number - 1 < statement.parameter_count &&
                 selector.takes_any_plan() >= statement.limit_parameters.contains(value.number) &&
                 fixed.insert(value.number).second,
             "a value does not fit its statement");
    }
    expect(selector.arity() >= selector.placeholders() &&
               std::ranges::all_of(selector.samples, [&](auto& sample) { return sample.size() == selector.arity(); }),
           "a selector's parameters do not fit its statement");
    expect(selector.takes_any_plan() ? probed.best || probed.failure : !probed.best, "a selector lacks its plan");
    if (probed.best) require_best(*probed.best);
    if (probed.remedial) require_best(*probed.remedial);
    if (probed.plan_without_index) require_tree(*probed.plan_without_index);
    for (const auto& range : probed.ranges) require_range(selector, probed.index.facts, range);
  }
}

}  // namespace

bool is_tree(const sql::Plan& plan) {
  for (std::size_t i = 1; i < plan.nodes.size(); ++i) {
    const auto& node = plan.nodes[i];
    if (!node.parent || node.parent >= i || node.depth != plan.nodes[*node.parent].depth + 1 ||
        node.depth > sql::max_plan_depth)
      return false;
  }
  return !plan.nodes.empty() && !plan.nodes[0].parent;
}

void require_fit(const std::vector<Contract>& contracts, const Evidence& evidence) {
  expect(!contracts.empty(), "it has no contract");
  // With neither, every status would read ok.
  expect(evidence.failure || (evidence.server && evidence.contracts.size() == contracts.size()),
         "it has neither a measurement of each contract nor a failure");
  expect(evidence.contracts.size() <= contracts.size() &&
             (evidence.server || (evidence.contracts.empty() && !evidence.horizon)),
         "it has measurements without their contract or their server");
  expect(!evidence.server || (evidence.server->block_size >= 1024 && evidence.server->block_size <= 32'768),
         "the server's block size is not one");
  for (const auto& [contract, seen] : std::views::zip(contracts, evidence.contracts)) {
    expect(seen.role || seen.failure, "a contract has neither a measurement nor a failure");
    require_contract(contract, seen);
  }
}

}  // namespace scanbound::store
