#pragma once

#include <memory>

#include "daemon/exposition.hpp"
#include "judge/job.hpp"
#include "report/outcome.hpp"

namespace scanbound::daemon {

SCANBOUND_ENUM(CallKind, read, forget)

/// Counts one target's reads, forgets and jobs. Any thread may call it.
class Traffic {
 public:
  Traffic(const std::string& target, const std::vector<Contract>& contracts);
  ~Traffic();

  void record(CallKind kind, const Contract& contract, const Operation& operation, Result result, double seconds);
  void record_turned_away(CallKind kind, const Contract& contract, const Operation& operation);

  /// One that has ended.
  void record(const Job& job);

  /// In Prometheus's text format: the same text, until something is recorded. For one thread only.
  [[nodiscard]] SharedText metrics();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace scanbound::daemon
