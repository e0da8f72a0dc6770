#include <fmt/format.h>

#include "cli/sweep.hpp"
#include "contract/load.hpp"
#include "contract/yaml_value.hpp"
#include "engine/aliases.hpp"
#include "rules/hiding.hpp"
#include "rules/judge.hpp"
#include "store/evidence_file.hpp"

namespace scanbound::cli {
namespace {

// To the one selector that the flags name, and to their sample if they give one.
Contract narrowed(const std::vector<Contract>& contracts, const CheckOptions& flags) {
  std::vector<Contract> found;
  std::vector<std::string> known;
  for (const auto& contract : contracts) {
    for (const auto& selector : contract.selectors) {
      known.push_back(selector.name);
      if (selector.name != *flags.selector && contract.name + "." + selector.name != *flags.selector) continue;
      found.push_back({contract.name, contract.limits, contract.role, contract.settings, {selector}});
      found.back().accepted = contract.accepted;
      found.back().hiding = contract.hiding;
    }
  }
  if (found.empty())
    throw std::invalid_argument(
        fmt::format("there is no selector '{}'\nHINT: {}", *flags.selector, suggest(*flags.selector, known)));
  if (found.size() > 1)
    throw std::invalid_argument(fmt::format("several contracts have a selector '{0}'\nHINT: write {1}.{0}",
                                            *flags.selector, found.front().name));
  auto& selector = found.front().selectors.front();
  if (flags.sample.empty()) return found.front();
  if (flags.sample.size() != selector.arity())
    throw std::invalid_argument(fmt::format(
        "{} takes {} value(s), not {}\nHINT: give one after --sample for each of its params that has no `value`",
        selector.name, selector.arity(), flags.sample.size()));
  selector.samples = {{flags.sample.begin(), flags.sample.end()}};
  for (auto& parameter : selector.params) parameter.from.reset();
  return found.front();
}

}  // namespace

std::vector<Contract> contracts_of(const CheckOptions& flags) {
  auto inputs = flags.contracts;
  inputs.push_back(flags.state);
  for (std::error_code absent; const auto& input : inputs) {
    if (!flags.evidence.empty() && (input == flags.evidence || equivalent(input, flags.evidence, absent)))
      throw std::invalid_argument("--save-evidence would overwrite " + input.string() + "\nHINT: name another file");
  }
  return load_contracts(flags.contracts, flags.hiding);
}

int check_and_print(const CheckOptions& flags, const std::vector<Contract>& contracts, engine::Known known) {
  std::optional<store::StateFile> state;
  if (!flags.state.empty()) state.emplace(flags.state);
  auto [evidence, report, judged] = engine::check(contracts, flags.dsn, {std::move(known), state ? &*state : nullptr});
  auto code = print_report(report, flags.format, flags.verbose);
  if (flags.strict && report.status == Status::ok && !report.unproven.empty()) code = exit_code(Status::unknown);
  if (!flags.evidence.empty()) {
    store::write_evidence(flags.evidence, {judged.value_or(contracts), std::move(evidence)});
    complain("the evidence is in " + flags.evidence.string() + ". It holds range keys, so read it before you share it");
  }
  return code;
}

int check(const CheckOptions& options) {
  const auto contracts = contracts_of(options);
  return check_and_print(options, options.selector ? std::vector{narrowed(contracts, options)} : contracts, {});
}

int replay(const ReplayOptions& options) {
  auto [contracts, evidence] = store::read_evidence(options.file);
  for (auto& contract : contracts) contract.hiding = options.hiding;
  hide_values(contracts, evidence, engine::alias_for);
  return print_report(report_on(contracts, evidence), options.format, options.verbose);
}

}  // namespace scanbound::cli
