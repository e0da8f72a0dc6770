#include <fmt/format.h>
#include <gtest/gtest.h>

#include "harness/database.hpp"
#include "harness/program.hpp"

namespace scanbound::testing {
namespace {

std::string page(const char* name) { return read_file(std::filesystem::path(SCANBOUND_SOURCE) / name); }

TEST(Manual, ExplainsEveryCause) {
  const auto findings = page("docs/findings.md");
  for (const auto cause : values_of<Cause>())
    EXPECT_TRUE(findings.contains(fmt::format("`{}`", name_of(cause)))) << name_of(cause);
}

TEST(Manual, ItsContractsLoad) {
  for (const auto* name : {"README.md", "docs/contracts.md"}) {
    const auto text = page(name);
    const auto start = text.find("format: 1\n");
    EXPECT_EQ(contract_from(text.substr(start, text.find("```", start) - start)).selectors.at(0).name, "orders");
  }
}

}  // namespace
}  // namespace scanbound::testing
