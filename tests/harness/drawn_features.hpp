#pragma once

#include <cstdint>
#include <vector>

namespace scanbound::testing {

enum class Slot : std::uint8_t { outputs, source, filter, parameter, whole };
enum class Damage : std::uint8_t {
  posts,
  spam,
  gone,
  no_tags,
  one_author,
  dead_posts,
  replies,
  dead_replies,
  busy_author,
  old_posts,
  rare_pair,
  few_teams,
  only_spam,
  purged,
  erased,
  flood,
  long_note,
  dropped_draft,
  long_logo,
  dead_of_each_author,
  joint_statistics,
  new_state,
  spammer,
  absent_pair,
  purged_pair,
  ownerless,
  spam_of_each_author,
  left_by_vacuum,
  child_tables,
  same_ids,
  one_instant,
  locked_spam,
  gone_behind_a_policy
};

/// A part of a statement, or a whole one, over the tables of a DrawnWorld.
struct Feature {
  Slot slot;
  const char* sql;                   // In a whole statement, {0} is a page of posts and {1} a page of replies.
  std::vector<Damage> damages;       // Those that it may be sensitive to.
  const char* index = "(team, id)";  // The one that a developer would build for it.
  const char* calls = nullptr;
  const char* sample = "";
};

/// The grammar.
const std::vector<Feature>& features();

/// What most of an application's statements are like: lookups, counts and tests. They need no index of their own.
const std::vector<Feature>& everyday_statements();

}  // namespace scanbound::testing
