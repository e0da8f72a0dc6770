#pragma once

#include "advice/case.hpp"
#include "pg/link.hpp"

namespace scanbound::advice {

/// How far a cure was tried, from least to most.
SCANBOUND_ENUM(Tested, untested, planned, measured)

/// Stands for the buffers of a call that did not end in time.
inline constexpr std::int64_t too_slow = 1'000'000'000;

struct CallCost {
  std::int64_t buffers = 0;
  std::set<const Index*> indexes;  ///< Those on trial that it reads.
};

/// Tells what calls cost with a set of indexes. By itself it predicts that from each statement's costliest call.
class IndexTrial {
 public:
  IndexTrial() = default;
  virtual ~IndexTrial() = default;
  IndexTrial(const IndexTrial&) = delete;
  IndexTrial& operator=(const IndexTrial&) = delete;

  [[nodiscard]] virtual Tested tested(const Index& /*index*/) const { return Tested::untested; }

  /// Adds it to the set, and returns its bytes, or 0 if they are not known. No value if the server refuses it.
  virtual std::optional<std::int64_t> add(const Index& index);
  virtual void remove_last() { set_.pop_back(); }

  /// Gives the set's tables other statistics, as any ANALYZE does. False if this kind of trial cannot. Throws Error.
  virtual bool analyze_again() { return false; }

  /// No value if that cannot be told. Throws Error.
  virtual std::optional<CallCost> cost_of(const Case& statement, std::size_t call);

  /// Of the statement's costliest call, by its counts alone.
  static CallCost predict(const Case& statement, const std::vector<const Index*>& indexes);

 protected:
  std::vector<const Index*> set_;
};

/// Predicts only with the indexes that the planner takes, as HypoPG shows. `schema` is that extension's.
std::unique_ptr<IndexTrial> hypothetical_trial(pg::Link& link, const std::string& schema,
                                               std::optional<std::string> role);

class ScratchCopy;

/// Builds the indexes, and measures every call.
std::unique_ptr<IndexTrial> measured_trial(ScratchCopy& copy);

}  // namespace scanbound::advice
