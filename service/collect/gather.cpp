#include "collect/gather.hpp"

#include <ranges>
#include <set>
#include <span>

#include "collect/best_plan.hpp"
#include "collect/catalog.hpp"
#include "collect/dead_rows.hpp"
#include "collect/diagnosis.hpp"
#include "collect/failure.hpp"
#include "collect/layout.hpp"
#include "collect/locks.hpp"
#include "collect/probe.hpp"
#include "collect/ranges.hpp"
#include "collect/server.hpp"
#include "collect/vacuum_ages.hpp"
#include "collect/whole_read.hpp"
#include "embedded/queries.hpp"
#include "measure/scans.hpp"

namespace scanbound::collect {
namespace {

// Each collector reports its own failure, and the others go on.
void attempt(std::optional<Failure>& failure, auto work) try { work(); } catch (const pg::Error& error) {
  failure = failure_of(error);
}

void add_more(const Application& app, const Selector& selector, const std::vector<RangeName>& more_ranges,
              std::vector<sql::Values>& ranges) {
  for (const auto& more : more_ranges) {
    const bool fits =
        more.contract == app.contract.name && more.selector == selector.name && more.params.size() == selector.arity();
    if (fits && !std::ranges::contains(ranges, more.params)) ranges.push_back(more.params);
  }
}

// A failed statement may be this range's fault. Anything else would only be waited for again.
bool is_hopeless(const RangeEvidence& range) {
  return (range.failure && range.failure->cause != Cause::statement_failed) ||
         range.generic.ending == Ending::overran || range.custom.ending == Ending::overran;
}

SelectorEvidence gather_selector(const Application& app, Catalog& catalog, const Selector& selector,
                                 const std::vector<RangeName>& more_ranges) {
  SelectorEvidence evidence{.index = catalog.look_up(selector)};
  if (evidence.index.failure) return evidence;
  attempt(evidence.failure, [&] {
    auto ranges = pick_ranges(app, selector, evidence.index.facts ? &*evidence.index.facts : nullptr);
    add_more(app, selector, more_ranges, ranges);
    if (ranges.empty()) evidence.plan_without_index = prepare_without_range(app, selector, evidence.index);
    for (const auto& params : ranges) {
      if (is_hopeless(evidence.ranges.emplace_back(probe_range(app, selector, evidence.index, params)))) break;
    }
  });
  return evidence;
}

SelectorEvidence gather_any_plan(const Application& app, Catalog& catalog, SchemaReader& reader,
                                 const Selector& written, const std::vector<RangeName>& more_ranges) {
  constexpr int max_cancelled = 2;  // Each has used the server for a whole deadline, and more would say nothing new.
  SelectorEvidence evidence;
  attempt(evidence.failure, [&] {
    const auto& best = evidence.best.emplace(find_best_plan(app, reader, written));
    const auto selector = as_judged(written, best);
    if (const auto* index = main_index(best, selector)) evidence.index = catalog.look_up(index->sql_name);
    if (why_not_run(best)) return;
    std::vector<sql::Values> ranges;
    add_more(app, selector, more_ranges, ranges);
    for (auto& params : pick_ranges(app, selector, best)) {
      if (!std::ranges::contains(ranges, params)) ranges.push_back(std::move(params));
    }
    bool adoptable = false;
    int cancelled = 0;
    DeadRowSurvey survey(app, best);
    for (const auto& params : ranges) {
      auto& range = evidence.ranges.emplace_back(probe_any_plan(app, selector, evidence.index, params, adoptable));
      range.dead_rows = survey.of({selector, evidence.index.facts ? &*evidence.index.facts : nullptr, range});
      adoptable |= range.generic_adoptable;
      cancelled += range.custom.ending == Ending::cancelled || range.generic.ending == Ending::cancelled ? 1 : 0;
      if (is_hopeless(range) || cancelled == max_cancelled) return;
    }
    for (auto& range : adoptable ? std::span(evidence.ranges) : std::span<RangeEvidence>()) {
      if (range.generic.plan && range.generic.ending == Ending::not_run &&
          !same_way(*range.generic.plan, *range.custom.plan))
        range.generic = probe_any_plan(app, selector, evidence.index, range.params, true).generic;
    }
  });
  return evidence;
}

// The first range for which the statement itself may be at fault.
const RangeEvidence* first_hurt(const Selector& selector, const SelectorEvidence& evidence) {
  const auto hurt = std::ranges::find_if(evidence.ranges, [&](const RangeEvidence& seen) {
    const Range range(selector, evidence.index.facts ? &*evidence.index.facts : nullptr, seen);
    return std::ranges::any_of(values_of<PlanMode>(), [&](PlanMode mode) {
      const auto& run = range.run(mode);
      return run.plan && (!range.shape(mode).faults.empty() || run.ending == Ending::cancelled ||
                          run.plan->nodes.front().buffers > selector.limits.buffer_budget());
    });
  });
  return hurt != evidence.ranges.end() ? &*hurt : nullptr;
}

void gather_for_cure(const Application& app, SchemaReader& reader, const Selector& selector,
                     SelectorEvidence& evidence) try {
  const auto* hurt = first_hurt(evidence.best ? as_judged(selector, *evidence.best) : selector, evidence);
  const bool lacks_index = !selector.takes_any_plan() && !evidence.index.facts && !evidence.index.failure;
  if ((hurt == nullptr && !lacks_index) || evidence.failure || std::ranges::any_of(evidence.ranges, is_hopeless))
    return;
  const auto any = selector.under_any_plan();
  auto& best = evidence.best ? *evidence.best : evidence.remedial.emplace(find_best_plan(app, reader, any));
  if (hurt != nullptr) best.takes_advised_index = try_advised_index(app, as_judged(any, best), best, hurt->params);
} catch (const pg::Error&) {
  // The findings stand, with their general advice.
}

void name_blockers(pg::Link& link, const Selector& selector, SelectorEvidence& evidence) {
  auto& failure = evidence.failure || evidence.ranges.empty() ? evidence.failure : evidence.ranges.back().failure;
  if (!failure || failure->cause != Cause::table_locked) return;
  sql::Values names;
  for (const auto& source : selector.statement.sources) names.emplace_back(source.name);
  name_the_blocker(link, {}, names, *failure);
}

ForgetEvidence gather_forget(const Application& app, const Operation& forget,
                             const std::vector<SelectorEvidence>& selectors) {
  ForgetEvidence evidence;
  std::vector<Oid> tables;
  bool complete = true;
  for (const auto position : forget.selectors) {
    const auto& index = selectors[position].index.facts;
    complete &= index.has_value();
    if (index) std::ranges::copy(tables_of(*index), std::back_inserter(tables));
  }
  if (tables.empty() || app.server.standby) return evidence;
  attempt(evidence.failure, [&] {
    const auto& limits = app.contract.limits;
    evidence.holds = watch_exclusive_locks(app.link, tables, limits.lock + limits.commit_grace);
    evidence.watched = complete;
    for (const auto& row : pg::observe(app.link, embedded::queries::delete_effects, {pg::oid_array(tables)}).all())
      evidence.effects.push_back({row.text("kind"), row.text("name"), row.text("table_name"), row.text("reaches")});
  });
  return evidence;
}

void gather_contract(pg::Link& link, const Contract& contract, const ServerFacts& server,
                     const std::vector<RangeName>& more_ranges, ContractEvidence& evidence) {
  evidence.role = read_role(link, contract.role);
  const Application app{link, contract, *evidence.role, server};
  Catalog catalog(link, app.identity_for_any_range(), server);
  SchemaReader reader(server);
  for (const auto& selector : contract.selectors) {
    evidence.selectors.push_back(selector.takes_any_plan()
                                     ? gather_any_plan(app, catalog, reader, selector, more_ranges)
                                     : gather_selector(app, catalog, selector, more_ranges));
    gather_for_cure(app, reader, selector, evidence.selectors.back());
    name_blockers(link, selector, evidence.selectors.back());
    if (selector.takes_any_plan() && !selector.index.empty())
      evidence.other_indexes.try_emplace(selector.index, catalog.look_up(selector.index));
    if (selector.chunk)
      evidence.other_indexes.try_emplace(selector.chunk->index, catalog.look_up(selector.chunk->index));
  }
  for (const auto& name : contract.also_maintain) evidence.other_indexes.try_emplace(name, catalog.look_up(name));
  for (const auto& read : contract.reads) evidence.reads.push_back(run_whole_read(app, read, evidence.selectors));
  for (const auto& forget : contract.forgets)
    evidence.forgets.push_back(gather_forget(app, forget, evidence.selectors));
  evidence.leftovers = catalog.leftovers();
}

}  // namespace

Evidence gather(const std::vector<Contract>& contracts, pg::Link& link, const std::vector<RangeName>& more_ranges) {
  Evidence evidence{.checked_at = instant_now()};
  attempt(evidence.failure, [&] {
    auto& server = evidence.server.emplace(read_server(link));
    if (contracts.empty()) return;  // A daemon that only watches a workload asks no more of an idle server.
    std::optional<std::vector<Holder>> before;
    attempt(evidence.failure, [&] { before = read_horizon(link, server); });
    for (const auto& contract : contracts) {
      auto& seen = evidence.contracts.emplace_back();
      attempt(seen.failure, [&] { gather_contract(link, contract, server, more_ranges, seen); });
    }
    if (server.sees_all_backends && before) evidence.horizon = read_horizon_again(link, server, *before);
    catch_up_vacuum_ages(link, evidence);
    if (server.old_statistics == 0 || !before) return;
    for (const auto& slot : pg::observe(link, embedded::queries::catalog_slot).all())
      server.catalog_slot = slot.text("name");
  });
  return evidence;
}

void gather_layouts(const std::vector<Contract>& contracts, pg::Link& link, const std::vector<Recommendation>& steps,
                    Evidence& evidence) {
  std::set<std::string> objects;
  for (const auto& step : steps) {
    if (step.action == Action::vacuum || step.action == Action::reindex) objects.insert(step.object);
  }
  std::set<std::string> tables;
  for (const auto& seen : evidence.contracts) {
    for (const auto* index : seen.indexes()) {
      if (std::ranges::any_of(objects, [&](const auto& object) { return index->includes(object); }))
        tables.insert(index->table_sql_name);
    }
  }
  for (auto [contract, seen] : std::views::zip(contracts, evidence.contracts)) {
    for (auto [selector, probed] : std::views::zip(contract.selectors, seen.selectors)) {
      if (!probed.index.facts || !tables.contains(probed.index.facts->table_sql_name)) continue;
      for (auto& range : probed.ranges)
        measure_layout({link, contract, *seen.role, *evidence.server}, selector, *probed.index.facts, range);
    }
  }
}

std::map<Oid, Sighting> gather_sightings(pg::Link& link, Evidence& evidence) try {
  const auto& server = *evidence.server;
  const auto identity = read_cluster(link, server);
  evidence.cluster = identity.cluster;
  evidence.timeline = identity.timeline;
  std::vector<Oid> oids;
  for (const auto& seen : evidence.contracts) {
    for (const auto* index : seen.indexes()) {
      for (const auto& part : index->parts) oids.push_back(part.oid);
    }
  }
  std::map<Oid, Sighting> sightings;
  const auto rows = pg::observe(link, embedded::queries::index_files, {pg::oid_array(oids)});
  const auto at = instant_now();
  for (const auto& row : rows.all()) {
    sightings[row.integer("oid")] = {
        at,
        row.integer("oid"),
        row.integer("file"),
        row.integer("tablespace"),
        identity.timeline,
        identity.statistics,
        server.standby || !server.track_counts ? std::nullopt : row.maybe_integer("deletes"),
        row.integer("vacuums"),
        row.integer("newest_file")};
  }
  return sightings;
} catch (const pg::Error&) {
  return {};  // The ages stay unknown.
}

}  // namespace scanbound::collect
