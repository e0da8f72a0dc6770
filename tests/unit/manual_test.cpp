#include <fmt/format.h>
#include <gtest/gtest.h>

#include <boost/algorithm/string/replace.hpp>
#include <sstream>

#include "harness/database.hpp"
#include "harness/manual.hpp"

namespace scanbound::testing {
namespace {

TEST(Manual, ExplainsEveryCause) {
  const auto findings = read_file(source("docs/findings.md"));
  for (const auto cause : values_of<Cause>())
    EXPECT_TRUE(findings.contains(fmt::format("`{}`", name_of(cause)))) << name_of(cause);
}

TEST(Manual, ItsContractLoads) {
  EXPECT_EQ(contract_from(code_blocks("docs/contracts.md", "yaml").at(0)).selectors.at(0).name, "orders");
}

std::vector<std::string> commands_in_help() {
  const auto help = run_scanbound({"--help"}).output;
  std::istringstream lines(help.substr(help.find("SUBCOMMANDS:")));
  std::vector<std::string> commands;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("  ") && line[2] != ' ') commands.push_back(line.substr(2, line.find(' ', 2) - 2));
  }
  return commands;
}

TEST(Manual, HasEveryCommandAndFlagAndTheHelpHasExamples) {
  const auto man_page = boost::replace_all_copy(read_file(source("docs/scanbound.1")), "\\-", "-");
  const auto reference = read_file(source("docs/commands.md"));
  const auto commands = commands_in_help();
  EXPECT_GE(commands.size(), 11);
  for (const auto& command : commands) {
    const auto help = run_scanbound({command, "--help"}).output;
    EXPECT_TRUE(help.contains("Example: scanbound " + command)) << help;
    EXPECT_TRUE(man_page.contains(".BI " + command) || man_page.contains(".B " + command)) << command;
    EXPECT_TRUE(reference.contains("    scanbound " + command)) << command;
    std::istringstream words(help);
    for (std::string word; words >> word;) {
      if (!word.starts_with("--") || word == "--help") continue;
      const auto flag = word.substr(0, word.find_first_not_of("-abcdefghijklmnopqrstuvwxyz"));
      EXPECT_TRUE(man_page.contains(flag) && reference.contains(flag)) << command << ' ' << flag;
    }
  }
}

}  // namespace
}  // namespace scanbound::testing
