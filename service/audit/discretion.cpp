#include "audit/discretion.hpp"

#include <fmt/format.h>

#include "rules/hiding.hpp"
#include "sql/keys.hpp"
#include "workload/log_calls.hpp"

namespace scanbound::audit {
namespace {

// Returns whether any was hidden.
bool hide_params(const draft::AnyDraft& draft, const std::vector<bool>& always, bool unless_number,
                 sql::Values& params) {
  const auto keys = key_sources(draft.selector);
  bool any = false;
  for (std::size_t i = 0; i < params.size(); ++i) {
    if (!params[i]) continue;
    if (!always.at(i) && (!unless_number || is_number(*params[i], draft.best.schema, keys.at(i)))) continue;
    params[i] = sql::hidden_value;
    any = true;
  }
  return any;
}

bool hide_guesses(Entry& entry, const Hiding& hiding) {
  bool any = false;
  for (auto& guess : entry.draft->selector.values) {
    if (guess.source == ValueSource::written || !guess.value) continue;
    if (!hiding.hides(guess.name) && (entry.witness || guess.source == ValueSource::state ||
                                      is_number(*guess.value, entry.draft->best.schema, sql::quote_name(guess.name))))
      continue;
    for (auto& assumption : entry.draft->assumptions) {
      if (assumption.number == guess.number)
        assumption.text = fmt::format("${} is {}", guess.number, sql::hidden_value);
    }
    const auto literal = sql::quote_literal(std::exchange(guess.value, std::nullopt));
    if (entry.fix && entry.fix->sql.value_or("").contains(literal)) entry.fix->sql.reset();
    if (entry.draft->advice && entry.draft->advice->sql.contains(literal)) entry.draft->advice.reset();
    any = true;
  }
  return any;
}

// A view or a subquery can give a column another name, and the plan shows its own.
bool tests_hidden_column(const BestPlan& best, const Hiding& hiding) {
  const auto is_hidden = [&](const sql::Expression& part) { return workload::names_a_secret(part, hiding); };
  const auto tests_one = [&](const sql::PlanNode& node) {
    return std::ranges::any_of(std::array{&node.index_condition, &node.filter, &node.join_filter},
                               [&](const std::string* text) { return sql::parse_expression(*text).has(is_hidden); });
  };
  return std::ranges::any_of(best.plan.nodes, tests_one) ||
         (best.unindexed && std::ranges::any_of(best.unindexed->nodes, tests_one));
}

// A real call has values in its text, and among those that every probe shares. Returns whether any must be hidden.
bool hide_real_call(Entry& entry, const Hiding& hiding) {
  const auto& selector = entry.draft->selector;
  const auto& text = selector.statement.text;
  const bool is_secret = workload::may_hold_secret(text, hiding) || tests_hidden_column(entry.draft->best, hiding);
  const bool has_text =
      sql::without_strings(text) != text || std::ranges::any_of(selector.values, [&](const FixedValue& each) {
        return each.value && !is_number(*each.value, entry.draft->best.schema, sql::quote_name(each.name));
      });
  if (!is_secret && (entry.witness || !has_text)) return false;
  entry.may_be_written = false;
  if (entry.fix) entry.fix->rewrite.reset();
  const auto has_string = [](const std::string& sql) { return sql::without_strings(sql) != sql; };
  if (entry.fix && has_string(entry.fix->sql.value_or(entry.fix->message))) entry.fix.reset();
  if (entry.draft->advice && has_string(entry.draft->advice->sql)) entry.draft->advice.reset();
  return true;
}

}  // namespace

sql::Values shown_params(const Entry& entry, const Hiding& hiding, bool is_hurt, sql::Values params) {
  hide_params(*entry.draft, hidden_params(hiding, entry.draft->selector), !is_hurt || hiding.all, params);
  return params;
}

void hide_values(Entry& entry, const Hiding& hiding) {
  const bool shows_text = entry.witness && !hiding.all;
  bool any_hidden = false;
  if (entry.draft) {
    auto& selector = entry.draft->selector;
    const auto always = hidden_params(hiding, selector);
    // A check of the contract that is written then finds the owner who is hurt, without a sweep.
    if (entry.witness && selector.arity() > 0 && !std::ranges::contains(selector.samples, entry.worst->params))
      selector.samples.push_back(entry.worst->params);
    std::erase_if(selector.samples,
                  [&](sql::Values sample) { return hide_params(*entry.draft, always, !shows_text, sample); });
    any_hidden = entry.worst && hide_params(*entry.draft, always, !shows_text, entry.worst->params);
    any_hidden |= hide_guesses(entry, hiding);
    if (entry.values == ValueOrigin::seen) any_hidden |= hide_real_call(entry, hiding);
    entry.assumed = entry.draft->assumed();
  }

  // The server records a COPY, a cursor or a CALL with its constants, and a file may have some too.
  const auto bare = sql::without_strings(entry.sql);
  const bool hides_own_text =
      bare != entry.sql && (hiding.all || (entry.draft && hides_any(hiding, entry.draft->selector)) ||
                            (entry.total && (!shows_text || hiding.hides(bare))));
  if (hides_own_text) {
    entry.sql = bare;
    if (entry.fix) entry.fix->rewrite.reset();
    if (entry.draft) {
      const auto& drafted = entry.draft->selector.statement.text;
      entry.may_be_written &= sql::without_strings(drafted) == drafted;
    }
  }
  if (!any_hidden && !hides_own_text) return;
  entry.witness.reset();
  entry.hurt_for.clear();
  for (auto& line : entry.plan) {
    if (line.text.contains("Cond: ") || line.text.contains("Filter: ")) line.text = sql::without_constants(line.text);
  }
}

}  // namespace scanbound::audit
