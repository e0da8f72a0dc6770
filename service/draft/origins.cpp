#include "draft/origins.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "collect/dead_rows.hpp"
#include "draft/guesser.hpp"
#include "measure/planning_by_value.hpp"
#include "measure/scan_growth.hpp"
#include "measure/scans.hpp"
#include "sql/index_condition.hpp"
#include "sql/keys.hpp"

namespace scanbound::draft {
namespace {

using sql::Term;
using sql::Test;

// The names in current_setting('app.tenant'), by which a policy finds the owner.
std::set<std::string> custom_settings_in(const sql::Expression& expression) {
  std::set<std::string> names;
  expression.for_each([&](const sql::Expression& part) {
    const auto name =
        part.calls("current_setting") && !part.operands.empty() ? part.operands.front().bare().literal() : std::nullopt;
    if (name && name->contains('.')) names.insert(setting_name(*name));
  });
  return names;
}

// As where each tenant has a role of its own.
bool names_the_session(const sql::Expression& part) {
  static constexpr const char* names[] = {"current_user", "current_role",  "session_user", "system_user",
                                          "user",         "getpgusername", "pg_has_role",  "row_security_active"};
  return std::ranges::any_of(names, [&](const char* name) { return part.calls(name); }) ||
         (part.calls(part.name) && part.name.starts_with("has_") && part.name.ends_with("_privilege")) ||
         (part.calls("current_setting") && custom_settings_in(part).empty());
}

class OriginFinder {
 public:
  OriginFinder(const collect::Application& app, const Hints& hints, AnyDraft& draft)
      : link_(app.link),
        hints_(hints),
        hiding_(app.contract.hiding),
        draft_(draft),
        best_(draft.best),
        judged_(as_judged(draft.selector, best_)),
        guesser_(app, judged_, hints.may_read_rows, draft) {
    for (std::size_t i = 0; i < best_.plan.nodes.size(); ++i) {
      if (best_.schema.table_of(best_.plan.nodes[i]) != nullptr) note_uses(i);
    }
    choose_owner_scan();
    find_list();
  }

  void run() {
    auto& selector = draft_.selector;
    std::set<std::string> taken;
    for (auto& fixed : selector.values) fixed.name = name_for(fixed.number, fixed.name, taken);
    sql::Values sample;
    for (std::size_t number = 1; number <= selector.statement.parameter_count; ++number) {
      if (!selector.is_range_parameter(number)) continue;
      const auto* use = use_of(number);
      const auto origin = origin_of(number, use);
      const auto column = use != nullptr ? sql::column_of(use->term.key) : std::nullopt;
      const auto name = name_for(number, column.value_or(""), taken);
      if (!origin.from) {
        selector.values.push_back({number, name, origin.value, origin.source});
        if (!hints_.given.contains(number) && guesser_.is_read(number)) note_guess(selector.values.back(), use);
        continue;
      }
      selector.params.push_back({name, origin.from});
      if (hints_.given.contains(number)) sample.push_back(hints_.given.at(number));
      if (const auto key = column.value_or(*origin.from);
          origin.names_owner && !std::ranges::contains(selector.range, key))
        selector.range.push_back(key);
    }
    vary_settings(taken, sample);
    if (!selector.params.empty()) draft_.list.clear();
    if (!sample.empty() && sample.size() == selector.params.size()) selector.samples = {sample};
    std::ranges::sort(selector.values, {}, &FixedValue::number);
  }

 private:
  [[nodiscard]] const TableOutline& table_at(std::size_t scan) const {
    return *best_.schema.table_of(best_.plan.nodes[scan]);
  }

