#include "cli/commands.hpp"
#include "contract/load.hpp"
#include "maintain/ledger.hpp"

namespace scanbound::cli {

int check(const CheckOptions& options) {
  const auto contracts = load_contracts(options.contracts);
  if (options.state.empty()) return print_report(postgres::check(contracts, options.dsn), options.format);
  maintain::StateFile state(options.state);
  return print_report(maintain::Ledger(state, "default").check(contracts, options.dsn), options.format);
}

}  // namespace scanbound::cli
