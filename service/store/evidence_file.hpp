#pragma once

#include <filesystem>

#include "model/evidence.hpp"

namespace scanbound::store {

inline constexpr std::size_t max_evidence_bytes = std::size_t{256} << 20;

/// All that a report is made from.
struct SavedEvidence {
  std::vector<Contract> contracts;
  Evidence evidence;
};

/// JSON, in which each field has its name from evidence_fields.hpp, and is left out where it has its default.
std::string evidence_text(const SavedEvidence& saved);

/// Throws std::runtime_error for text that is not evidence, or whose parts do not fit together.
SavedEvidence parse_evidence(std::string_view text);

/// Only its owner may read a new file, since it holds range keys. Throws FileError.
void write_evidence(const std::filesystem::path& file, const SavedEvidence& saved);

/// Throws FileError.
SavedEvidence read_evidence(const std::filesystem::path& file);

}  // namespace scanbound::store