  // A value cannot change what a call costs if it is only returned, if every row is found by a unique key and none
  // has a value in TOAST or many dead versions, or if a tiny table is scanned.
  [[nodiscard]] bool may_change_cost(std::size_t number) const {
    const auto has_it = [&](const std::string& text) {
      return text.contains('$') && sql::parameters_in(text).contains(number);
    };
    // As in `CASE WHEN $2 THEN (SELECT ...) END`, or in a key of the groups.
    const auto& query = *judged_.statement.reading_tree;
    const bool columns_cost = expressions_may_read(best_.schema) || (query.limit && (query.groups || query.distinct));
    const auto switches_work = [&](const std::string& output) {
      return has_it(output) && sql::parse_expression(output).has([&](const sql::Expression& part) {
        return part.form == sql::Form::subplan || (columns_cost && part.form == sql::Form::column);
      });
    };
    bool decides = false;
    for (const auto& node : best_.plan.nodes) {
      if (node.type == "Values Scan" || node.type == "Function Scan" || node.type == "ProjectSet") return true;
      const bool feeds_others =
          !node.subplan.empty() || node.relationship == "Subquery" || node.relationship == "Member";
      decides |= has_it(node.index_condition) || has_it(node.filter) || has_it(node.join_filter) ||
                 has_it(node.one_time_filter) || has_it(node.run_condition) ||
                 std::ranges::any_of(node.sort_keys, has_it) || std::ranges::any_of(node.output, switches_work) ||
                 (feeds_others && std::ranges::any_of(node.output, has_it));
    }
    return decides && !only_scans_a_tiny_table(best_, judged_) &&
           (!costs_the_same_for_any_key(best_, judged_) || !has_few_dead_rows(link_, best_, judged_));
  }

  // `IN ($1, $2, $3)`, or an array whose length a sample shows.
  void find_list() {
    if (!owner_ || best_.schema.table_of(best_.plan.nodes[*owner_]) == nullptr) return;
    auto lists = all_terms_of(best_.plan, *owner_);
    std::erase_if(lists, [](const Term& term) { return term.test != Test::any_of || !term.indexed; });
    if (lists.size() != 1 || !may_name_an_owner(table_at(*owner_), lists.front().key)) return;
    const auto& list = lists.front().value.bare();
    const auto numbers = list.parameters();
    const auto is_parameter = [](const sql::Expression& member) { return member.bare().form == sql::Form::parameter; };
    if (is_parameter(list) ? hints_.given.contains(list.number)
                           : numbers.size() > 1 && numbers.size() == list.operands.size() &&
                                 std::ranges::all_of(list.operands, is_parameter))
      std::tie(draft_.list, draft_.list_key) = std::pair(numbers, lists.front().key);
  }

  void note_guess(const FixedValue& guess, const Use* use) {
    const bool hidden = guess.source != ValueSource::written && hiding_.hides(guess.name);
    draft_.assumptions.push_back(
        {guess.number,
         fmt::format("${} is {}", guess.number, hidden ? sql::hidden_value : sql::quote_literal(guess.value))});
    if (!may_change_cost(guess.number)) return;
    draft_.has_guess = true;
    draft_.doubts_of_list += draft_.list.count(guess.number);
    draft_.doubts.push_back(fmt::format("${} was guessed, and another {} may cost more", guess.number,
                                        use != nullptr ? use->term.key : "value"));
  }

  // The key of the owner's scan that a setting is compared with. Where a parameter fixes that key too, the planner
  // compares the setting with the parameter, once.
  [[nodiscard]] std::optional<std::string> key_compared_with(const std::string& setting) const {
    if (!owner_ || best_.schema.table_of(best_.plan.nodes[*owner_]) == nullptr) return std::nullopt;
    std::set<std::size_t> same;
    for (const auto& node : best_.plan.nodes) {
      for (const auto& condition : sql::conjuncts(node.one_time_filter)) {
        if (condition.is("=") && std::ranges::contains(condition.operands, setting, sql::sole_setting))
          same.merge(condition.parameters());
      }
    }
    for (const auto& term : all_terms_of(best_.plan, *owner_)) {
      if (term.test == Test::equal &&
          (sql::sole_setting(term.value) == setting || same.contains(term.parameter.value_or(0))))
        return term.key;
    }
    return std::nullopt;
  }

