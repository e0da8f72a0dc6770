#pragma once

#include <filesystem>
#include <string>

namespace scanbound::postgres {

/// The way to a server: whatever libpq takes. The files are read for each new connection, so a secret can be rotated.
struct Dsn {
  Dsn(std::string given = {}) : text(std::move(given)) {}

  /// The connection string. Throws Error for one that is malformed: libpq's own complaint would quote it, password and
  /// all.
  [[nodiscard]] std::string read() const;
  /// Empty without a `password_file`. Throws Error.
  [[nodiscard]] std::string read_password() const;

  bool operator==(const Dsn&) const = default;

  std::string text;
  std::filesystem::path file;  ///< In place of `text`.
  std::filesystem::path password_file;
};

}  // namespace scanbound::postgres
