#include "enforce/operations.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <stdexcept>

#include "contract/yaml_value.hpp"

namespace scanbound::enforce {
namespace {

[[noreturn]] void refuse_name(const Contract& contract, const char* kind, std::string_view name,
                              const std::vector<std::string>& known) {
  throw std::invalid_argument(fmt::format("contract {} has no {} '{}'; {}", contract.name, kind, name,
                                          known.empty() ? "declare one under `forgets`" : suggest(name, known)));
}

}  // namespace

Operation find_read(const Contract& contract, std::string_view name) {
  if (const auto read = std::ranges::find(contract.reads, name, &Operation::name); read != contract.reads.end())
    return *read;
  const auto selector = std::ranges::find(contract.selectors, name, &Selector::name);
  if (selector != contract.selectors.end())
    return {selector->name, {static_cast<std::size_t>(selector - contract.selectors.begin())}};
  auto known = names_of(contract.reads);
  std::ranges::copy(names_of(contract.selectors), std::back_inserter(known));
  refuse_name(contract, "read or selector", name, known);
}

const Operation& find_forget(const Contract& contract, std::string_view name) {
  const auto forget = std::ranges::find(contract.forgets, name, &Operation::name);
  if (forget == contract.forgets.end()) refuse_name(contract, "forget", name, names_of(contract.forgets));
  return *forget;
}

const Limits& limits_of(const Contract& contract, const Operation& read) {
  const bool declared = std::ranges::contains(contract.reads, read.name, &Operation::name);
  return declared ? contract.limits : contract.selectors[read.selectors.front()].limits;
}

void require_params(const Contract& contract, const Operation& operation, const sql::Values& params) {
  const auto& first = contract.selectors[operation.selectors.front()];
  if (params.size() != first.arity()) {
    throw std::invalid_argument(fmt::format(
        "{} takes {} parameter(s){}, not {}", operation.name, first.arity(),
        first.params.empty() ? "" : fmt::format(" ({})", fmt::join(names_of(first.params), ", ")), params.size()));
  }
  for (const auto& value : params) {
    // libpq would end the value there, and so name another range.
    if (value && value->contains('\0')) throw std::invalid_argument("a parameter holds a NUL character");
    if (value && value->size() > max_parameter_bytes)
      throw std::invalid_argument(fmt::format("a parameter is longer than the limit of {} bytes", max_parameter_bytes));
  }
}

}  // namespace scanbound::enforce