  void vary_settings(std::set<std::string>& taken, sql::Values& sample) {
    std::set<std::string> names;
    bool tests_the_session = false;
    for (const auto& node : best_.plan.nodes) {
      const auto tests =
          fmt::format("{}, {}, {}, {}", node.index_condition, node.filter, node.one_time_filter, node.join_filter);
      const auto all = sql::parse_expression(fmt::format("ROW({}, {})", tests, fmt::join(node.output, ", ")));
      names.merge(custom_settings_in(all));
      tests_the_session |=
          (node.supplies_value() ? all : sql::parse_expression("ROW(" + tests + ")")).has(names_the_session);
    }
    if (tests_the_session && !only_looks_up(best_, judged_))
      draft_.doubts.emplace_back("its rows depend on who is connected, and only one role's were tried");
    auto& selector = draft_.selector;
    for (const auto& name : names) {
      const auto key = hints_.may_vary_settings ? key_compared_with(name) : std::nullopt;
      if (!key) {
        draft_.doubts.push_back(fmt::format("only one value of the setting {} was tried", name));
        continue;
      }
      const auto column = sql::column_of(*key).value_or("owner");
      const auto number = selector.statement.parameter_count + draft_.owner_settings.size() + 1;
      const auto twin = std::ranges::find(selector.params, key, &Parameter::from) - selector.params.begin();
      if (twin < std::ssize(sample)) sample.push_back(sample[twin]);
      selector.params.push_back({name_for(number, column, taken), key});
      draft_.owner_settings.push_back({name, "$" + selector.params.back().name});
      if (selector.range.empty()) selector.range.push_back(sql::column_of(*key).value_or(*key));
    }
  }

  void note_uses(std::size_t scan) {
    for (auto& term : all_terms_of(best_.plan, scan)) {
      if (!sql::parameters_in(term.key).empty()) continue;  // As in `body ->> $2 = $3`, which no row can give.
      if (term.parameter) uses_.emplace(*term.parameter, Use{scan, term});
      if (term.parameter || term.test != Test::any_of) continue;
      for (const auto number : term.value.parameters()) uses_.emplace(number, Use{scan, term, true});
    }
  }

  [[nodiscard]] bool could_name_owner(const Use& use) const {
    return use.term.test == Test::equal && may_name_an_owner(table_at(use.scan), use.term.key) &&
           !is_state_with_an_index(use);
  }

  // Text with few values may be an owner's name. But not beside another owner, where a partial index was built for the
  // value that the application sends: the others are states that it never asks for.
  [[nodiscard]] bool is_state_with_an_index(const Use& use) const {
    const auto& table = table_at(use.scan);
    if (!names_a_state(table, use.term.key)) return false;
    const auto given = hints_.given.find(use.term.parameter.value_or(0));
    const auto is_built_for_it = [&](const IndexOutline& index) {
      const auto values = sql::values_fixed_by(index.predicate, sql::column_of(use.term.key).value_or(""));
      return given == hints_.given.end() ? !values.empty() : std::ranges::contains(values, given->second);
    };
    const auto is_another_owner = [&](const Use& other) {
      return other.scan == use.scan && other.term.key != use.term.key && other.term.test == Test::equal &&
             may_name_an_owner(table, other.term.key) &&
             (!names_a_state(table, other.term.key) || given != hints_.given.end());
    };
    return std::ranges::any_of(table.indexes, is_built_for_it) &&
           std::ranges::any_of(std::views::values(uses_), is_another_owner);
  }

  [[nodiscard]] bool is_list_of_owners(const Use& use) const {
    return use.term.test == Test::any_of && use.term.indexed && may_name_an_owner(table_at(use.scan), use.term.key);
  }

  // Whether the key alone picks one row of its table.
  [[nodiscard]] bool is_unique(const Use& use) const {
    return std::ranges::any_of(table_at(use.scan).indexes, [&](const IndexOutline& index) {
      return index.unique && index.keys.size() == 1 && index.keys.front().text == use.term.key;
    });
  }

  [[nodiscard]] bool holds_text(const Use& use) const {
    const auto& columns = table_at(use.scan).columns;
    const auto column = columns.find(sql::column_of(use.term.key).value_or(""));
    return column != columns.end() && (column->second.type == "text" || column->second.type.starts_with("character") ||
                                       column->second.type == "uuid");
  }

