#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <regex>

#include "engine/check.hpp"
#include "harness/database.hpp"
#include "harness/statements.hpp"
#include "report/render.hpp"
#include "sweep/sweep.hpp"

namespace scanbound::testing {

inline const bool drafts_contracts = std::getenv("SCANBOUND_DRAFTED") != nullptr;

inline const char* const all_hold = drafts_contracts
                                        ? "D1 holds, D2 holds, D3 not_claimed, D4 holds, P1 holds, P2 holds"
                                        : "D1 holds, D2 holds, D3 holds, D4 holds, P1 holds, P2 holds";

/// A database of its own, and the last report on it, which is printed if the test fails.
class LiveTest : public ::testing::Test, protected Database {
 protected:
  Status check(const Contract& contract, const std::string& on) {
    return (report = engine::check({contract}, on).report).status;
  }
  Status check(const Spec& spec = {}) { return check(contract_for(spec), dsn()); }

  /// If $SCANBOUND_DRAFTED is set, as on one more run of the tests of bloat and jobs, it is what `init` drafts for the
  /// statement, with the budget and the samples of `spec`.
  Contract contract_for(const Spec& spec) {
    auto contract = contract_from(spec.yaml());
    if (!drafts_contracts) return contract;
    auto& selector = contract.selectors.at(0);
    const auto statement =
        std::regex_replace(spec.sql, std::regex(R"(LIMIT \$2)"), fmt::format("LIMIT {}", selector.limits.rows));
    auto any = drafted_contract(dsn(), "-- sample: [7]\n" + statement).selectors.at(0);
    std::tie(any.limits.buffers, any.samples) = std::pair(selector.limits.buffer_budget(), selector.samples);
    selector = std::move(any);
    contract.settings.clear();
    return contract;
  }

  [[nodiscard]] Verdict verdict(Clause clause) const { return report.selectors.at(0).verdicts.at(clause); }
  [[nodiscard]] const Probe& probe(std::size_t position = 0) const {
    return report.selectors.at(0).probes.at(position);
  }
  [[nodiscard]] bool found(Cause cause) const { return std::ranges::contains(report.findings, cause, &Finding::cause); }

  [[nodiscard]] const Finding& finding(Cause cause) const {
    return report.findings.at(std::ranges::find(report.findings, cause, &Finding::cause) - report.findings.begin());
  }

  [[nodiscard]] std::string verdicts(std::size_t selector = 0) const {
    std::string text;
    for (const auto& [clause, each] : report.selectors.at(selector).verdicts) {
      text += fmt::format("{}{} {}", text.empty() ? "" : ", ", name_of(clause), name_of(each));
    }
    return text;
  }

  /// The recommended actions, less advice.
  [[nodiscard]] std::string maintenance() const {
    std::string text;
    for (const auto& step : report.recommendations) {
      if (step.action <= Action::analyze) text += fmt::format("{}{}", text.empty() ? "" : " ", name_of(step.action));
    }
    return text;
  }

  /// Pastes every recommendation's SQL.
  void follow() {
    for (const auto& step : report.recommendations) {
      if (step.sql) sql(*step.sql);
    }
  }

  /// Sweeps, and then checks what was found.
  Status sweep_and_check(const std::vector<Contract>& contracts) {
    return (report = engine::check(contracts, dsn(), {{.sweeps = sweep::sweep_all(contracts, dsn())}}).report).status;
  }

  void TearDown() override {
    if (HasFailure()) std::fputs(render_text(report, false, true).c_str(), stdout);
  }

  Report report;
};

}  // namespace scanbound::testing

namespace scanbound {

template <class Enum>
  requires requires(Enum value) { name_of(value); }
std::ostream& operator<<(std::ostream& out, Enum value) {
  return out << name_of(value);
}

}  // namespace scanbound
