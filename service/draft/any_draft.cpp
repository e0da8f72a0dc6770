#include "draft/any_draft.hpp"

#include <fmt/format.h>

#include <ranges>
#include <utility>

#include "draft/origins.hpp"
#include "measure/planning_by_value.hpp"
#include "measure/scan_growth.hpp"
#include "measure/scans.hpp"
#include "sql/index_condition.hpp"
#include "sql/quote.hpp"

namespace scanbound::draft {
namespace {

constexpr std::int64_t least_page = 100;

// A key that is the same in every probe, though it picks an owner's stretch of the index.
void doubt_fixed_keys(pg::Link& link, AnyDraft& draft) {
  if (only_scans_a_tiny_table(draft.best, as_judged(draft.selector, draft.best))) return;
  // Where it has an owner, the sweep looks for dead rows.
  if (costs_the_same_for_any_key(draft.best, as_judged(draft.selector, draft.best)) &&
      (!draft.selector.range.empty() || has_few_dead_rows(link, draft.best, draft.selector)))
    return;
  const auto& plan = draft.best.plan;
  for (std::size_t i = 0; i < plan.nodes.size(); ++i) {
    const auto* table = draft.best.schema.table_of(plan.nodes[i]);
    if (table == nullptr) continue;
    const bool looks_up = is_lookup(draft.best, draft.selector, i);
    for (const auto& term : all_terms_of(plan, i)) {
      const bool listed = term.test == sql::Test::any_of && !sql::tables_used(term.value, plan.nodes[i]).other;
      // Beside an owner, a lookup by a constant is mostly that of a row of settings.
      const bool fixed = term.test == sql::Test::equal && !term.varies && (!looks_up || draft.selector.range.empty());
      // Text with few values is taken for a state. But where nothing else names an owner, it may be one after all.
      const bool may_be_owner = draft.selector.range.empty() && !must_name_a_state(*table, term.key);
      // The given members may lead to a plan that only filters by the list.
      const bool is_the_list = listed && term.key == draft.list_key && !draft.list.empty();
      const bool is_doubtful = names_a_state(*table, term.key)
                                   ? may_be_owner && fixed
                                   : (term.indexed && (listed || fixed)) || (listed && may_be_owner);
      if (!is_doubtful) continue;
      const auto doubt = is_the_list   ? fmt::format("not every list of {} was tried", term.key)
                         : term.varies ? fmt::format("only lists of one {} were tried", term.key)
                                       : fmt::format("no other {} was tried than the statement's own", term.key);
      if (std::ranges::contains(draft.doubts, doubt)) continue;
      draft.doubts.push_back(doubt);
      draft.doubts_of_list += is_the_list ? 1 : 0;
    }
  }
}

// A sweep tries one owner with no rows. That is not enough where no index finds the rows of a large table of owners.
bool searches_for_its_owner(const AnyDraft& draft) {
  const auto& scan = draft.best.plan.nodes[draft.work.node];
  const auto* table = draft.best.schema.table_of(scan);
  if (table == nullptr) return true;
  const bool is_small = scan.type == "Seq Scan" && table->parts.size() == 1 &&
                        table->parts.begin()->second.pages < draft.selector.limits.buffer_budget();
  return !is_small && (owner_scan(draft.best, draft.selector) == draft.work.node ||
                       sql::varies(sql::parse_expression(scan.filter), scan));
}

bool is_assumed(const AnyDraft& draft, const FixedValue& value) {
  return std::ranges::contains(draft.assumptions, value.number, &Assumption::number);
}

std::set<std::size_t> counts_of(const Selector& selector, bool offsets) {
  std::set<std::size_t> numbers;
  for (const auto& block : selector.statement.blocks)
    numbers.merge(sql::parameters_in(offsets ? block.offset.count : block.limit ? block.limit->count : ""));
  return numbers;
}

// The page that is budgeted. The record gives only the least that a LIMIT can be, so that is raised to a usual page.
Selector with_usual_page(const AnyDraft& draft, const AnyOptions& options) {
  auto selector = draft.selector;
  const auto& limit = selector.statement.blocks.front().limit;
  const auto numbers = sql::parameters_in(limit && options.recorded_rows ? limit->count : "");
  for (auto& value : selector.values) {
    if (numbers.contains(value.number) && is_assumed(draft, value))
      value.value = std::to_string(std::max(least_page, *options.recorded_rows));
  }
  return selector;
}

// A deep page is the fault to find, so its OFFSET cannot pay for it.
Budget budget_for(const BestPlan& best, const Selector& judged, std::int64_t rows) {
  auto budget = derived_budget(work_of(best, judged), rows);
  if (budget.buffers <= Limits{}.buffer_budget()) return budget;
  auto first_page = judged;
  for (auto& block : first_page.statement.blocks) block.offset = {.constant = 0};
  const auto most = std::max(derived_budget(work_of(best, first_page), rows).buffers, Limits{}.buffer_budget());
  return budget.buffers <= most ? budget : Budget{most, "the most that an OFFSET can make it"};
}

void set_limits(AnyDraft& draft, const AnyOptions& options) {
  auto& selector = draft.selector;
  const auto judged = as_judged(with_usual_page(draft, options), draft.best);
  draft.work = work_of(draft.best, as_judged(selector, draft.best));
  if (const auto& limit = judged.statement.blocks.front().limit; limit && !limit->with_ties) {
    const auto fixed = std::ranges::find(judged.values, limit->parameter, &FixedValue::number);
    const auto count = fixed != judged.values.end() ? sql::whole_number(fixed->value.value_or("")) : limit->constant;
    if (count)
      std::tie(selector.limits.rows, selector.overflow) =
          std::pair(std::clamp<std::int64_t>(*count, 1, max_rows), Overflow::page);
  } else if (draft.work.growth <= Growth::filtered) {
    selector.limits.rows = std::clamp(draft.work.rows.value_or(0), selector.limits.rows, max_rows);
  }
  auto budget = budget_for(draft.best, judged, selector.limits.rows);
  const auto limits = counts_of(selector, false);
  const bool guesses_a_limit = std::ranges::any_of(selector.values, [&](const FixedValue& value) {
    return limits.contains(value.number) && is_assumed(draft, value);
  });
  if (const auto least = Limits{.rows = least_page}.buffer_budget();
      options.recorded_rows && guesses_a_limit && budget.buffers < least)
    budget = {least, fmt::format("the least for a LIMIT that is not known, as for {} rows", least_page)};
  const auto returned = selector.overflow == Overflow::page ? selector.limits.rows : options.recorded_rows.value_or(1);
  if (const auto most = std::max(Limits{}.buffer_budget(), returned * options.most_buffers_for_a_row.value_or(0));
      options.most_buffers_for_a_row && budget.buffers > most)
    budget = {most, "the most for the rows that it returns"};
  selector.limits.buffers = budget.buffers;
  selector.growth = draft.work.growth;
  draft.arithmetic = std::move(budget.arithmetic);
}

void doubt_counts(AnyDraft& draft, const AnyOptions& options) {
  const auto& selector = draft.selector;
  if (only_looks_up(draft.best, as_judged(selector, draft.best))) return;
  const auto limits = counts_of(selector, false);
  const auto offsets = counts_of(selector, true);
  const auto& outer = selector.statement.blocks.front().limit;
  for (const auto& value : selector.values) {
    const bool is_fitted = options.rows_show_limit && outer && outer->parameter == value.number;
    if (!is_assumed(draft, value) || is_fitted) continue;
    if (limits.contains(value.number))
      draft.doubts.push_back(fmt::format("its LIMIT, ${}, was guessed, and a larger one may cost more", value.number));
    if (offsets.contains(value.number))
      draft.doubts.push_back(fmt::format("its OFFSET, ${}, was guessed, and a later page costs more", value.number));
  }
}

}  // namespace

AnyDraft draft_any(const collect::Application& app, collect::SchemaReader& reader, const sql::ScriptEntry& entry,
                   const AnyOptions& options) {
  return draft_any(Planned(app, reader, entry, options));
}

AnyDraft draft_any(Planned planned) {
  const auto& options = planned.options;
  AnyDraft draft{.selector = std::move(planned.selector),
                 .best = std::move(planned.best),
                 .assumptions = std::move(planned.assumptions),
                 .lifted = planned.has_parameters ? planned.lifted : Given()};
  auto& selector = draft.selector;
  const auto counts = selector.values.size();
  find_origins(planned.app, {planned.given, planned.names, options.may_read_rows, options.may_vary_settings}, draft);
  if (selector.values.size() > counts) draft.best = collect::find_best_plan(planned.app, planned.reader, selector);
  selector.name = planned.name.value_or("");
  set_limits(draft, options);
  doubt_counts(draft, options);
  // Where a file has parameters, its literals are not those of one call.
  const bool has_only_literals = !options.recorded_rows && !options.most_buffers_for_a_row && planned.has_parameters &&
                                 selector.values.size() == counts && !selector.range.empty();
  if (!has_only_literals) doubt_fixed_keys(planned.app.link, draft);
  if (draft.work.growth == Growth::table && draft.work.limited && !selector.range.empty() &&
      searches_for_its_owner(draft))
    draft.doubts.emplace_back("an owner with no rows was not tried, and may have the whole table read");
  draft.advice = advise_index(draft.best, as_judged(selector, draft.best));
  return draft;
}

std::vector<std::string> AnyDraft::assumed() const {
  return assumptions | std::views::transform(&Assumption::text) | std::ranges::to<std::vector>();
}

std::vector<std::string> AnyDraft::guesses() const {
  std::vector<std::string> texts;
  for (const auto& each : selector.values) {
    if (each.value && is_assumed(*this, each)) texts.push_back(*each.value);
  }
  return texts;
}

Settings settings_for(const AnyDraft& draft, Settings settings) {
  std::erase_if(settings,
                [&](auto& each) { return std::ranges::contains(draft.owner_settings, each.name, &Setting::name); });
  settings.insert(settings.end(), draft.owner_settings.begin(), draft.owner_settings.end());
  return settings;
}

std::string unique_name(const AnyDraft* draft, std::string wanted, TakenNames& taken) {
  constexpr std::size_t longest = 150;
  const auto scan = draft != nullptr ? owner_scan(draft->best, draft->selector) : std::nullopt;
  if (wanted.empty() || wanted.size() > longest)
    wanted = scan ? draft->best.schema.table_of(draft->best.plan.nodes[*scan])->name : "statement";
  auto name = wanted;
  while (!taken.emplace(name, 1).second) name = fmt::format("{}_{}", wanted, ++taken[wanted]);
  return name;
}

}  // namespace scanbound::draft
