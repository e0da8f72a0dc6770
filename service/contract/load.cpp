#include "contract/load.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "contract/load_selector.hpp"
#include "contract/text_file.hpp"

namespace scanbound {
namespace {

constexpr std::size_t max_contracts = 1000;
constexpr std::size_t max_selectors = 500;  // Reads, forgets, also_maintain and accept have the same limit.
constexpr std::size_t max_settings = 100;
constexpr std::size_t max_phases = 64;

Settings read_settings(const YamlValue& value) {
  Settings settings;
  for (const auto& entry : value.entries(max_settings)) {
    auto name = setting_name(checked_name(entry, entry.key()));
    if (const auto why = why_reserved(name)) entry.fail(fmt::format("a contract cannot set {}", name), *why);
    if (std::ranges::contains(settings, name, &Setting::name)) {
      entry.fail(fmt::format("duplicate key '{}'", name), "the names of settings ignore letter case: keep one");
    }
    settings.push_back({std::move(name), entry.text()});
  }
  return settings;
}

Operation read_operation(const YamlValue& value, const Contract& contract, bool is_forget) {
  Operation operation{.name = checked_name(value, value.key())};
  for (const auto& item : value.list(max_phases)) {
    const auto name = item.text();
    const auto found = std::ranges::find(contract.selectors, name, &Selector::name);
    if (found == contract.selectors.end()) {
      item.fail(fmt::format("there is no selector '{}'", name), suggest(name, names_of(contract.selectors)));
    }
    const auto position = static_cast<std::size_t>(found - contract.selectors.begin());
    if (std::ranges::contains(operation.selectors, position)) item.fail(name + " is listed twice", "keep one");
    operation.selectors.push_back(position);
    const auto& first = contract.selectors[operation.selectors.front()];
    if (found->arity() != first.arity()) {
      item.fail(fmt::format("{} takes {} parameters, but {} takes {}", name, found->arity(), first.name, first.arity()),
                "selectors that run together take the same parameters");
    }
    if (is_forget && found->takes_any_plan()) {
      item.fail(fmt::format("a forget cannot use {}, which has `plan: any`", name),
                "a forget holds its lock while it reads: give it a selector with `plan: exact`");
    }
    if (!is_forget && found->statement.writes)
      item.fail(name + " writes, and Scanbound never runs a write", "leave it out");
    if (is_forget && found->overflow == Overflow::page) {
      item.fail(fmt::format("a forget cannot use {}, which has `overflow: page`", name),
                "a forget deletes a whole range or nothing: give it a selector that refuses");
    }
  }
  if (operation.selectors.empty()) value.fail(operation.name + " is empty", "list its selectors");
  return operation;
}

std::vector<Operation> read_operations(const YamlValue* value, const Contract& contract, bool is_forget) {
  std::vector<Operation> operations;
  if (value == nullptr) return operations;
  for (const auto& entry : value->entries(max_selectors))
    operations.push_back(read_operation(entry, contract, is_forget));
  return operations;
}

void require_chunks_in_forgets(const Contract& contract, const std::vector<YamlValue>& selectors) {
  for (std::size_t i = 0; i < selectors.size(); ++i) {
    const auto uses = [&](const Operation& forget) { return std::ranges::contains(forget.selectors, i); };
    if (contract.selectors[i].chunk && std::ranges::none_of(contract.forgets, uses)) {
      selectors[i].fail(selectors[i].key() + " has a chunk, but is in no forget",
                        "list it under `forgets`, or remove `chunk`");
    }
  }
}

}  // namespace

Contract load_contract(const std::filesystem::path& file) {
  const auto fields = YamlValue::load(file).fields_of_format_1(
      {"format", "name", "limits", "role", "settings", "selectors", "reads", "forgets", "also_maintain", "accept"});
  const auto name = fields.require("name", "my_contract");
  Contract contract{.name = checked_name(name, name.text()), .limits = read_limits(fields.find("limits"), {}, true)};
  if (const auto* role = fields.find("role")) contract.role = checked_name(*role, role->text());
  if (const auto* settings = fields.find("settings")) contract.settings = read_settings(*settings);
  const auto selectors = fields.require("selectors", "{NAME: {sql: ..., index: ..., range: [...]}}");
  const auto entries = selectors.entries(max_selectors);
  if (entries.empty()) selectors.fail("selectors is empty", "a contract needs at least one");
  for (const auto& entry : entries) contract.selectors.push_back(read_selector(entry, contract));
  contract.reads = read_operations(fields.find("reads"), contract, false);
  contract.forgets = read_operations(fields.find("forgets"), contract, true);
  require_chunks_in_forgets(contract, entries);
  if (const auto* also = fields.find("also_maintain")) {
    for (const auto& item : also->list(max_selectors)) contract.also_maintain.push_back(read_index_name(item));
  }
  if (const auto* accept = fields.find("accept")) {
    for (const auto& item : accept->list(max_selectors)) contract.accepted.push_back(read_acceptance(item, contract));
  }
  return contract;
}

std::vector<Contract> load_contracts(const std::vector<std::filesystem::path>& files, const Hiding& hiding) {
  if (files.size() > max_contracts) {
    throw FileError(files[max_contracts], 0, fmt::format("more than the limit of {} contracts", max_contracts));
  }
  std::vector<Contract> contracts;
  for (const auto& file : files) {
    auto contract = load_contract(file);
    if (const auto twin = std::ranges::find(contracts, contract.name, &Contract::name); twin != contracts.end()) {
      throw FileError(file, 0,
                      fmt::format("{} is also named '{}'", files[twin - contracts.begin()].string(), contract.name),
                      "give each contract its own name");
    }
    contracts.push_back(std::move(contract));
  }
  for (auto& contract : contracts) contract.hiding = hiding;
  return contracts;
}

}  // namespace scanbound
