#include "contract/load_selector.hpp"

#include <fmt/format.h>

#include "contract/text_file.hpp"
#include "sql/placeholders.hpp"
#include "sql/quote.hpp"

namespace scanbound {
namespace {

constexpr std::size_t max_samples = 1000;
constexpr std::size_t max_list_values = 10'000;
constexpr std::size_t max_index_keys = 32;
constexpr std::size_t max_name_bytes = 200;
constexpr std::int64_t max_answer_bytes = 1 << 30;

// Runs one of the SQL readers on a value's text, and places its complaint in the YAML file.
auto read_sql(const YamlValue& value, auto reader) try {
  return reader(value.text());
} catch (const sql::SyntaxError& error) {
  value.fail_within(error.offset, fmt::format("{}: {}", value.key(), error.what()), error.hint);
}

sql::Statement read_query(const YamlValue& owner, const YamlFields& fields, PlanRule plan = PlanRule::exact) {
  const auto read = [&](std::string_view written) {
    const auto text = sql::number_placeholders(written).text;
    return plan == PlanRule::any ? sql::read_any_statement(text) : sql::read_statement(text);
  };
  const auto* query = fields.find("query");
  const auto* inline_sql = fields.find("sql");
  if ((query == nullptr) == (inline_sql == nullptr)) {
    owner.fail(fmt::format("{} needs exactly one of 'query' and 'sql'", owner.key()),
               "name a file with `query: FILE`, or write the statement after `sql:`");
  }
  if (inline_sql != nullptr) return read_sql(*inline_sql, read);
  const auto file = owner.file().parent_path() / query->text();
  if (std::error_code ignored; !is_regular_file(file, ignored)) {
    query->fail(fmt::format("there is no query file {}", file.string()),
                "the path is relative to this file; to write the statement here, use `sql:`");
  }
  const auto text = read_text_file(file);
  try {
    return read(text);
  } catch (const sql::SyntaxError& error) {
    throw FileError(file, line_at(text, error.offset), error.what(), error.hint);
  }
}

std::string count_hint(const Selector& selector) {
  if (selector.statement.parameter_count == 0) return "write the statement's parameters as $1, $2, ...";
  if (selector.takes_any_plan())
    return "`params` has one item for each of $1, $2, ..., and a sample one value for each item that has no `value`";
  return selector.statement.limit_parameters.empty()
             ? "give one for each of $1, $2, ..., in order"
             : "give one for each of $1, $2, ..., but none for `LIMIT $n`, which is bound to rows + 1";
}

sql::Value read_value(const YamlValue& value) {
  if (!value.is_list()) return value.text_or_null();
  sql::Values items;
  for (const auto& item : value.list(max_list_values)) items.push_back(item.text_or_null());
  return sql::array_text(items);
}

// Under `plan: any` a LIMIT is a parameter like any other. Where the contract passes over it, it is `rows`.
void bind_limits_to_rows(std::size_t given, Selector& selector) {
  const auto& statement = selector.statement;
  if (!selector.takes_any_plan() || given + statement.limit_parameters.size() != statement.parameter_count) return;
  for (const auto number : statement.limit_parameters)
    selector.values.push_back({number, "limit", std::to_string(selector.limits.rows)});
}

void read_params(const YamlValue& value, const Settings& settings, Selector& selector) {
  const auto items = value.list(sql::max_parameters);
  bind_limits_to_rows(items.size(), selector);
  std::set<std::string> names;
  std::size_t number = 0;
  for (const auto& item : items) {
    const auto fields = item.fields({"name", "from", "value"});
    Parameter parameter{.name = checked_name(item, fields.require("name", "tenant").text())};
    if (!names.insert(parameter.name).second)
      item.fail(fmt::format("duplicate parameter '{}'", parameter.name), "give each its own name");
    do ++number;
    while (!selector.is_range_parameter(number));
    const auto* fixed = fields.find("value");
    if (const auto* from = fields.find("from")) {
      if (fixed != nullptr) item.fail(parameter.name + " has both `from` and `value`", "keep one");
      read_sql(*from, sql::require_expression);
      parameter.from = from->text();
    }
    if (number > selector.statement.parameter_count &&
        (fixed != nullptr || !std::ranges::contains(settings, std::optional(parameter.name), &Setting::parameter))) {
      item.fail(fmt::format("neither the statement nor a setting uses parameter '{}'", parameter.name),
                fixed != nullptr ? "write a setting's one value under `settings`" : count_hint(selector));
    }
    if (fixed != nullptr) {
      selector.values.push_back({number, parameter.name, read_value(*fixed)});
    } else {
      selector.params.push_back(std::move(parameter));
    }
  }
  if (selector.params.size() < selector.placeholders()) {
    value.fail(fmt::format("params has {} item(s), but the statement takes {}", items.size(),
                           items.size() + selector.placeholders() - selector.params.size()),
               count_hint(selector));
  }
}

void read_samples(const YamlValue& value, Selector& selector) {
  for (const auto& item : value.list(max_samples)) {
    auto& sample = selector.samples.emplace_back();
    for (const auto& part : item.list(sql::max_parameters, "each sample as a list of its own: samples: [[42], [43]]"))
      sample.push_back(read_value(part));
    if (selector.params.empty() && selector.values.empty()) bind_limits_to_rows(sample.size(), selector);
    if (sample.size() != selector.arity()) {
      item.fail(fmt::format("the sample has {} value(s), but the selector takes {}", sample.size(), selector.arity()),
                count_hint(selector));
    }
  }
}

void require_ranges_and_setting_parameters(const YamlValue& value, const Selector& selector, const Settings& settings) {
  if (selector.samples.empty() && !selector.names_owners()) {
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

template <class Enum>
Enum read_choice(const YamlValue& value) {
  std::vector<std::string> words;
  for (const auto each : values_of<Enum>()) words.emplace_back(name_of(each));
  return static_cast<Enum>(std::ranges::find(words, value.choice(words)) - words.begin());
}

void read_index_and_range(const YamlFields& fields, Selector& selector) {
  const bool exact = !selector.takes_any_plan();
  if (exact || fields.find("index") != nullptr) selector.index = read_index_name(fields.require("index", "INDEX_NAME"));
  if (exact || fields.find("range") != nullptr) {
    const auto range = fields.require("range", "[FIRST_INDEX_KEY, ...]");
    for (const auto& key : range.list(max_index_keys)) selector.range.push_back(key.text());
    if (exact && selector.range.empty())
      range.fail("range is empty", "list the leading index keys that name the owner");
  }
  for (const auto* key : {"chunk", "verify"}) {
    if (const auto* field = fields.find(key); field != nullptr && !exact)
      field->fail(fmt::format("{} needs `plan: exact`", key), "give it a selector of its own");
  }
  if (const auto* growth = fields.find("growth")) {
    if (exact) growth->fail("growth is for `plan: any`", "add `plan: any`, or remove `growth`");
    selector.growth = read_choice<Growth>(*growth);
  }
}

}  // namespace

std::string checked_name(const YamlValue& place, std::string name) {
  if (name.empty() || name.size() > max_name_bytes) {
    place.fail("a name is empty or too long", fmt::format("use 1 to {} bytes", max_name_bytes));
  }
  return name;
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

Selector read_selector(const YamlValue& value, const Contract& contract) {
  const auto fields = value.fields({"query", "sql", "plan", "growth", "index", "range", "params", "samples", "overflow",
                                    "hide", "limits", "chunk", "verify", "prepared"});
  Selector selector{.name = checked_name(value, value.key())};
  if (const auto* plan = fields.find("plan")) selector.plan = read_choice<PlanRule>(*plan);
  selector.statement = read_query(value, fields, selector.plan);
  read_index_and_range(fields, selector);
  selector.limits = read_limits(fields.find("limits"), contract.limits, false);
  if (const auto* params = fields.find("params")) read_params(*params, contract.settings, selector);
  if (const auto* samples = fields.find("samples")) read_samples(*samples, selector);
  if (selector.params.empty() && selector.values.empty() && selector.samples.empty()) bind_limits_to_rows(0, selector);
  if (const auto* overflow = fields.find("overflow")) selector.overflow = read_choice<Overflow>(*overflow);
  if (const auto* prepared = fields.find("prepared")) {
    selector.prepared = prepared->boolean();
    if (!selector.prepared && !selector.takes_any_plan())
      prepared->fail("`plan: exact` always judges the generic plan", "write `plan: any`, or leave `prepared` out");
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

}  // namespace scanbound
