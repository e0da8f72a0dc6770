#include "engine/aliases.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>
#include <random>
#include <utility>

#include "rules/hiding.hpp"

namespace scanbound::engine {
namespace {

struct Aliases {
  std::map<std::string, std::string> by_value;
  std::map<std::string, std::string> by_alias;
};

struct AliasBook {
  std::mutex mutex;
  std::mt19937_64 random{std::random_device{}()};
  Aliases recent;
  Aliases earlier;  // One that is still in use moves back to `recent`, and the others are forgotten.
};

AliasBook& alias_book() {
  static AliasBook book;
  return book;
}

}  // namespace

std::string alias_for(const std::string& value) {
  constexpr std::size_t most_recent = 100'000;
  auto& book = alias_book();
  const std::scoped_lock lock(book.mutex);
  if (const auto known = book.recent.by_value.find(value); known != book.recent.by_value.end()) return known->second;
  const auto old = book.earlier.by_value.find(value);
  auto alias = old != book.earlier.by_value.end() ? old->second : fmt::format("(hidden {:012x})", book.random() >> 16);
  if (book.recent.by_value.size() == most_recent) book.earlier = std::exchange(book.recent, {});
  book.recent.by_value[value] = alias;
  book.recent.by_alias[alias] = value;
  return alias;
}

std::optional<RangeName> with_real_values(RangeName range) {
  auto& book = alias_book();
  const std::scoped_lock lock(book.mutex);
  for (auto& value : range.params) {
    if (!is_alias(value)) continue;
    const auto& known = (book.recent.by_alias.contains(*value) ? book.recent : book.earlier).by_alias;
    if (!known.contains(*value)) return std::nullopt;
    value = known.at(*value);
  }
  return range;
}

}  // namespace scanbound::engine
