#include "audit/rewrites.hpp"
#include <fmt/ranges.h>
#include "embedded/queries.hpp"
#include "measure/scan_growth.hpp"
#include "measure/scans.hpp"
#include "rules/wording.hpp"
#include "sql/constructs.hpp"
#include "sql/index_condition.hpp"
#include "sql/placeholders.hpp"

namespace scanbound::audit {

namespace {

constexpr std::size_t owners_compared = 3;
constexpr std::size_t many_partitions = 16;
constexpr Duration for_a_rewrite{300};
constexpr double least_cost_to_matter = 1000;  // In the planner's units.

// The partitioned table of which it reads many partitions, since nothing compares their key.
const TableOutline* table_without_its_key(const BestPlan& best) {
  for (std::size_t i = 0; i < best.plan.nodes.size(); ++i) {
    const auto* table = best.schema.table_of(best.plan.nodes[i]);
    if (table == nullptr || table->parts.size() < many_partitions || table->partition_columns.empty()) continue;
    const auto terms = all_terms_of(best.plan, i);
    const auto is_key = [&](const sql::Term& term) {
      return sql::column_of(term.key) == table->partition_columns.front();
    };
    return std::ranges::none_of(terms, is_key) && std::ranges::any_of(terms, &sql::Term::indexed) ? table : nullptr;
  }
  return nullptr;
}

Fix words_for_partitions(const TableOutline& table) {
  return {fmt::format("nothing limits {0}, so each of the {1} partitions of {2} is searched. Add a condition on {0}",
                      table.partition_columns.front(), count_text(std::ssize(table.parts)), table.sql_name)};
}

class Rewriter {
 public:
  Rewriter(Entry& entry, const sql::Plan& plan, Examiner& examiner)
      : entry_(entry),
        plan_(plan),
        examiner_(examiner),
        best_(entry.draft->best),
        call_(entry.samples.front()),
        before_(entry.worst->buffers),
        trial_(examiner.rewrite_trial()) {}

  Remainder run() {
    if (!best_.unindexed_keys.empty()) {
      entry_.cause = "unindexed_foreign_key";
    } else if (entry_.fix && entry_.fix->rewrite) {
      // The rule that wrote it has named its cause.
      const auto known = *entry_.fix;
      try_rewrite({*entry_.cause, known.message, *known.rewrite});
      return {false};
    } else if (name_lost_partial_index() || name_policy()) {
      return {false};
    }
    for (const auto& construct : sql::constructs_in(entry_.draft->selector.statement, call_.values, facts())) {
      if (examiner_.must_stop() || !is_where_the_cost_is(construct.table)) continue;
      if (!construct.without.empty() && show_gain(construct)) return {false};
      // An index that cures an OR as it stands spares a change of the application.
      if (!construct.rewrite.empty() && try_rewrite(construct)) return {construct.cause == "or_with_subquery"};
      if (construct.without.empty() && construct.rewrite.empty()) name(construct.cause, {advice_for(construct)});
    }
    if (const auto* table = table_without_its_key(best_); table != nullptr && 4 * std::ssize(table->parts) > before_)
      name("no_partition_key", words_for_partitions(*table));

    return std::move(remainder_);
  }

  // A setting is run only if it gives a plan through the index that the best plan reads.
  void name_passed_over_index() {
    if (name_costly_generic_plan()) return;
    const auto* index = main_index(best_, as_judged(entry_.draft->selector, best_));
    const auto reads_it = [&](const sql::Plan& plan) {
      return std::ranges::any_of(plan.nodes,
                                 [&](auto& node) { return std::ranges::contains(index->names, node.index); });
    };
    if (index == nullptr || reads_it(plan_)) return;
    for (const Setting& step : {Setting{"enable_seqscan", "off"},
                                {"enable_sort", "off"},
                                {"enable_indexscan", "off"},
                                {"enable_hashjoin", "off"}}) {
      auto call = call_;
      call.settings.push_back(step);
      const auto planned = examiner_.must_stop() ? std::nullopt : trial_.plan(call);
      const auto plan = planned && reads_it(*planned) ? trial_.run(call, *call.sql, for_a_rewrite) : std::nullopt;
      if (!plan || 2 * plan->nodes.front().buffers > before_) continue;
      return name(*entry_.cause,
                  {fmt::format("the planner passes over {} for these values. After SET LOCAL {} = {} it took that "
                               "index, and this call was measured at {} buffers",
                               index->sql_name, step.name, step.value, count_text(plan->nodes.front().buffers))});
    }
  }

 private:
  void name(const std::string& cause, Fix fix) {
    if (std::exchange(named_, true)) return;
    std::tie(entry_.cause, entry_.fix, entry_.has_stock_fix) = std::tuple(cause, std::move(fix), false);
  }

