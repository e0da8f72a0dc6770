// Each file in tests/analysis has one statement, its tables and its plan, as `check --save-evidence` wrote them.
// "expected" is what the analysis must make of those, with no server.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "harness/program.hpp"
#include "measure/better_index.hpp"
#include "measure/scans.hpp"
#include "store/evidence_file.hpp"

namespace scanbound::testing {
namespace {

using nlohmann::json;

json analysis_of(const std::string& text) {
  const auto saved = store::parse_evidence(text);
  const auto& best = *saved.evidence.contracts.at(0).selectors.at(0).best;
  const auto selector = as_judged(saved.contracts.at(0).selectors.at(0), best);
  const auto work = work_of(best, selector);
  const auto advice = advise_index(best, selector);
  return {{"growth", name_of(work.growth)},
          {"reason", work.reason(best.plan)},
          {"budget", derived_budget(work, selector.limits.rows).buffers},
          {"index", advice ? advice->sql : ""},
          {"never_proven", why_never_proven(best, selector)}};
}

TEST(Analysis, EachStatementGetsTheGrowthTheBudgetAndTheIndexThatItExpects) {
  int files = 0;
  for (const auto& file : std::filesystem::directory_iterator(source("tests/analysis"))) {
    const auto text = read_file(file);
    EXPECT_EQ(analysis_of(text), json::parse(text)["expected"]) << file;
    ++files;
  }
  EXPECT_GT(files, 10);
}

}  // namespace
}  // namespace scanbound::testing
