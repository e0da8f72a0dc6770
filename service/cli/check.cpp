#include "postgres/check.hpp"

#include "cli/commands.hpp"
#include "contract/load.hpp"
#include "report/render.hpp"

namespace scanbound::cli {

int check(const CheckOptions& options) {
  const auto report = postgres::check(load_contracts(options.contracts), options.dsn);
  print_result(options.format == "json"    ? render_json(report)
               : options.format == "junit" ? render_junit(report)
                                           : render_text(report, wants_colour()));
  return exit_code(report.status);
}

}  // namespace scanbound::cli
