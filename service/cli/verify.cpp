#include "verify/verify.hpp"

#include <fmt/format.h>

#include "cli/sweep.hpp"
#include "contract/duration.hpp"
#include "contract/load.hpp"

namespace scanbound::cli {

int verify_command(const VerifyOptions& options) {
  const auto contracts = load_contracts(options.check.contracts);
  const auto time_limit = parse_duration(options.time_limit);
  if (options.deep)
    fmt::print(stderr, "--deep blocks each table's writers while its indexes are checked, for up to {} in all.\n",
               duration_text(time_limit));
  const auto verification = verify::verify_all(contracts, options.check.dsn, {time_limit, options.deep});
  auto report =
      check_with(options.check, contracts,
                 {.add_own = [&](auto& /*link*/, Evidence& evidence) { evidence.verification = verification; }});
  report.seconds += verification.seconds;
  return print_report(report, options.check.format);
}

}  // namespace scanbound::cli
