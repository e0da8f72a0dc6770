#include "draft/exact_draft.hpp"

#include <fmt/format.h>

#include <utility>

#include "collect/catalog.hpp"
#include "collect/failure.hpp"
#include "collect/probe.hpp"
#include "collect/ranges.hpp"
#include "draft/parameters.hpp"
#include "measure/scan_growth.hpp"
#include "rules/plan_clause.hpp"
#include "rules/row_limit.hpp"

namespace scanbound::draft {
namespace {

// A LIMIT of the default rows + 1 is there to detect an overflow. Any other is the size of a page.
void fit_limits(Selector& selector, const IndexFacts& index, const sql::Plan& plan) {
  const RangeEvidence evidence{.generic = {.plan = plan}};
  const Range range(selector, &index, evidence);
  const auto page = page_limit(range);
  if (page && page->limit->constant != selector.limits.fetch()) {
    selector.overflow = Overflow::page;
    selector.limits.rows = std::clamp<std::int64_t>(page->limit->constant.value_or(selector.limits.rows), 1, max_rows);
  }
  const auto ruling = judge_row_limit(range);
  if (ruling.verdict == Verdict::holds) return;
  if (page && !page->limit->constant && !page->limit->parameter)
    throw std::invalid_argument(
        fmt::format("the LIMIT is {}\nHINT: write it as one number, or one parameter", page->limit->count));
  throw std::invalid_argument(fmt::format("{}: {}\nHINT: {}", ruling.findings.at(0).message,
                                          ruling.findings.at(0).detail, ruling.findings.at(0).hint));
}

void require_a_range(const Selector& selector, std::size_t written) {
  if (!selector.samples.empty()) return;
  const auto unknown = std::ranges::find_if(selector.params, [](const Parameter& each) { return !each.from; });
  if (unknown == selector.params.end()) return;
  throw std::invalid_argument(
      fmt::format("no row of the table gives a value for {}\nHINT: write a constant in its place, or give --sample "
                  "once for each of the {} parameters, in order",
                  unknown->name, written));
}

void find_planner_settings(const collect::Application& app, const Selector& selector, const IndexFacts& index,
                           const sql::Plan& plan, Draft& draft) {
  // The plan may suit the sample, and not a larger tenant.
  auto unsampled = selector;
  auto ranges = std::exchange(unsampled.samples, {});
  try {
    if (selector.names_owners())
      std::ranges::copy(collect::pick_ranges(app, unsampled, &index), std::back_inserter(ranges));
  } catch (const pg::Error& error) {
    if (collect::failure_of(error).cause != Cause::no_range) throw;
  }
  const auto sound_with = [&](const Settings& more) {
    return !collect::first_unsound(app, selector, index, ranges, more);
  };
  if (!ranges.empty() && sound_with({})) return;
  draft.planner_settings = pinning_settings();
  // Before PostgreSQL 18, a sort that is off but needed looks costly enough to compile.
  if (std::ranges::contains(plan.nodes, "Sort", &sql::PlanNode::type)) draft.planner_settings.push_back({"jit", "off"});
  draft.planner_prefers_another_index = !sound_with(draft.planner_settings);
  std::erase_if(draft.planner_settings, [&](const Setting& setting) {
    return draft.planner_prefers_another_index ||
           std::ranges::contains(app.contract.settings, setting.name, &Setting::name);
  });
}

// The application sends only the state that it wrote, so a contract on every other would be a false alarm. What a
// partial index's predicate fixes must stay constant too.
void lift_range(Planned& planned, const IndexChoice& choice) {
  const auto table = *planned.best.schema.table_of(planned.best.plan.nodes[choice.scan]);
  const auto keys = choice.index.key_texts();
  const auto predicate = sql::parse_expression(choice.index.predicate);
  planned.lift_constants(
      [&](const sql::Expression& key) {
        const auto place = sql::find_key(keys, key);
        return place && !(*place == 0 ? must_name_a_state : names_a_state)(table, keys[*place]) &&
               !predicate.has([&](const sql::Expression& test) {
                 return test.operands.size() > 1 && sql::same(test.operands.front(), key);
               });
      },
      Planned::Tests::bounds_too);
}

IndexFacts look_up(const collect::Application& app, const IndexOutline& index) {
  const auto lookup = collect::Catalog(app.link, app.identity_for_any_range(), app.server).look_up(index.sql_name);
  if (!lookup.facts)
    throw std::runtime_error(lookup.failure ? lookup.failure->detail : "an index was dropped meanwhile");
  return *lookup.facts;
}

}  // namespace

Draft draft_exact(Planned planned) {
  if (planned.selector.statement.writes)
    throw std::invalid_argument(
        "`plan: exact` is not for a data-modifying statement\nHINT: give the SELECT of its rows, or leave out --exact");
  const auto& app = planned.app;
  const Limits limits{.rows = planned.options.rows};
  Draft draft{.contract = {.role = app.contract.role, .settings = app.contract.settings}};
  draft.added_limit = !read_shape(planned.best.plan, nullptr, {}).limit;
  if (draft.added_limit) planned.restate(fmt::format("{}\nLIMIT {}", planned.selector.statement.text, limits.fetch()));
  lift_range(planned, choose_index(planned));
  const auto choice = choose_index(planned);
  const auto index = look_up(app, choice.index);

  Selector selector{.name = planned.name.value_or(index.table),
                    .statement = planned.selector.statement,
                    .index = index.sql_name,
                    .range = choice.range,
                    .params = derive_parameters(planned, choice.scan),
                    .limits = limits};
  sql::Values sample;
  for (const auto& [number, value] : planned.given) {
    if (selector.is_range_parameter(number)) sample.push_back(value);
  }
  if (!sample.empty() && sample.size() == selector.arity()) selector.samples = {sample};
  fit_limits(selector, index, planned.best.plan);
  require_a_range(selector, selector.arity() - sample.size());
  find_planner_settings(app, selector, index, planned.best.plan, draft);
  draft.contract.name = selector.name;
  draft.better_index = choice.better_index;
  draft.filters = !planned.best.plan.nodes[choice.scan].filter.empty();
  draft.contract.selectors.push_back(std::move(selector));
  return draft;
}

}  // namespace scanbound::draft
