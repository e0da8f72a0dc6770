#pragma once

#include "collect/application.hpp"

namespace scanbound::sweep {

/// A selector that reads the index.
struct Member {
  const Contract* contract = nullptr;
  const Selector* selector = nullptr;
  RoleFacts role;
  bool names_owners = false;  ///< Every parameter has a `from`.
  bool disjoint = false;      ///< It has no cursor: it reads one end of a run of equal keys, so its ranges do not nest.
  bool sound = false;         ///< Its generic plan keeps D3.
  std::int64_t fetch = 0;     ///< Its LIMIT. That of a page may be less than the contract allows.
  bool backward = false;
  std::map<std::size_t, std::size_t> equal_keys;   ///< The key that a parameter must equal, both by their places.
  std::map<std::size_t, std::size_t> cursor_keys;  ///< The same for one that bounds a key, where no other does.
  std::string unbounded;  ///< Why the walk does not bound it, though it keeps D1 and D3. Its owners are then probed.

  /// Some owner that can be named might get another plan.
  [[nodiscard]] bool may_flip() const { return sound && names_owners && selector->arity() > 0; }
};

/// One range index, and what the sweep's argument needs to know of the selectors on it.
struct SweptIndex {
  IndexLookup lookup;
  std::string name;  ///< As the first contract has it.
  ServerFacts server;
  pg::Identity identity;
  std::vector<Member> members;
  std::size_t group_keys = 0;  ///< Every range has one value in each of this many leading keys.
  bool counts_owners = false;  ///< Each member's only parameter is the first key.
  bool one_partition = true;   ///< No range spans partitions.
  std::vector<std::string> not_shown;
  std::int64_t leaf_visits = 1;  ///< The most that a member pays for each leaf.
  // The strictest of the members' limits.
  std::int64_t budget = 0;
  std::int64_t fetch = 0;
  Duration time{};

  [[nodiscard]] const IndexFacts& index() const { return *lookup.facts; }
};

/// Plans the selectors, and runs none: that would mark dead entries before they are measured. Throws Error.
std::vector<SweptIndex> read_swept_indexes(pg::Link& link, const std::vector<Contract>& contracts);

/// For walking an index of a table that `contract` reads.
pg::Identity walking_identity(const collect::Application& contract, bool row_security);

}  // namespace scanbound::sweep
