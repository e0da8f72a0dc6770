#pragma once

#include <filesystem>

#include "contract/contract.hpp"
#include "model/terms.hpp"
#include "pg/dsn.hpp"
#include "workload/log_calls.hpp"

namespace scanbound::audit {

/// One statement at the gate.
struct Passage {
  std::string name;
  std::filesystem::path file;
  std::size_t line = 0;
  bool passed = false;
  std::optional<Growth> growth;  ///< None if it no longer prepares.
  std::string reason;
  std::optional<std::string> index;  ///< The CREATE INDEX that would mend it.
};

/// Prepares and plans each statement of these contracts, SQL files and the log, and runs none. `role` and `settings`
/// are for the last two. Throws FileError, and Error if the server cannot be asked.
std::vector<Passage> run_gate(const std::vector<std::filesystem::path>& files, const workload::Log& log,
                              const pg::Dsn& dsn, const std::optional<std::string>& role, const Settings& settings,
                              const std::vector<std::string>& trusted);

inline Status status_of(const std::vector<Passage>& passages) {
  return std::ranges::all_of(passages, &Passage::passed) ? Status::ok : Status::violated;
}

std::string gate_text(const std::vector<Passage>& passages);
std::string gate_json(const std::vector<Passage>& passages);
std::string gate_junit(const std::vector<Passage>& passages);

/// Workflow commands, which GitHub shows beside the statement.
std::string gate_github(const std::vector<Passage>& passages);

}  // namespace scanbound::audit
