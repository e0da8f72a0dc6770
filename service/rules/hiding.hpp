#pragma once

#include <functional>

#include "model/evidence.hpp"

// Keeps the values that may not be shown out of reports, saved evidence and the state file.

namespace scanbound {

/// Whether a value of the column `key` is a number, as an id is. Digits in a column of text, such as a code, are not.
bool is_number(const std::string& value, const Schema& schema, const std::string& key);

/// For each of a range's values, the SQL of the column or the expression that it comes from.
std::vector<std::string> key_sources(const Selector& selector);

/// For each of a range's values, whether its column is hidden.
std::vector<bool> hidden_params(const Hiding& hiding, const Selector& selector);
bool hides_any(const Hiding& hiding, const Selector& selector);

/// Takes the values out of a custom plan's conditions.
void hide_constants(sql::Plan& plan);

/// Gives what stands for a hidden value, such as `(hidden 3fa9c2d17b04)`. Equal values must get the same, and others
/// not.
using Alias = std::function<std::string(const std::string&)>;

/// Whether `value` is such a stand-in.
bool is_alias(const sql::Value& value);

/// Whether `hide_values` could change anything.
bool may_hide_values(const std::vector<Contract>& contracts, const Evidence& evidence);

/// Replaces the values of hidden columns, in the evidence and in the contracts that it is judged by. So is the text by
/// which a healthy statement looks up one row, unless its contract lists it: that may be a session's key, whatever its
/// column is called. A report on the result shows none of them, and is otherwise the same.
void hide_values(std::vector<Contract>& contracts, Evidence& evidence, const Alias& alias);

/// For an incident or a series that was stored before its column was hidden. `range` is `params` in words.
void hide_stored_range(const Hiding& hiding, std::optional<sql::Values>& params, std::string& range);

}  // namespace scanbound
