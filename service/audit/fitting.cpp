// Searches for the values with which a recorded statement costs, and returns, what its record says.
#include <fmt/format.h>
#include <cmath>
#include "audit/examiner.hpp"
#include "audit/record_check.hpp"
#include "embedded/queries.hpp"
#include "measure/scan_growth.hpp"
#include "rules/wording.hpp"

namespace scanbound::audit {

namespace {

constexpr double close_enough = 0.3;  // In natural logarithms, so about a third.
constexpr double farthest_fit = 0.7;
constexpr int most_tries = 24;

// How far `mean` lies outside the figures that were measured.
double gap(double mean, const std::vector<double>& figures, double slack) {
  const auto [least, most] = std::ranges::minmax(figures);
  return std::abs(std::log((mean + slack) / (std::clamp(mean, least, most) + slack)));
}

// The column that a parameter is compared with, and whether by a bound.
std::pair<std::string, bool> column_beside(const sql::Query& query, std::size_t number) {
  std::pair<std::string, bool> found;
  query.for_each_expression([&](const sql::Expression& test) {
    if (test.form != sql::Form::operation || test.operands.size() != 2 ||
        test.quantifier != sql::Expression::Quantifier::none)
      return;
    for (std::size_t side = 0; side < 2; ++side) {
      const auto& value = test.operands[1 - side].bare();
      const bool is_bound = test.is("<") || test.is("<=") || test.is(">") || test.is(">=");
      if (test.operands[side].form == sql::Form::column && value.form == sql::Form::parameter &&
          value.number == number && (is_bound || test.is("=") || test.is("<>")))
        found = {test.operands[side].name, is_bound};
    }
  });
  return found;
}

bool is_length_of_time(const sql::Query& query, std::size_t number) {
  bool is_it = false;
  query.for_each_expression([&](const sql::Expression& part) {
    is_it |= part.form == sql::Form::cast && part.name == "interval" && part.bare().form == sql::Form::parameter &&
             part.bare().number == number;
  });
  return is_it;
}

}  // namespace

std::vector<sql::Value> Examiner::values_to_try(const Subject& subject, const FixedValue& guess) {
  const auto& statement = subject.draft->selector.statement;
  for (const auto& block : statement.blocks) {
    if (block.has_offset && block.offset.parameter == guess.number)
      return {"30", "100", "300", "1000", "3000", "10000", "30000"};
    if (block.parent && block.limit && block.limit->parameter == guess.number)
      return {"10", "30", "100", "300", "1000"};
  }
  if (is_length_of_time(*statement.reading_tree, guess.number))
    return {"1 hour", "1 day", "7 days", "30 days", "1 year"};
  const auto [column, is_bound] = column_beside(*statement.reading_tree, guess.number);
  std::vector<sql::Value> values;
  for (const auto& table : subject.draft->best.schema.tables) {
    if (!table.columns.contains(column) || options_.hiding.hides(column) || !values.empty()) continue;
    const bool spreads = is_bound && !table.columns.at(column).toastable;
    for (const auto& row :
         pg::observe(*link_, embedded::queries::values_to_fit, {std::to_string(table.oid), column, spreads ? "t" : "f"})
             .all())
      values.push_back(row.maybe_text("value"));
  }
  return values;
}

// The application's calls are for many owners, so the record's mean may lie anywhere between theirs.
double Examiner::distance_from_record(Subject& subject, const Selector& selector) {
  const auto app = application(subject.contract);
  const auto& best = subject.draft->best;
  const auto judged = as_judged(selector, best);
  auto options = trial_options(subject, judged);
  options.plans_generic = false;
  options.recall = {};
  options.on_trial = [&](auto& /*params*/, PlanMode /*mode*/, const sweep::Trial& trial) { count(trial); };
  const sweep::Spend spend = [this](std::int64_t buffers) { pace_.spend(buffers); };
  const auto owners = scopes_[subject.contract].owners.of(app, judged, best);
  sweep::OwnerTrials trials(app, judged, best.schema, spend, options);
  std::vector<double> buffers;
  std::vector<double> rows;
  for (const auto& params : owners) {
    const auto trial = trials.run(params, PlanMode::custom);
    if (!trial) break;
    buffers.push_back(static_cast<double>(trial->buffers));
    if (trial->finished()) rows.push_back(static_cast<double>(trial->plan.nodes.front().rows));
  }
  trials.rest();
  if (rows.empty()) return std::numeric_limits<double>::infinity();
  constexpr double few_buffers = 8;
  return gap(subject.usage()->buffers_per_call(), buffers, few_buffers) +
         gap(subject.usage()->rows_per_call(), rows, 1);
}

// One value is changed at a time, and kept if it brings the probes nearer.
void Examiner::fit_values(Subject& subject) {
  if (!subject.draft || subject.obstacle || !subject.real_calls.empty() || !subject.probes.harms.empty() ||
      subject.draft->selector.statement.writes || subject.draft->assumptions.empty() || disagreement(subject).empty())
    return;
  auto& draft = *subject.draft;
  attempt(subject, [&] {
    if (!is_trusted(subject)) return;
    auto fitted = draft.selector;
    auto distance = distance_from_record(subject, fitted);
    for (int tries = 0; auto& guess : fitted.values) {
      if (!std::ranges::contains(draft.assumptions, guess.number, &draft::Assumption::number) ||
          distance < close_enough)
        continue;
      const bool is_from_rows = !column_beside(*fitted.statement.reading_tree, guess.number).first.empty();
      for (auto& value : values_to_try(subject, guess)) {
        if (value == guess.value || distance < close_enough || ++tries > most_tries || must_stop()) continue;
        const auto kept = guess;
        guess.value = std::move(value);
        if (is_from_rows && guess.source == ValueSource::written) guess.source = ValueSource::row;
        const auto other = distance_from_record(subject, fitted);
        other < distance ? void(distance = other) : void(guess = kept);
      }
    }
    if (distance > farthest_fit || fitted.values == draft.selector.values) return;
    for (auto& assumption : draft.assumptions) {
      const auto value = std::ranges::find(fitted.values, assumption.number, &FixedValue::number);
      if (value != fitted.values.end() && !std::ranges::contains(draft.selector.values, *value))
        assumption.text =
            fmt::format("${} is {}, which fits the record", value->number, sql::quote_literal(value->value));
    }
    draft.selector = std::move(fitted);
    subject.probes = {};
    probe_likely_owners(subject);
  });
  check_worst(subject);
}

}  // namespace scanbound::audit
