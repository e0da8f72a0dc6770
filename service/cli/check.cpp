#include "postgres/check.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "cli/commands.hpp"
#include "contract/load.hpp"
#include "report/render.hpp"

namespace scanbound::cli {

bool wants_colour() {
  const auto variable = [](const char* name) {
    return std::string_view(std::getenv(name) != nullptr ? std::getenv(name) : "");
  };
  return ::isatty(STDOUT_FILENO) != 0 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
}

int check(const CheckOptions& options) {
  const auto report = postgres::check(load_contracts(options.contracts), options.dsn);
  fmt::print("{}", options.format == "json"    ? render_json(report)
                   : options.format == "junit" ? render_junit(report)
                                               : render_text(report, wants_colour()));
  if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category(), "cannot write the report");
  return exit_code(report.status);
}

}  // namespace scanbound::cli
