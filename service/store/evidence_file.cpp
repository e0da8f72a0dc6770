#include "store/evidence_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <boost/pfr/core.hpp>
#include <boost/pfr/core_name.hpp>
#include <nlohmann/json.hpp>

#include "contract/text_file.hpp"
#include "scanbound/version.hpp"
#include "store/evidence_fields.hpp"
#include "store/evidence_fit.hpp"

namespace scanbound::store {
namespace {

using Json = nlohmann::ordered_json;

constexpr int evidence_format = 1;
constexpr const char* evidence_kind = "scanbound evidence";
constexpr int max_json_depth = 32;

template <class Value, template <class...> class Template>
constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
constexpr bool is_a<Template<Arguments...>, Template> = true;

template <class Value>
concept Plain = std::is_arithmetic_v<Value> || std::same_as<Value, std::string>;

template <class Value>
void for_each_field(auto visit) {
  static_assert(std::tuple_size_v<decltype(SavedFields<Value>::all)> == boost::pfr::tuple_size_v<Value>,
                "list every member in store/evidence_fields.hpp");
  std::apply([&](const auto&... field) { (visit(field), ...); }, SavedFields<Value>::all);
}

template <class Value>
Json encode(const Value& value) {
  if constexpr (Plain<Value>) {
    return value;
  } else if constexpr (std::is_enum_v<Value>) {
    return name_of(value);
  } else if constexpr (std::same_as<Value, Duration>) {
    return value.count();
  } else if constexpr (std::same_as<Value, sql::Statement>) {
    return value.text;
  } else if constexpr (std::same_as<Value, IndexFacts>) {
    return encode(to_saved(value));
  } else if constexpr (is_a<Value, std::optional>) {
    return value ? encode(*value) : Json();
  } else if constexpr (is_a<Value, std::vector>) {
    auto list = Json::array();
    for (const auto& item : value) list.push_back(encode(item));
    return list;
  } else if constexpr (is_a<Value, std::map>) {
    auto object = Json::object();
    for (const auto& [key, item] : value) object[key] = encode(item);
    return object;
  } else {
    // A field that has its default is left out.
    static const auto defaults = [] {
      std::vector<Json> fields;
      const Value plain{};
      for_each_field<Value>([&](const auto& field) { fields.push_back(encode(plain.*field.member)); });
      return fields;
    }();
    auto object = Json::object();
    std::size_t position = 0;
    for_each_field<Value>([&](const auto& field) {
      if (auto json = encode(value.*field.member); json != defaults[position++]) object[field.name] = std::move(json);
    });
    return object;
  }
}

template <class Value>
void decode(const Json& json, Value& value) {
  if constexpr (Plain<Value>) {
    // Nothing that is measured comes near this, and sums of larger figures could overflow.
    if (json.is_number() && std::abs(json.get<double>()) > 1e15) throw std::runtime_error("a number is too large");
    json.get_to(value);
  } else if constexpr (std::is_enum_v<Value>) {
    const auto all = values_of<Value>();
    const auto found = std::ranges::find(all, json.get<std::string>(), [](Value each) { return name_of(each); });
    if (found == all.end()) throw std::runtime_error(json.dump() + " means nothing to this release");
    value = *found;
  } else if constexpr (std::same_as<Value, Duration>) {
    value = Duration(json.get<std::int32_t>());
  } else if constexpr (std::same_as<Value, sql::Statement>) {
    value = sql::read_any_statement(json.get<std::string>());
  } else if constexpr (std::same_as<Value, IndexFacts>) {
    SavedIndex saved;
    decode(json, saved);
    value = from_saved(saved);
  } else if constexpr (is_a<Value, std::optional>) {
    json.is_null() ? value.reset() : decode(json, value.emplace());
  } else if constexpr (is_a<Value, std::vector>) {
    for (const auto& item : json.get_ref<const Json::array_t&>()) decode(item, value.emplace_back());
  } else if constexpr (is_a<Value, std::map>) {
    for (const auto& [key, item] : json.get_ref<const Json::object_t&>()) decode(item, value[key]);
  } else {
    std::vector<std::string_view> names;
    for_each_field<Value>([&](const auto& field) { names.emplace_back(field.name); });
    for (const auto& [key, item] : json.get_ref<const Json::object_t&>()) {
      // To pass over a later release's field would give another report than that release did.
      if (!std::ranges::contains(names, key))
        throw std::runtime_error(fmt::format("this release knows no field {:?}", key));
    }
    for_each_field<Value>([&](const auto& field) {
      if (const auto item = json.find(field.name); item != json.end()) decode(*item, value.*field.member);
    });
    // An earlier release did not save these. `require_fit` refuses a plan that is no tree.
    if constexpr (std::same_as<Value, sql::Plan>) {
      if (is_tree(value)) sql::resolve_aliases(value);
    }
  }
}

}  // namespace

std::string evidence_text(const SavedEvidence& saved) {
  const Json document{{"format", evidence_format},
                      {"kind", evidence_kind},
                      {"notice",
                       "This file holds range keys, such as your tenants' ids, and your statements, plans and role "
                       "names. Read it before you share it."},
                      {"written_by", version},
                      {"contracts", encode(saved.contracts)},
                      {"evidence", encode(saved.evidence)}};
  return document.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

SavedEvidence parse_evidence(std::string_view text) try {
  const auto document = Json::parse(text, [](int depth, auto /*event*/, auto& /*parsed*/) {
    if (depth > max_json_depth) throw std::runtime_error("it is nested too deeply");
    return true;
  });
  if (!document.contains("kind") || document["kind"] != evidence_kind)
    throw std::runtime_error("--save-evidence did not write it");
  if (document.at("format") != evidence_format)
    throw std::runtime_error(
        fmt::format("a later release wrote it, in format {}; upgrade Scanbound", document["format"].dump()));
  SavedEvidence saved;
  decode(document.at("contracts"), saved.contracts);
  decode(document.at("evidence"), saved.evidence);
  require_fit(saved.contracts, saved.evidence);
  return saved;
} catch (const Json::exception& error) {
  const std::string_view why = error.what();
  // What follows the position would quote the file, which may be one that holds a password.
  throw std::runtime_error(std::string(why.substr(0, why.find("; last read")).substr(why.find("] ") + 2)));
}

void write_evidence(const std::filesystem::path& file, const SavedEvidence& saved) {
  const auto text = evidence_text(saved);
  const int descriptor = ::open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (auto* stream = descriptor >= 0 ? ::fdopen(descriptor, "w") : nullptr) {
    const bool written = std::fwrite(text.data(), 1, text.size(), stream) == text.size();
    if (std::fclose(stream) == 0 && written) return;
  }
  throw FileError(file, 0, "cannot write the evidence: " + std::generic_category().message(errno));
}

SavedEvidence read_evidence(const std::filesystem::path& file) {
  const auto text = read_text_file(file, max_evidence_bytes);
  try {
    return parse_evidence(text);
  } catch (const std::runtime_error& error) {
    throw FileError(file, 0, std::string("this is not evidence that can be replayed: ") + error.what(),
                    "make such a file with scanbound check --save-evidence FILE");
  }
}

}  // namespace scanbound::store
