#pragma once

#include "engine/events.hpp"
#include "store/backlog.hpp"

namespace scanbound::engine {

// The blocking work behind a target's orders. Each runs on a worker, throws nothing, and returns the event that ends
// it.

/// The contracts that a target's next check has beside its own. It is called on a worker.
using MoreContracts = std::function<std::vector<Contract>(const TargetOptions&)>;

struct Task {
  Options options;
  store::StateFile& state;
  store::Backlog& backlog;
  std::stop_token stop;
  std::function<void(Event)> progress;
  std::function<bool()> others_wait;  ///< For this worker.
  const MoreContracts& more_contracts;
};

Event run(const Task& task, const RunCheck& order);
Event run(const Task& task, const RunSweep& order);
Event run(const Task& task, const RunVerification& order);
Event run(const Task& task, const RunJob& order);
Event run(store::StateFile& state, const AddJob& order);
Event run(store::StateFile& state, const SaveJob& order);

// The same events, for work that was stopped before it began.
inline Event never_ran(const RunCheck& /*order*/) { return CheckEnded{}; }
inline Event never_ran(const RunSweep& /*order*/) { return SweepEnded{}; }
inline Event never_ran(const RunVerification& /*order*/) { return VerificationEnded{}; }
Event never_ran(const RunJob& order);

}  // namespace scanbound::engine
