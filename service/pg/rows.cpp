#include "pg/rows.hpp"

#include <algorithm>
#include <cmath>
#include <pqxx/strconv>

#include "pg/error.hpp"
#include "sql/quote.hpp"

namespace scanbound::pg {

std::vector<std::string> Rows::column_names() const {
  std::vector<std::string> names;
  names.reserve(width());
  for (const auto& column : columns()) names.push_back(column.name);
  return names;
}

Rows::Row Rows::front() const {
  if (empty()) throw Error(Fault::statement_failed, "the server returned no row where one was due");
  return {*this, 0};
}

std::vector<Rows::Row> Rows::all() const {
  std::vector<Row> rows;
  rows.reserve(size());
  for (std::size_t i = 0; i < size(); ++i) rows.emplace_back(*this, i);
  return rows;
}

sql::Value Rows::Row::maybe_text(const char* name) const {
  const auto column = std::ranges::find(rows_.columns(), name, &Column::name);
  if (column == rows_.columns().end()) throw std::logic_error(std::string("the answer has no column ") + name);
  return sql::Value(rows_.at(position_, column - rows_.columns().begin()));
}

std::optional<double> Rows::Row::maybe_number(const char* name) const {
  return maybe_text(name).transform([](const std::string& text) { return pqxx::from_string<double>(text); });
}

std::optional<std::int64_t> Rows::Row::maybe_integer(const char* name) const {
  // A double would round an id.
  if (const auto exact = sql::whole_number(text(name))) return exact;
  const auto number = maybe_number(name);
  return number ? std::optional<std::int64_t>(std::llround(std::clamp(*number, -9e18, 9e18))) : std::nullopt;
}

}  // namespace scanbound::pg
