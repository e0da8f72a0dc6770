#include "cli/sweep.hpp"
#include "contract/load.hpp"
#include "maintain/ledger.hpp"

namespace scanbound::cli {

Report check_with(const CheckOptions& flags, const std::vector<Contract>& contracts,
                  const postgres::CheckOptions& options) {
  if (flags.state.empty()) return postgres::check(contracts, flags.dsn, options);
  maintain::StateFile state(flags.state);
  return maintain::Ledger(state, "default").check(contracts, flags.dsn, options);
}

int check(const CheckOptions& options) {
  return print_report(check_with(options, load_contracts(options.contracts), {}), options.format);
}

}  // namespace scanbound::cli
