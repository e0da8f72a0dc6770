#pragma once

#include "audit/audit.hpp"

namespace scanbound::audit {

/// How badly a statement hurts.
struct Severity {
  std::optional<double> worst;  ///< Of a call that was over budget, and ran to its end.
  std::optional<double> mean;   ///< By the record.
  Growth growth = Growth::unknown;
};

Severity severity_of(const Entry& entry);

/// Whether it costs twice as much, or now reads the whole table for every owner. Only like figures are compared.
bool is_far_worse(const Severity& earlier, const Severity& now);

/// What hurt in an earlier audit.
class Baseline {
 public:
  /// Reads that audit's JSON. Throws FileError.
  explicit Baseline(const std::filesystem::path& file);

  /// Marks the statements that hurt then too, and are not far worse now. Returns the others' worst status.
  Status mark_known(Audit& audit) const;

 private:
  // By role and text, since a restore or an upgrade changes the query ids.
  std::map<std::pair<std::string, std::string>, Severity> hurt_;
};

}  // namespace scanbound::audit
