#pragma once

#include "sql/quote.hpp"

// Keeps the keys that Scanbound reads from rows out of SQL text. The server logs the text of a statement that fails,
// and its log has more readers than the tables do.

namespace scanbound::sql {

/// Stands for `value` in a statement of Scanbound's own. The driver sends it as a parameter.
std::string key_literal(const Value& value);

/// A condition that the server printed in a plan, with each of its constants made a `key_literal`.
std::string with_key_literals(std::string_view condition);

/// `text`, with a `key_literal` of the n-th value in place of each $n.
std::string with_keys(std::string_view text, const Values& values);

/// `statement`, with each `key_literal` replaced by the next parameter. Their values are appended to `params`.
std::string bind_keys(std::string_view statement, Values& params);

/// What a report has in place of a value that it may not show.
inline constexpr const char* hidden_value = "(hidden)";

/// A condition that the server printed in a plan, with each of its constants hidden.
std::string without_constants(std::string_view condition);

/// A statement on one line, with no comment, and with `?` for each constant.
std::string form_of_call(std::string_view statement);

/// A statement with each of its strings hidden. Where a quote is never closed, all from there on is hidden.
std::string without_strings(std::string_view statement);

/// A statement without its comments, in which an ORM may have put a user's name. A planner's hint stays.
std::string without_comments(std::string_view statement);

/// A server's error without the value that it quotes, as in `invalid input syntax for type integer: "abc"`.
std::string without_quoted_value(const std::string& error);

}  // namespace scanbound::sql
