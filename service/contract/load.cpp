#include "contract/load.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "contract/text_file.hpp"
#include "contract/yaml_value.hpp"
#include "sql/token.hpp"

namespace scanbound {
namespace {

constexpr std::size_t max_contracts = 1000;
constexpr std::size_t max_selectors = 500;  // Reads, forgets and also_maintain have the same limit.
constexpr std::size_t max_samples = 1000;
constexpr std::size_t max_settings = 100;
constexpr std::size_t max_phases = 64;
constexpr std::size_t max_index_keys = 32;
constexpr std::size_t max_name_bytes = 200;
constexpr std::int64_t max_answer_bytes = 1 << 30;

std::string checked_name(const YamlValue& place, std::string name) {
  if (name.empty() || name.size() > max_name_bytes) {
    place.fail("a name is empty or too long", fmt::format("use 1 to {} bytes", max_name_bytes));
  }
  return name;
}

// Runs one of the SQL readers on a value's text, and places its complaint in the YAML file.
auto read_sql(const YamlValue& value, auto reader) try {
  return reader(value.text());
} catch (const sql::SyntaxError& error) {
  value.fail_within(error.offset, fmt::format("{}: {}", value.key(), error.what()), error.hint);
}

std::string read_index_name(const YamlValue& value) {
  read_sql(value, sql::read_qualified_name);
  return value.text();
}

Limits read_limits(const YamlValue* value, Limits limits, bool of_contract) {
  if (value == nullptr) return limits;
  const auto fields = value->fields(
      {"rows", "time", "buffers", "bytes", "unusable_per_row", "churn_per_row", "lock", "commit_grace", "warn_at"});
  if (const auto* field = fields.find("rows")) limits.rows = field->integer(1, max_rows);
  if (const auto* field = fields.find("time")) limits.time = field->duration();
  if (const auto* field = fields.find("buffers")) limits.buffers = field->integer(1, 1'000'000'000);
  if (const auto* field = fields.find("bytes")) limits.bytes = field->bytes(max_answer_bytes);
  if (const auto* field = fields.find("unusable_per_row")) limits.unusable_per_row = field->number(0, 1'000'000);
  if (const auto* field = fields.find("churn_per_row")) limits.churn_per_row = field->number(0, 1'000'000);
  if (const auto* field = fields.find("warn_at")) limits.warn_at = field->number(0, 1);
  for (const auto& [key, limit] : {std::pair{"lock", &limits.lock}, {"commit_grace", &limits.commit_grace}}) {
    const auto* field = fields.find(key);
    if (field == nullptr) continue;
    if (!of_contract && field->duration() != *limit) {
      field->fail(fmt::format("{} covers a whole forget, not one selector", key), "move it to the contract's limits");
    }
    *limit = field->duration();
  }
  return limits;
}

sql::Statement read_query(const YamlValue& owner, const YamlFields& fields) {
  const auto* query = fields.find("query");
  const auto* inline_sql = fields.find("sql");
  if ((query == nullptr) == (inline_sql == nullptr)) {
    owner.fail(fmt::format("{} needs exactly one of 'query' and 'sql'", owner.key()),
               "name a file with `query: FILE`, or write the statement after `sql:`");
  }
  if (inline_sql != nullptr) return read_sql(*inline_sql, sql::read_statement);
  const auto file = owner.file().parent_path() / query->text();
  if (std::error_code ignored; !is_regular_file(file, ignored)) {
    query->fail(fmt::format("there is no query file {}", file.string()),
                "the path is relative to this file; to write the statement here, use `sql:`");
  }
  const auto text = read_text_file(file);
  try {
    return sql::read_statement(text);
  } catch (const sql::SyntaxError& error) {
    throw FileError(file, line_at(text, error.offset), error.what(), error.hint);
  }
}

std::string count_hint(const Selector& selector) {
  if (selector.placeholders() == 0) return "write the statement's parameters as $1, $2, ..., not as :name, ? or %s";
  return selector.statement.limit_parameters.empty()
             ? "give one for each of $1, $2, ..., in order"
             : "give one for each of $1, $2, ..., but none for `LIMIT $n`, which is bound to rows + 1";
}

void read_params(const YamlValue& value, const Settings& settings, Selector& selector) {
  for (const auto& item : value.list(sql::max_parameters)) {
    const auto fields = item.fields({"name", "from"});
    Parameter parameter{.name = checked_name(item, fields.require("name", "tenant").text())};
    if (std::ranges::contains(selector.params, parameter.name, &Parameter::name)) {
      item.fail(fmt::format("duplicate parameter '{}'", parameter.name), "give each its own name");
    }
    if (const auto* from = fields.find("from")) {
      read_sql(*from, sql::require_expression);
      parameter.from = from->text();
    }
    if (selector.params.size() >= selector.placeholders() &&
        !std::ranges::contains(settings, std::optional(parameter.name), &Setting::parameter)) {
      item.fail(fmt::format("neither the statement nor a setting uses parameter '{}'", parameter.name),
                count_hint(selector));
    }
    selector.params.push_back(std::move(parameter));
  }
  if (selector.params.size() < selector.placeholders()) {
    value.fail(fmt::format("params has {} item(s), but the statement takes {}", selector.params.size(),
                           selector.placeholders()),
               count_hint(selector));
  }
}

void read_samples(const YamlValue& value, Selector& selector) {
  for (const auto& item : value.list(max_samples)) {
    auto& sample = selector.samples.emplace_back();
    for (const auto& part : item.list(sql::max_parameters, "each sample as a list of its own: samples: [[42], [43]]"))
      sample.push_back(part.text_or_null());
    if (sample.size() != selector.arity()) {
      item.fail(fmt::format("the sample has {} value(s), but the selector takes {}", sample.size(), selector.arity()),
                count_hint(selector));
    }
  }
}

void require_ranges_and_setting_parameters(const YamlValue& value, const Selector& selector, const Settings& settings) {
  const bool derivable =
      selector.params.size() == selector.arity() &&
      std::ranges::all_of(selector.params, [](auto& parameter) { return parameter.from.has_value(); });
  if (selector.samples.empty() && !derivable) {
    value.fail(fmt::format("{} names no range to probe", selector.name),
               "add `samples`, or `params` with a `from` for every parameter");
  }
  for (const auto& setting : settings) {
    const auto wanted = setting.parameter();
    if (!wanted || std::ranges::contains(selector.params, *wanted, &Parameter::name)) continue;
    value.fail(
        fmt::format("setting {} names ${}, which is not among {}'s params", setting.name, *wanted, selector.name),
        selector.params.empty() ? "name the parameters under `params`" : suggest(*wanted, names_of(selector.params)));
  }
}

Selector read_selector(const YamlValue& value, const Contract& contract) {
  const auto fields = value.fields(
      {"query", "sql", "index", "range", "params", "samples", "overflow", "hide", "limits", "chunk", "verify"});
  Selector selector{.name = checked_name(value, value.key()),
                    .statement = read_query(value, fields),
                    .index = read_index_name(fields.require("index", "INDEX_NAME")),
                    .limits = read_limits(fields.find("limits"), contract.limits, false)};
  const auto range = fields.require("range", "[FIRST_INDEX_KEY, ...]");
  for (const auto& key : range.list(max_index_keys)) selector.range.push_back(key.text());
  if (selector.range.empty()) range.fail("range is empty", "list the leading index keys that name the owner");
  if (const auto* params = fields.find("params")) read_params(*params, contract.settings, selector);
  if (const auto* samples = fields.find("samples")) read_samples(*samples, selector);
  if (const auto* overflow = fields.find("overflow")) {
    selector.overflow = overflow->choice({"refuse", "page"}) == "page" ? Overflow::page : Overflow::refuse;
  }
  if (const auto* hide = fields.find("hide")) selector.hide = checked_name(*hide, hide->text());
  if (const auto* chunk = fields.find("chunk")) {
    const auto parts = chunk->fields({"query", "sql", "index"});
    selector.chunk = Chunk{read_query(*chunk, parts), read_index_name(parts.require("index", "INDEX_NAME"))};
  }
  if (const auto* verify = fields.find("verify")) {
    const auto columns = verify->fields({"value", "digest"});
    selector.digest = Digest{checked_name(*verify, columns.require("value", "COLUMN").text()),
                             checked_name(*verify, columns.require("digest", "COLUMN").text())};
  }
  require_ranges_and_setting_parameters(value, selector, contract.settings);
  return selector;
}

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
      {"format", "name", "limits", "role", "settings", "selectors", "reads", "forgets", "also_maintain"});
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
  return contract;
}

std::vector<Contract> load_contracts(const std::vector<std::filesystem::path>& files) {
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
  return contracts;
}

}  // namespace scanbound
