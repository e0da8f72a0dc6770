#pragma once

#include <fmt/format.h>

#include "harness/database.hpp"
#include "report/outcome.hpp"
#include "scanbound/client.hpp"

namespace scanbound::testing {

inline Client client_for(const Spec& spec, const std::string& dsn) {
  return {demo::Scratch().write("contract.yaml", spec.yaml()), dsn};
}

inline std::string brief(const Refusal& refusal) {
  return fmt::format("{} {}", name_of(render(ReadOutcome(refusal)).result), refusal.clause.value_or("-"));
}

inline std::string brief(const std::vector<Count>& counts, std::string text) {
  for (const auto& count : counts) text += fmt::format(" {}", count.rows);
  return text;
}

inline std::string brief(const Answer& answer) {
  std::string text = "answered";
  for (const auto& table : answer.tables) {
    text += fmt::format(" {}{}", table.size(), !table.more() ? "?" : *table.more() ? "+" : "");
  }
  return text;
}

inline std::string brief(const DryRun& dry_run) { return brief(dry_run.counts, "dry_run"); }
inline std::string brief(const Deleted& deleted) { return brief(deleted.counts, "deleted"); }
inline std::string brief(const Erased& /*erased*/) { return "erased"; }
inline std::string brief(const Indeterminate& /*unknown*/) { return "indeterminate"; }

/// An outcome in a few words: `answered 50+`, `deleted 3 0 1` or `refused_rows D1`.
template <class... Kinds>
std::string brief(const std::variant<Kinds...>& outcome) {
  return std::visit([](const auto& kind) { return brief(kind); }, outcome);
}

inline std::string brief(const ChunkedOutcome& outcome) { return brief(outcome.progress.counts, brief(outcome.end)); }

}  // namespace scanbound::testing
