#include "collect/best_plan.hpp"

#include <fmt/format.h>

#include "collect/execution.hpp"
#include "collect/failure.hpp"
#include "embedded/queries.hpp"
#include "measure/better_index.hpp"
#include "measure/scans.hpp"
#include "sql/set_apart.hpp"

namespace scanbound::collect {
namespace {

constexpr Duration longest_planning{10'000};

// Only rows cost anything, so the plan that reads the fewest wins. The parameters are NULL, which would prune every
// partition. With no memory, a subquery is not read whole to be hashed.
Settings common_pins() {
  return {{"plan_cache_mode", "force_generic_plan"},
          {"jit", "off"},
          {"max_parallel_workers_per_gather", "0"},
          {"enable_partition_pruning", "off"},
          {"enable_seqscan", "off"},
          {"enable_hashjoin", "off"},
          {"enable_mergejoin", "off"},
          {"enable_material", "off"},
          {"enable_memoize", "off"},
          {"enable_nestloop", "on"},
          {"enable_indexscan", "on"},
          {"enable_indexonlyscan", "on"},
          {"enable_bitmapscan", "off"},
          {"enable_sort", "off"},
          {"cpu_tuple_cost", "1"},
          {"seq_page_cost", "0.01"},
          {"random_page_cost", "0.01"},
          {"work_mem", "64kB"}};
}

enum class Way : std::uint8_t { in_index_order, with_sorts, through_bitmaps };

Settings pins_for(Way way) {
  if (way == Way::in_index_order) return {};
  if (way == Way::with_sorts) return {{"enable_sort", "on"}};
  return {{"enable_sort", "on"}, {"enable_indexscan", "off"}, {"enable_bitmapscan", "on"}};
}

// Allowing sorts changes only a plan that orders or groups its rows. Bitmaps serve an OR, and an index such as GIN.
bool may_improve(Way way, Growth so_far, const sql::Plan& unindexed) {
  if (way == Way::through_bitmaps)
    return so_far >= Growth::table || std::ranges::any_of(unindexed.nodes, [](const sql::PlanNode& node) {
             // An index that is no B-tree serves operators of its own, such as @>.
             const auto needs_bitmap = [](const sql::Expression& part) {
               return part.is("or") ||
                      (part.form == sql::Form::operation && part.name.find_first_of("@&?~%") != std::string::npos);
             };
             return sql::parse_expression(node.filter).has(needs_bitmap) ||
                    sql::parse_expression(node.join_filter).has(needs_bitmap);
           });
  return std::ranges::any_of(unindexed.nodes, [](const sql::PlanNode& node) {
    return !node.sort_keys.empty() || node.type == "Aggregate" || node.type == "SetOp" || node.type == "Unique";
  });
}

// Before PostgreSQL 17, a subquery's result can look like one of the parameters. They are then numbered anew.
sql::Plan plan_generic(pg::Transaction& transaction, const std::string& text, std::size_t parameters) {
  auto plan = transaction.prepare(sql::set_apart(text), sql::Values(parameters)).plan();
  const auto shift = sql::last_subquery_result(plan);
  if (shift == 0) return plan;
  const auto shifted =
      sql::with_parameters_replaced(text, [&](std::size_t number) { return fmt::format("${}", number + shift); });
  if (shifted != text) plan = transaction.prepare(sql::set_apart(shifted), sql::Values(parameters + shift)).plan();
  sql::shift_parameters_back(plan, shift);
  return plan;
}

bool reads_a_table(const BestPlan& best, const sql::Plan& plan) {
  return !best.schema.volatile_functions.empty() || !best.schema.reading_functions.empty() ||
         std::ranges::any_of(plan.nodes, [](auto& node) { return !node.relation.empty() || node.is_opaque(); });
}

int stretches_read(const BestPlan& best, const Selector& selector) {
  int count = 0;
  for (std::size_t i = 0; i < best.plan.nodes.size(); ++i) {
    if (!best.plan.nodes[i].relation.empty() && !is_lookup(best, selector, i)) ++count;
  }
  return count;
}

std::string why_no_table(pg::Transaction& transaction, const sql::Statement& statement) {
  sql::Values names;
  for (const auto& source : statement.sources) names.emplace_back(source.sql_name);
  const auto hidden = transaction.query(embedded::queries::hidden_by_policy, {sql::array_text(names)});
  if (hidden.empty())
    return "the statement scans no table: it only calls functions, or its conditions rule out every row";
  return fmt::format(
      "{} has row-level security, and no policy lets this role see a row of it. Name the application's role",
      hidden.front().text("name"));
}

BestPlan plan_text(const Application& app, SchemaReader& reader, const Selector& selector, const sql::Values& params) {
  pg::Transaction transaction(
      app.link.connection(), longest_planning,
      app.identity(selector.resolve(app.contract.settings, params)).with(common_pins()).with({{"lock_timeout", "1s"}}));
  std::map<std::size_t, sql::Value> fixed;
  for (const auto& each : selector.values) {
    // A value that was guessed from a row must not reach the server's log, so it stays a parameter.
    if (each.source != ValueSource::row) fixed[each.number] = each.value;
  }
  const auto text = sql::with_some_constants(selector.statement.unlocked, fixed);
  const auto parameters = selector.statement.parameter_count;
  BestPlan best{.schema = {.server_version = app.link.connection().server_version()}};
  // No plan prints what a LIMIT or a VALUES list calls.
  reader.add_functions(transaction, text, best.schema);
  std::optional<Growth> least;
  const auto add_unindexed = [&] {
    transaction.script("SAVEPOINT unindexed");
    transaction.set({{"enable_seqscan", "on"},
                     {"enable_indexscan", "off"},
                     {"enable_sort", "on"},
                     {"enable_bitmapscan", "off"},
                     {"enable_hashjoin", "on"}});
    best.unindexed = plan_generic(transaction, selector.statement.unlocked, parameters);
    transaction.script("ROLLBACK TO unindexed");
  };
  for (const auto way : {Way::in_index_order, Way::with_sorts, Way::through_bitmaps}) {
    if (least && !may_improve(way, *least, *best.unindexed)) continue;
    transaction.set(pins_for(way));
    auto plan = plan_generic(transaction, text, parameters);
    reader.complete(transaction, plan, best.schema);
    if (!reads_a_table(best, plan)) throw Unmeasurable(Cause::no_scan, why_no_table(transaction, selector.statement));
    auto other = without_calls({std::move(plan), {}, best.schema});
    if (!best.unindexed && work_of(other, selector).growth != Growth::constant) add_unindexed();
    other.unindexed = best.unindexed;
    take_better_indexes(other, selector);
    const auto growth = work_of(other, selector).growth;
    if (!least || is_worse(*least, growth)) std::tie(best.plan, least) = std::pair(std::move(other.plan), growth);
    if (least == Growth::constant) break;
  }
  return best;
}

// A policy may read a setting while the plan is made. Without a sample, any value of the right type will do.
BestPlan plan_for_some_range(const Application& app, SchemaReader& reader, const Selector& selector) {
  if (!selector.samples.empty()) return plan_text(app, reader, selector, selector.samples.front());
  try {
    return plan_text(app, reader, selector, sql::Values(selector.arity(), "0"));
  } catch (const pg::Error& error) {
    if (error.sqlstate != "22P02") throw;
    return plan_text(app, reader, selector, sql::Values(selector.arity(), "00000000-0000-0000-0000-000000000000"));
  }
}

// Of a write's two reading parts, the limited one is judged unless the rest of the write reads more.
BestPlan plan_reading_part(const Application& app, SchemaReader& reader, const Selector& selector) {
  if (selector.statement.whole.empty()) return plan_for_some_range(app, reader, selector);
  auto all = selector;
  all.statement = sql::read_as(selector.statement, selector.statement.whole);
  // A draft leaves NULL in the parameters that the limited part does not read, and that would empty the rest's plan.
  auto general = all;
  const auto read = sql::parameters_in(selector.statement.unlocked);
  for (auto& each : general.values) {
    if (!each.value && !read.contains(each.number)) each.source = ValueSource::row;
  }
  auto whole = plan_for_some_range(app, reader, general);
  whole.of_whole_write = true;
  try {
    auto part = plan_for_some_range(app, reader, selector);
    // Where only the limited SELECT is run, a function that the rest of the write calls is no obstacle.
    const auto growth = work_of(without_calls(whole), all).growth;
    if (growth <= work_of(part, selector).growth && ((growth <= Growth::filtered && why_not_run(whole)) ||
                                                     stretches_read(whole, all) <= stretches_read(part, selector)))
      return part;
  } catch (const pg::Error& error) {
    // It refers to the row that is written, or reads no table of its own.
    if (!error.sqlstate.starts_with("42") && error.fault != pg::Fault::unusable) throw;
  }
  if (general.values != all.values) whole = plan_for_some_range(app, reader, all);
  whole.of_whole_write = true;
  return whole;
}

}  // namespace

BestPlan find_best_plan(const Application& app, SchemaReader& reader, const Selector& selector) {
  if (!selector.statement.writes) return plan_reading_part(app, reader, selector);
  BestPlan effects;
  {
    pg::Transaction transaction(app.link.connection(), longest_planning, app.identity_for_any_range());
    reader.writes().add(transaction, selector.statement, effects);
  }
  auto judged = selector;
  if (!effects.judged_sql.empty()) judged.statement = sql::read_as(selector.statement, effects.judged_sql);
  auto best = plan_reading_part(app, reader, judged);
  std::tie(best.judged_sql, best.unmeasured, best.unindexed_keys) =
      std::tie(effects.judged_sql, effects.unmeasured, effects.unindexed_keys);
  return best;
}

std::string index_of(const Application& app, const Selector& selector) try {
  if (!selector.index.empty()) return selector.index;
  SchemaReader reader(app.server);
  const auto best = find_best_plan(app, reader, selector);
  const auto* index = main_index(best, as_judged(selector, best));
  return index != nullptr ? index->sql_name : "";
} catch (const pg::Error& error) {
  if (error.sqlstate.empty() && error.fault != pg::Fault::unusable) throw;
  return {};
}

}  // namespace scanbound::collect
