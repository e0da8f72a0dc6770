#pragma once

#include "audit/audit.hpp"

namespace scanbound::audit {

/// Two screens at most, unless it is `verbose`.
std::string audit_text(const Audit& audit, bool colour, bool verbose = false);
std::string audit_json(const Audit& audit);

/// One file that needs no outside resource. It has the views of the daemon's page, and the text for a browser that runs
/// no script.
std::string audit_html(const Audit& audit);

/// No value unless the statement could be drafted, and has no value that is hidden.
std::optional<std::string> contract_text(const Audit& audit, const Entry& entry);

struct Written {
  int added = 0;
  int kept = 0;
};

/// A contract file for each statement that could be drafted. One that is there already is left as it is. Throws
/// FileError.
Written write_contracts(const Audit& audit, const std::filesystem::path& folder);

/// The advised indexes, as SQL to run outside a transaction. Throws FileError.
void write_migration(const Audit& audit, const std::filesystem::path& file);

}  // namespace scanbound::audit
