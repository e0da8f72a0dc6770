#pragma once

#include "model/causes.hpp"
#include "sql/quote.hpp"

// What a sweep saw, as plain values.
namespace scanbound {

struct RangeName {
  std::string contract;
  std::string selector;
  sql::Values params;

  bool operator==(const RangeName&) const = default;
};

/// A place in an index: after every key that starts with `key`. An empty key is the index's start.
struct Position {
  sql::Values key;
  std::optional<std::string> row;  ///< If it is set, to anything, the place is before those keys instead.

  [[nodiscard]] Position with_its_key() const { return {key, "(0,0)"}; }
};

/// A stretch of one physical index that was over budget.
struct Suspect {
  std::string part;
  sql::Values after;    ///< The live key before it; empty at the index's start.
  sql::Values through;  ///< The live key that ends it; empty at the index's end.
  std::optional<RangeName> owner;
  // The first measurement.
  std::int64_t buffers = 0;
  std::int64_t unusable_entries = 0;
  // Its costliest run of live rows, for measuring it again.
  Position from;
  std::int64_t rows = 0;
  // The latest measurement.
  std::int64_t buffers_now = 0;
  std::int64_t leaves_now = 0;
  std::int64_t surviving = 0;  ///< Unusable entries that a second scan met again.
  bool reported = false;       ///< The first measurement has been shown, or a job has outdated it.
  bool cut_short = false;      ///< Its probe did not end, so `buffers` is only what it had visited by then.
};

/// A range that overflows its row limit, or nearly does.
struct Crowded {
  RangeName owner;
  std::int64_t rows = 0;  ///< Counted up to the LIMIT.
  bool overflows = false;
};

/// Where a window ran out of time.
struct Gap {
  std::string part;
  sql::Values after;
  sql::Values through;
  bool skipped = false;  ///< Otherwise a later try got through.
};

struct RangeCost {
  RangeName owner;
  std::int64_t buffers = 0;
};

/// One pass over one range index, or over the owners of one selector with `plan: any`.
struct Sweep {
  std::string contract;  ///< The first to use the index.
  std::string index;
  std::string table;
  std::int64_t budget = 0;  ///< The least among its selectors'.
  std::int64_t pass = 0;    ///< When it began.
  bool finished = false;
  double coverage = 0;  ///< The share of the rows walked, by the server's estimate of their number.
  std::optional<std::int64_t> finished_at;
  std::vector<std::string> not_shown;  ///< Why a range over budget could be missing from `suspects`.
  std::int64_t live_rows = 0;
  std::int64_t buffers = 0;
  double seconds = 0;
  std::vector<Suspect> suspects;  ///< Worst first.
  std::vector<Crowded> crowded;
  std::vector<Gap> gaps;
  std::vector<RangeName> flipped;  ///< For each selector that has one, a range whose custom plan breaks D3.
  std::optional<Failure> failure;
  bool in_background = false;  ///< Nobody asked for it, so its failure leaves the status alone.
  std::string selector;        ///< Only for a pass over owners, as is the count of them.
  std::int64_t owners = 0;
  std::int64_t probed = 0;
  std::vector<RangeCost> costliest;  ///< Within budget or not; worst first.
  std::optional<std::int64_t> typical_buffers;
  std::vector<std::int64_t> spread;  ///< How many of the probed owners cost under 2, 4, 8, ... buffers.
  std::string definition;            ///< A digest of the selectors for which it speaks.
  std::optional<std::int64_t>
      unchanged_at;  ///< When its tables were last seen to be as they were, so that no pass was needed.

  bool has_hidden_keys = false;  ///< So it is not saved.

  [[nodiscard]] std::string subject() const { return selector.empty() ? index : contract + "." + selector; }
  [[nodiscard]] bool is_of(const Sweep& other) const {
    return selector == other.selector && (selector.empty() ? index == other.index : contract == other.contract);
  }
  [[nodiscard]] bool complete() const { return finished && !failure && std::ranges::none_of(gaps, &Gap::skipped); }
  [[nodiscard]] bool proven() const { return complete() && not_shown.empty(); }
};

/// How many of an index's suspects, worst first, affect a report and are measured again by each check.
inline constexpr std::size_t max_watched = 32;

/// Those of a sweep's suspects that were over budget when last measured; at most `max_watched`.
std::vector<const Suspect*> watched(const Sweep& sweep);

/// Whether they have one owner, or else the same keys around them.
bool same_stretch(const Suspect& one, const Suspect& other);

}  // namespace scanbound
