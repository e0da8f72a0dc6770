#pragma once

#include <filesystem>

#include "pg/error.hpp"
#include "sql/script.hpp"

namespace scanbound::audit {

struct FileStatement {
  sql::ScriptEntry entry;
  std::filesystem::path file;
  std::size_t line = 0;
};

/// Throws FileError.
std::vector<FileStatement> read_statements(const std::filesystem::path& file);

/// An error's text, with its hint on the same line.
std::string in_one_line(const std::exception& error);

/// Whether drafting failed only because the statement has no table, as `SELECT 1` has none.
bool reads_nothing(const std::string& statement, const pg::Error& error);

}  // namespace scanbound::audit
