#include "audit/statements.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "contract/text_file.hpp"
#include "sql/statement_kind.hpp"

namespace scanbound::audit {

std::vector<FileStatement> read_statements(const std::filesystem::path& file) {
  const auto text = read_text_file(file, sql::max_script_bytes);
  std::vector<FileStatement> statements;
  try {
    std::size_t line = 1;
    std::size_t counted = 0;
    for (auto& entry : sql::read_script(text)) {
      line += line_at(std::string_view(text).substr(counted), entry.offset - counted) - 1;
      counted = entry.offset;
      statements.push_back({std::move(entry), file, line});
    }
  } catch (const sql::SyntaxError& error) {
    throw FileError(file, line_at(text, error.offset), error.what(), error.hint);
  }
  if (statements.empty())
    throw FileError(file, 0, "there is no SQL statement", "write one or more, each ending in a semicolon");
  return statements;
}

bool reads_nothing(const std::string& statement, const pg::Error& error) {
  return std::string_view(error.what()).starts_with("the statement scans no table") &&
         sql::first_table_in(statement).empty();
}

std::string in_one_line(const std::exception& error) {
  const auto* syntax = dynamic_cast<const sql::SyntaxError*>(&error);
  const auto text = syntax != nullptr && !syntax->hint.empty() ? syntax->what() + ("; " + syntax->hint) : error.what();
  return boost::replace_all_copy(text, "\nHINT: ", "; ");
}

}  // namespace scanbound::audit
