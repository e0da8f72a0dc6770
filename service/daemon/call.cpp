#include "daemon/call.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

namespace scanbound::daemon {
namespace {

namespace json = boost::json;

sql::Value value_of(const json::value& parameter) {
  if (parameter.is_null()) return std::nullopt;
  if (const auto* text = parameter.if_string()) return std::string(*text);
  // A double has lost digits by now, and might name another range.
  if (parameter.is_structured() || parameter.is_double())
    throw std::invalid_argument(
        "a parameter is a string, a whole number, a boolean or null; write any other as a string");
  return json::serialize(parameter);
}

}  // namespace

Call read_call(std::string_view body, bool may_confirm) {
  boost::system::error_code error;
  const auto document = json::parse(body, error);
  const auto* fields = document.if_object();
  const auto* params = fields != nullptr ? fields->if_contains("params") : nullptr;
  if (params == nullptr || !params->is_array())
    throw std::invalid_argument(R"(the body must be JSON of the form {"params": [...]})" +
                                (error ? ": " + error.message() : ""));
  Call call;
  for (const auto& parameter : params->get_array()) call.params.push_back(value_of(parameter));
  for (const auto& [key, value] : *fields) {
    if (key == "params") continue;
    if (key != "confirm" || !may_confirm)
      throw std::invalid_argument("the body has an unknown key '" + std::string(key) + "'");
    if (!value.is_bool()) throw std::invalid_argument("confirm must be true or false");
    call.confirm = value.get_bool();
  }
  return call;
}

}  // namespace scanbound::daemon
