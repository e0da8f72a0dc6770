#include "enforce/vetting.hpp"

#include <fmt/format.h>

#include "collect/execution.hpp"
#include "collect/failure.hpp"
#include "collect/server.hpp"
#include "embedded/queries.hpp"
#include "enforce/refusal.hpp"
#include "rules/row_limit.hpp"
#include "sql/quote.hpp"

namespace scanbound::enforce {
namespace {

using pg::Transaction;

pg::Identity identity_on(const Vetted& vetted, const sql::Values& params, PlanMode mode) {
  return pg::Identity{vetted.identity.role, vetted.selector->resolve(vetted.identity.settings, params)}.with(
      collect::plan_mode_setting(mode));
}

void require_row_limit(const Range& range) {
  // A plan without a scan is safe where the parameters ruled the table out, but not where a function conceals it.
  if (range.selector.statement.sources.empty())
    throw Refused(Refusal::Reason::contract, Clause::D1,
                  range.selector.name + " was not run: it has no FROM, so no LIMIT bounds what it reads");
  for (const auto& finding : judge_row_limit(range).findings) {
    throw Refused(Refusal::Reason::contract, Clause::D1,
                  fmt::format("{} was not run: {} ({}); {}", range.selector.name, finding.message,
                              name_of(finding.cause), finding.hint));
  }
}

// Its own LIMIT is left alone where that is small enough, so that it gets the application's plan.
std::string within_rows(const Selector& selector, const sql::Values& params) {
  const auto& statement = selector.statement;
  if (statement.writes)
    throw Refused(Refusal::Reason::contract, {}, selector.name + " was not run: it writes, and Scanbound only reads");
  if (const auto& limit = statement.blocks.front().limit; limit && !limit->with_ties) {
    const bool fixed = limit->parameter && !selector.is_range_parameter(*limit->parameter);
    const auto count =
        fixed ? sql::whole_number(selector.bind(params)[*limit->parameter - 1].value_or("")) : limit->constant;
    if (count && count <= selector.limits.fetch()) return statement.unlocked;
  }
  return fmt::format("SELECT * FROM (\n{}\n) AS {} LIMIT {}", statement.unlocked, sql::wrapper_alias,
                     selector.limits.fetch());
}

void choose_lookahead(const Range& range, Vetted& vetted) {
  const auto limit = page_limit(range);
  if (!range.generic.anchor) vetted.lookahead = Lookahead::short_page;  // It scans nothing.
  if (!limit) return;
  vetted.page = std::clamp<std::int64_t>(limit->count, 0, vetted.page);
  if (limit->keeps_count) vetted.lookahead = limit->keeps_order ? Lookahead::extra_row : Lookahead::short_page;
  const auto fetch = vetted.page + (vetted.lookahead == Lookahead::extra_row ? 1 : 0);
  vetted.statement = sql::with_limit_changed(range.selector.statement, *limit->limit, fetch - limit->count);
}

}  // namespace

Settings Vetted::settings_for(const sql::Values& params) const {
  return selector->resolve(identity.as_settings(), params);
}

Vetter::Vetter(pg::Connection& connection, const Contract& contract)
    : link_(connection),
      server_(collect::read_server(link_)),
      role_(contract.role ? collect::read_role(link_, contract.role) : RoleFacts{}),
      app_{link_, contract, role_, server_},
      catalog_(link_, app_.identity_for_any_range(), server_) {}

const std::optional<IndexFacts>& Vetter::index(const std::string& name) {
  const auto& lookup = catalog_.look_up(name);
  if (lookup.failure) throw collect::Unmeasurable(*lookup.failure);
  return lookup.facts;
}

Vetted Vetter::vet(const Selector& selector, const sql::Values& params, const Settings& defaults) {
  if (selector.takes_any_plan()) {
    return {.selector = &selector,
            .identity = app_.identity(app_.contract.settings),
            .statement = within_rows(selector, params),
            .page = selector.limits.rows,
            .for_any_range = true};
  }
  Vetted vetted{.selector = &selector,
                .index = index(selector.index),
                .identity = app_.identity(defaults).with(app_.contract.settings),
                .statement = selector.statement.unlocked,
                .page = selector.limits.rows};
  RangeEvidence evidence{.params = params};
  Transaction transaction(link_.connection(), selector.limits.time, identity_on(vetted, params, PlanMode::generic));
  const auto values = selector.bind(params);
  const auto statement = collect::prepare(transaction, selector, params);
  evidence.limit_values = collect::computed_limits(transaction, selector.statement, values);
  // The generic plan has every node that the plan for some range may have.
  evidence.generic.plan = statement.plan();
  const Range range(selector, vetted.index ? &*vetted.index : nullptr, evidence);
  require_row_limit(range);
  if (selector.overflow == Overflow::page) choose_lookahead(range, vetted);
  vetted.for_any_range = range.generic.anchor && evidence.limit_values.empty();
  vetted.identity =
      vetted.identity.with(collect::plan_mode_setting(range.generic.sound() ? PlanMode::generic : PlanMode::custom));
  vetted.generic_plan = *evidence.generic.plan;
  return vetted;
}

sql::Plan Vetter::custom_plan(const Vetted& vetted, const sql::Values& params) {
  const auto& selector = *vetted.selector;
  Transaction transaction(link_.connection(), selector.limits.time, identity_on(vetted, params, PlanMode::custom));
  return transaction.prepare(vetted.statement, selector.bind(params)).plan();
}

std::vector<collect::IndexKey> Vetter::keys_of(Oid index) {
  Transaction transaction(link_.connection(), pg::catalog_limit, pg::Identity::observer());
  return collect::read_index_keys(transaction, index);
}

std::vector<collect::IndexKey> Vetter::primary_key_of(Oid table) {
  const auto found = observe(link_, embedded::queries::primary_key, {std::to_string(table)});
  return found.empty() ? std::vector<collect::IndexKey>{} : keys_of(found.front().integer("oid"));
}

}  // namespace scanbound::enforce