  [[nodiscard]] std::string advice_for(const sql::Construct& construct) const {
    const auto is_pattern = [](const std::string& value) { return value.starts_with('%'); };
    if (construct.cause != "infix_pattern" || std::ranges::none_of(entry_.draft->guesses(), is_pattern))
      return construct.advice;
    return "its pattern is not known, and was guessed to begin with a wildcard. A trigram index, from the extension "
           "pg_trgm, serves any pattern; a B-tree with text_pattern_ops is enough if none does. --log shows which";
  }

  [[nodiscard]] const TableOutline* table_named(const std::string& name) const {
    const auto found = std::ranges::find(best_.schema.tables, name, &TableOutline::name);
    return found != best_.schema.tables.end() ? &*found : nullptr;
  }

  [[nodiscard]] sql::TableFacts facts() const {
    return {[this](const std::string& name, const std::string& column) {
              const auto* table = table_named(name);
              return table != nullptr && table->columns.contains(column) ? table->columns.at(column).type : "";
            },
            [this](const std::string& name) {
              const auto* table = table_named(name);
              const auto key = table == nullptr ? pg::Rows()
                                                : pg::observe(examiner_.link(), embedded::queries::key_column,
                                                              {std::to_string(table->oid)});
              return key.empty() ? "" : key.front().text("name");
            }};
  }

  [[nodiscard]] bool is_where_the_cost_is(const std::string& table) const {
    std::int64_t buffers = 0;
    for (const auto& node : plan_.nodes)
      buffers += !node.relation.empty() && best_.schema.table_of(node) == table_named(table) ? node.buffers : 0;
    return table.empty() || 3 * buffers >= plan_.nodes.front().buffers;
  }

  // What is run of a rewritten statement. No value if it may not be.
  [[nodiscard]] std::optional<std::string> reading_part(const std::string& statement) const try {
    if (entry_.total && !examiner_.may_run(entry_.contract, statement)) return std::nullopt;
    const auto read = sql::read_any_statement(statement);
    return best_.of_whole_write ? read.whole : read.unlocked;
  } catch (const sql::SyntaxError&) {
    return std::nullopt;
  }

  // The draft has made a parameter of a literal that names an owner. The user's statement gets it back.
  [[nodiscard]] std::string as_the_user_wrote(const std::string& statement) const {
    const auto& selector = entry_.draft->selector;
    if (entry_.total || selector.samples.empty()) return statement;
    const auto values = selector.bind(selector.samples.front());
    std::map<std::size_t, sql::Value> lifted;
    for (auto n = sql::parameters_in(sql::number_placeholders(entry_.sql).text).size() + 1;
         n <= selector.statement.parameter_count; ++n)
      lifted[n] = values.at(n - 1);
    return sql::with_some_constants(statement, lifted);
  }

  bool show_gain(const sql::Construct& construct) {
    const auto text = reading_part(construct.without);
    const auto plan = text ? trial_.run(call_, *text) : std::nullopt;
    if (!plan || 2 * plan->nodes.front().buffers > before_) return false;
    name(construct.cause, {fmt::format("{}. Without it, this call was measured at {} buffers", construct.advice,
                                       count_text(plan->nodes.front().buffers))});
    return true;
  }

  // For the owner who is hurt, and a few others. Those whose calls cannot end in time are left out.
  std::optional<bool> returns_the_same(const std::string& text, std::size_t owners, std::int64_t& after) {
    std::optional<bool> agree;
    for (const auto& call : entry_.samples | std::views::take(owners)) {
      if (call.sql != call_.sql) continue;
      const auto plan = &call == &call_ ? std::nullopt : trial_.run(call, text, for_a_rewrite);
      after = std::max(after, plan ? plan->nodes.front().buffers : 0);
      const auto same = trial_.rows_agree(call, text, before_ + after);
      if (same == false) return false;
      if (&call == &call_) agree = same;
    }
    return agree;
  }

  bool try_rewrite(const sql::Construct& construct) {
    const auto text = reading_part(construct.rewrite);
    auto rewritten = call_;
    rewritten.sql = std::make_shared<const std::string>(text.value_or(""));
    const auto expected = text ? trial_.plan(rewritten) : std::nullopt;
    // One that the planner expects to cost far more is not run.
    if (!expected || expected->estimated_cost > 2 * plan_.estimated_cost + least_cost_to_matter) return false;
    auto plan = trial_.run(call_, *text, for_a_rewrite);
    if (!plan) return false;
    auto after = plan->nodes.front().buffers;
    const auto helps = [&] { return after <= entry_.budget() || 4 * after <= before_; };
    const bool may_need_index = construct.cause == "cast_on_column" || construct.cause == "any_of_column" ||
                                construct.cause == "or_with_subquery";
    if (!helps() && (!may_need_index || remainder_.pending || after > 2 * before_)) return false;
    const auto agree = returns_the_same(*text, helps() ? owners_compared : 1, after);
    if (agree == false) return false;
    if (!helps()) {
      remainder_.pending = {construct.advice, as_the_user_wrote(construct.rewrite), std::move(rewritten),
                            std::move(*plan)};
      if (construct.cause != "or_with_subquery") name(construct.cause, {construct.advice});
      return false;
    }
    named_ = false;
    name(construct.cause,
         {construct.advice + (agree ? "" : ". The statement as it stands is too slow for their rows to be compared"),
          {},
          as_the_user_wrote(construct.rewrite),
          agree ? advice::Tested::measured : advice::Tested::untested,
          before_,
          after});
    return true;
  }