  [[nodiscard]] bool is_foreign_key(const Use& use) const {
    return std::ranges::any_of(table_at(use.scan).foreign_keys, [&](const ForeignKey& key) {
      return std::ranges::contains(std::views::values(key.columns), sql::column_of(use.term.key));
    });
  }

  // The main scan, unless only another compares a parameter with a key, as where a join finds the owner by its name.
  void choose_owner_scan() {
    owner_ = work_of(best_, judged_).main_scan;
    const auto is_of = [&](std::optional<std::size_t> scan) {
      return std::ranges::find_if(uses_, [&](auto& each) {
        return could_name_owner(each.second) && scan.value_or(each.second.scan) == each.second.scan;
      });
    };
    const auto list_in = [&](std::optional<std::size_t> scan) {
      return std::ranges::find_if(uses_, [&](auto& each) {
        return is_list_of_owners(each.second) && scan.value_or(each.second.scan) == each.second.scan;
      });
    };
    auto other = is_of(std::nullopt);
    if (other == uses_.end()) other = list_in(owner_) != uses_.end() ? list_in(owner_) : list_in(std::nullopt);
    const bool main_is_joined = owner_ && std::ranges::any_of(all_terms_of(best_.plan, *owner_), [&](const Term& term) {
                                  return term.test == Test::equal && term.varies;
                                });
    // A subquery that is read once, beside the owner's scan, may come first in the plan.
    const auto is_aside = [&](std::size_t node) { return best_.plan.nodes[node].supplies_value(); };
    const bool main_is_aside =
        owner_ && (is_aside(*owner_) || std::ranges::any_of(best_.plan.consumers(*owner_), is_aside));
    if (is_of(owner_) == uses_.end() && other != uses_.end() && (main_is_joined || main_is_aside))
      owner_ = other->second.scan;
    has_indexed_owner_ = std::ranges::any_of(uses_, [&](auto& each) {
      return each.second.scan == owner_ && could_name_owner(each.second) && each.second.term.indexed;
    });
  }

  // On the owner's scan rather than another; for a cursor, as a bound rather than in `at = $2 AND id > $3`.
  [[nodiscard]] const Use* use_of(std::size_t number) const {
    const Use* best = nullptr;
    const auto score = [&](const Use& use) {
      return std::tuple(use.scan == owner_, use.term.indexed && use.term.test == Test::equal, use.term.is_bound());
    };
    for (auto [each, end] = uses_.equal_range(number); each != end; ++each) {
      if (best == nullptr || score(each->second) > score(*best)) best = &each->second;
    }
    return best;
  }

  std::string name_for(std::size_t number, std::string name, std::set<std::string>& taken) const {
    if (number <= hints_.names.size()) name = hints_.names[number - 1];
    if (name.empty()) name = "parameter";
    while (name == "parameter" || !taken.insert(name).second) name += fmt::format("_{}", number);
    return name;
  }

  // A bound on a key that the rows come in the order of, at the end where the scan starts.
  [[nodiscard]] bool is_cursor(const Use& use) const {
    const bool is_ordered = !order_wanted(best_, best_.plan.nodes[use.scan]).empty() ||
                            (use.term.indexed && work_of(best_, judged_).limited);
    return is_ordered && scans_downward(best_, use.scan, use.term.key) == (use.term.test == Test::upper_bound);
  }

  // A bound at the other end can only cut an owner's page short. One on a time is left to stand for now.
  [[nodiscard]] bool ends_a_page(const Use& use) const {
    const auto& columns = table_at(use.scan).columns;
    const auto column = columns.find(sql::column_of(use.term.key).value_or(""));
    const auto is_bound_too = [&](const Use& other) {
      return other.scan == use.scan && other.term.is_bound() && other.term.parameter != use.term.parameter;
    };
    return has_indexed_owner_ && use.term.indexed && work_of(best_, judged_).limited && column != columns.end() &&
           (column->second.type == "integer" || column->second.type == "bigint") &&
           std::ranges::none_of(std::views::values(uses_), is_bound_too);
  }

