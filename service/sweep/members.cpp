#include "sweep/members.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "collect/best_plan.hpp"
#include "sweep/owner_sweep.hpp"
#include "sweep/owner_tally.hpp"
#include "sweep/part_sweep.hpp"
#include "sweep/unusual_calls.hpp"
#include "sweep/walker.hpp"

namespace scanbound::sweep {
namespace {

constexpr std::ptrdiff_t largest_surveyed = 2;

void add_suspect(Sweep& sweep, const Suspect& suspect) {
  const auto known = [&](const Suspect& each) { return same_stretch(each, suspect); };
  if (sweep.suspects.size() >= max_suspects || std::ranges::any_of(sweep.suspects, known)) return;
  sweep.suspects.insert(std::ranges::upper_bound(sweep.suspects, suspect.buffers, std::greater{}, &Suspect::buffers),
                        suspect);
}

void note_not_shown(Sweep& sweep, const Member& member, const std::string& why) {
  sweep.not_shown.push_back(fmt::format("{}.{}: {}", member.contract->name, member.selector->name, why));
}

std::string why_unbounded(const Member& member, const Cursor& cursor) {
  return member.unbounded.empty() && member.backward && cursor.skipped_ties
             ? "it reads a long run of equal keys from its end"
             : member.unbounded;
}

std::string why_it_may_flip(pg::Link& link, const SweptIndex& swept, std::size_t place, const Cursor& cursor,
                            const Spend& spend) try {
  const auto& member = swept.members[place];
  // A pass that resumes may have begun with other selectors.
  const auto known = std::ranges::find_if(cursor.spread, [&](const Owners& each) {
    return place < each.size() && each[place].size() == member.selector->arity();
  });
  auto call = known != cursor.spread.end() ? (*known)[place] : sql::Values(member.selector->arity());
  if (!member.names_owners && !member.selector->samples.empty()) call = member.selector->samples.front();
  return why_some_call_may_flip(link, swept, member, call, spend);
} catch (const pg::Error& error) {
  if (!error.sqlstate.starts_with("22")) throw;
  return {};  // They spell a regclass by its name, which the parameter may not take.
}

// The walk samples rows, and so mostly the few large owners. These are taken by owner.
std::vector<Owners> ordinary_owners(pg::Link& link, const SweptIndex& swept, const Spend& spend) try {
  constexpr std::size_t neighbours = 35;
  constexpr std::size_t kept = 5;
  const auto& parts = swept.index().parts;
  if (parts.empty() || std::ranges::none_of(swept.members, &Member::names_owners)) return {};
  Walker walker(link, swept, *std::ranges::max_element(parts, {}, &IndexPart::pages));
  const auto owners = walker.owners_in_a_row(neighbours);
  spend(walker.take_spent());
  return owners | std::views::stride(std::max<std::size_t>(1, owners.size() / kept)) | std::ranges::to<std::vector>();
} catch (const pg::Error& error) {
  if (error.sqlstate.empty() && error.fault != pg::Fault::deadline) throw;
  return {};
}

}  // namespace

void count_crowded(pg::Link& link, const SweptIndex& swept, const Spend& spend, Cursor& cursor) {
  for (const auto& candidate : cursor.candidates) {
    const auto member = std::ranges::find_if(swept.members, [&](const Member& each) {
      return each.contract->name == candidate.owner.contract && each.selector->name == candidate.owner.selector;
    });
    if (member == swept.members.end() || candidate.owner.params.size() != member->selector->arity()) continue;
    const auto cost = probe_owner(link, swept, *member, candidate.owner.params);
    if (!cost) continue;
    const auto& limits = member->selector->limits;
    if (static_cast<double>(cost->rows) >= limits.warn_at * static_cast<double>(limits.rows))
      cursor.sweep.crowded.push_back({candidate.owner, cost->rows, cost->rows > limits.rows});
    spend(cost->buffers);
  }
  std::ranges::stable_sort(cursor.sweep.crowded, std::greater{}, &Crowded::rows);
}

void survey(pg::Link& link, const SweptIndex& swept, const Spend& spend, Cursor& cursor) {
  auto& sweep = cursor.sweep;
  auto chosen = ordinary_owners(link, swept, spend);
  const auto ordinary = chosen.size();
  std::ranges::copy(cursor.spread, std::back_inserter(chosen));
  for (const auto* ends : {&cursor.owners_by_size, &cursor.deepest})
    std::ranges::copy(*ends | std::views::values | std::views::take(largest_surveyed), std::back_inserter(chosen));
  const bool seemed_clean = sweep.suspects.empty();
  std::vector<std::int64_t> typical;
  for (std::size_t m = 0; m < swept.members.size(); ++m) {
    const auto& member = swept.members[m];
    std::set<sql::Values> tried;
    for (std::size_t i = 0; i < chosen.size() && member.sound && member.names_owners; ++i) {
      if (m >= chosen[i].size() || chosen[i][m].size() != member.selector->arity() ||
          !tried.insert(chosen[i][m]).second)
        continue;
      const RangeName owner{member.contract->name, member.selector->name, chosen[i][m]};
      const auto cost = probe_owner(link, swept, member, owner.params);
      if (!cost) continue;
      spend(cost->buffers);
      keep_costliest(sweep, {owner, cost->buffers});
      if (i < ordinary) typical.push_back(cost->buffers);
      if (cost->buffers <= member.selector->limits.buffer_budget() || (!seemed_clean && member.unbounded.empty()))
        continue;
      add_suspect(sweep, {.part = sweep.index, .owner = owner, .buffers = cost->buffers, .buffers_now = cost->buffers});
      if (why_unbounded(member, cursor).empty())
        note_not_shown(sweep, member, "a call cost more than its stretch of the index explains");
    }
  }
  for (const auto& suspect : sweep.suspects) {
    if (suspect.owner) keep_costliest(sweep, {*suspect.owner, suspect.buffers});
  }
  std::ranges::sort(typical);
  if (!typical.empty()) sweep.typical_buffers = typical[typical.size() / 2];
}

void probe_unbounded(pg::Link& link, const SweptIndex& swept, const Spend& spend, Cursor& cursor) {
  SharedWalks shared{collect::SchemaReader(swept.server)};
  for (const auto& [place, member] : std::views::enumerate(swept.members)) {
    auto why = why_unbounded(member, cursor);
    if (why.empty() && cursor.sweep.flipped.empty()) why = why_it_may_flip(link, swept, place, cursor, spend);
    if (why.empty()) continue;
    if (!member.names_owners) {
      note_not_shown(cursor.sweep, member, why + ", and without `from` its owners cannot be probed");
      continue;
    }
    const collect::Application app{link, *member.contract, member.role, swept.server};
    auto selector = member.selector->under_any_plan();
    selector.limits.buffers = selector.limits.buffer_budget();
    Sweep owners{.contract = member.contract->name};
    sweep_owners(app, selector, collect::find_best_plan(app, shared.reader, selector), shared, spend, owners);
    for (const auto& gap : owners.not_shown) note_not_shown(cursor.sweep, member, fmt::format("{}; and {}", why, gap));
    for (const auto& cost : owners.costliest) keep_costliest(cursor.sweep, cost);
    // The walk has found the stretches that have no owner.
    for (const auto& suspect : owners.suspects) {
      if (suspect.owner) add_suspect(cursor.sweep, suspect);
    }
  }
}

}  // namespace scanbound::sweep
