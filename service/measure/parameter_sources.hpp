#pragma once

#include <map>

#include "measure/growth.hpp"

// Which of a row's values a selector's parameters take. Those of settings are numbered after the statement's own.
namespace scanbound {

/// Where each parameter stands in the selector's `params`, by its number.
std::map<std::size_t, std::size_t> parameter_places(const Selector& selector);

/// The `from` of each, by its number.
std::map<std::size_t, std::string> range_parameters(const Selector& selector);

/// The same for those that give a key of the selector's `range`.
std::map<std::size_t, std::string> owner_parameters(const Selector& selector);

/// The `from` of the parameters that give the first of those keys.
std::optional<std::string> first_owner_key(const Selector& selector);

/// The call, with `value` for each parameter that comes from `key`.
sql::Values with_key(const Selector& selector, sql::Values call, const std::string& key, const sql::Value& value);

}  // namespace scanbound