  // The $3 of `at < $2 OR at = $3 AND id < $4`.
  [[nodiscard]] bool repeats_the_cursor(const Use& use) const {
    return use.term.test == Test::equal && std::ranges::any_of(std::views::values(uses_), [&](const Use& other) {
             return other.scan == use.scan && other.term.key == use.term.key && other.term.is_bound() &&
                    is_cursor(other);
           });
  }

  // An ORM binds the tenant anew for each table: `i.org = $1 AND p.org = $2`. Their samples agree, or their names.
  [[nodiscard]] std::optional<std::string> repeated_owner(std::size_t number, const Use& use) const {
    if (use.scan == owner_ || use.in_list || !could_name_owner(use)) return std::nullopt;
    const auto& given = hints_.given;
    for (const auto& [other, own] : uses_) {
      if (own.scan != owner_ || own.in_list || !could_name_owner(own) || (has_indexed_owner_ && !own.term.indexed))
        continue;
      if (given.contains(number) ? given.contains(other) && given.at(number) == given.at(other) &&
                                       (own.term.key == use.term.key || is_unique(use))
                                 : own.term.key == use.term.key && !(is_unique(own) && is_unique(use)))
        return own.term.key;
    }
    return std::nullopt;
  }

  Origin origin_of(std::size_t number, const Use* use) {
    const auto given = hints_.given.find(number);
    const bool sampled = given != hints_.given.end();
    if (sampled && !given->second) return {};
    if (const auto key = use != nullptr ? repeated_owner(number, *use) : std::nullopt) {
      if (!sampled && may_change_cost(number)) {
        draft_.assumptions.push_back({number, fmt::format("${} names the same owner as another parameter", number)});
        draft_.doubts.push_back(
            fmt::format("${} was guessed to name the same owner, and two different ones may cost more", number));
      }
      return {key};
    }
    if (use != nullptr && use->scan == owner_ && !use->in_list) {
      const auto& term = use->term;
      if (repeats_the_cursor(*use)) return {term.key};
      if (could_name_owner(*use) && (term.indexed || !has_indexed_owner_)) return {term.key, {}, true};
      if (term.is_bound() && (is_cursor(*use) || (!sampled && ends_a_page(*use)))) return {term.key};
      if (!sampled && term.test == Test::any_of && may_name_an_owner(table_at(use->scan), term.key)) {
        draft_.assumptions.push_back({number, fmt::format("${} is a list of one", number)});
        draft_.doubts.push_back(fmt::format("only lists of one {} were tried", term.key));
        return {fmt::format("ARRAY[{}]", term.key), {}, true};
      }
      // Text that is guessed seldom matches a row, and must not be written down. So it is taken from the owner's own.
      // So is a foreign key, since the application can ask for any row that it refers to.
      if (!sampled && could_name_owner(*use) && (holds_text(*use) || is_foreign_key(*use))) return {term.key};
    }
    if (sampled) return {.value = guesser_.is_about_now(number, *given->second) ? "now" : given->second};
    return guesser_.is_read(number) ? guesser_.assume(number, use, use != nullptr && use->scan == owner_) : Origin{};
  }

  pg::Link& link_;
  const Hints& hints_;
  const Hiding& hiding_;
  AnyDraft& draft_;
  const BestPlan& best_;
  Selector judged_;
  std::multimap<std::size_t, Use> uses_;
  std::optional<std::size_t> owner_;
  bool has_indexed_owner_ = false;
  Guesser guesser_;
};

}  // namespace

bool has_few_dead_rows(pg::Link& link, const BestPlan& best, const Selector& selector) {
  const auto buffers = collect::most_buffers_of_dead_rows(link, best.schema.tables);
  return buffers && 2 * *buffers <= selector.limits.buffer_budget();
}

void find_origins(const collect::Application& app, const Hints& hints, AnyDraft& draft) {
  OriginFinder(app, hints, draft).run();
}

}  // namespace scanbound::draft