  // Whether the generic plan compares a column of a partial index's predicate with a parameter.
  [[nodiscard]] bool is_tested_with_a_parameter(const std::string& predicate) const {
    const auto condition = sql::parse_expression(predicate);
    const auto is_in_it = [&](const sql::Expression& part) {
      return part.form == sql::Form::column &&
             condition.has([&](auto& own) { return own.form == part.form && own.name == part.name; });
    };
    const auto tests_it = [&](const sql::Expression& test) {
      return test.has(sql::Form::parameter) && test.has(is_in_it);
    };
    return std::ranges::any_of(plan_.nodes, [&](const sql::PlanNode& node) {
      return std::ranges::any_of(sql::conjuncts(node.filter), tests_it) ||
             std::ranges::any_of(sql::conjuncts(node.index_condition), tests_it);
    });
  }

  [[nodiscard]] advice::Sample with_custom_plan() const {
    auto custom = call_;
    custom.settings.push_back(collect::plan_mode_setting(PlanMode::custom).front());
    return custom;
  }

  bool name_lost_partial_index() {
    if (entry_.worst->mode != PlanMode::generic) return false;
    const auto custom = with_custom_plan();
    for (const auto& node : trial_.plan(custom).value_or(sql::Plan()).nodes) {
      for (const auto& table : best_.schema.tables) {
        const auto* index = table.index_named(node.index);
        if (index == nullptr || !is_tested_with_a_parameter(index->predicate) ||
            std::ranges::contains(plan_.nodes, node.index, &sql::PlanNode::index))
          continue;
        name("generic_plan",
             {fmt::format("a generic plan cannot use the partial index {}, since its condition is on a parameter. "
                          "Write those values into the statement, or set plan_cache_mode = force_custom_plan{}",
                          index->sql_name, cost_under(custom))});
        return true;
      }
    }
    return false;
  }

  bool name_costly_generic_plan() {
    if (entry_.worst->mode != PlanMode::generic) return false;
    const auto custom = with_custom_plan();
    const auto plan = trial_.run(custom, *custom.sql, for_a_rewrite);
    if (!plan || 2 * plan->nodes.front().buffers > before_) return false;
    name(*entry_.cause, {fmt::format("only its generic plan is costly. After SET LOCAL plan_cache_mode = "
                                     "force_custom_plan, this call was measured at {} buffers",
                                     count_text(plan->nodes.front().buffers))});
    return true;
  }

  bool name_policy() {
    const auto has_or = [](const sql::Expression& part) { return part.is("or"); };
    if (std::ranges::any_of(entry_.draft->selector.statement.tree->all_conditions(),
                            [&](auto& each) { return each.has(has_or); }))
      return false;
    for (const auto& node : plan_.nodes) {
      const auto* table = best_.schema.table_of(node);
      if (table == nullptr || !table->row_security || !is_where_the_cost_is(table->name) ||
          !sql::parse_expression(node.filter).has(has_or))
        continue;
      name("policy_scan",
           {fmt::format("the row-level policies of {} are joined by OR, so they are tested on every row. Name the "
                        "owner in the statement too; or write one policy, as owner = ANY (ARRAY(SELECT ...))",
                        table->sql_name)});
      return true;
    }
    return false;
  }

  std::string cost_under(const advice::Sample& call) {
    const auto plan = trial_.run(call, *call.sql);
    return plan ? fmt::format(". This call was then measured at {} buffers", count_text(plan->nodes.front().buffers))
                : "";
  }

  Entry& entry_;
  const sql::Plan& plan_;
  Examiner& examiner_;
  const BestPlan& best_;
  const advice::Sample& call_;
  std::int64_t before_;
  advice::RewriteTrial trial_;
  Remainder remainder_;
  bool named_ = false;
};

}  // namespace

Remainder try_rewrites(Entry& entry, const sql::Plan& plan, Examiner& examiner) {
  return Rewriter(entry, plan, examiner).run();
}

void name_passed_over_index(Entry& entry, Examiner& examiner) {
  if (entry.costly_plan && (entry.cause == name_of(Cause::plan_flip) || entry.worst->mode == PlanMode::generic))
    Rewriter(entry, *entry.costly_plan, examiner).name_passed_over_index();
}

void note_missing_partition_key(Entry& entry) {
  const auto* table = entry.draft && !entry.cause ? table_without_its_key(entry.draft->best) : nullptr;
  if (table == nullptr || entry.typical_buffers < std::ssize(table->parts)) return;
  entry.cause = "no_partition_key";
  entry.fix = words_for_partitions(*table);
}

}  // namespace scanbound::audit
