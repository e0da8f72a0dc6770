#include "sweep/plan_flips.hpp"

#include <fmt/format.h>

#include "postgres/probe.hpp"
#include "sweep/walker.hpp"

namespace scanbound::sweep {

void find_plan_flips(postgres::Link& link, const Subject& subject, Sweep& sweep) try {
  const auto& parts = subject.index().parts;
  if (parts.empty() || std::ranges::none_of(subject.members, &Member::may_flip)) return;
  const auto owners =
      Walker(link, subject, *std::ranges::max_element(parts, {}, &IndexPart::pages)).owners_of_each_size();
  for (std::size_t m = 0; m < subject.members.size(); ++m) {
    const auto& member = subject.members[m];
    if (!member.may_flip()) continue;
    const auto flipped = std::ranges::find_if(owners, [&](const Owners& each) {
      return !postgres::plans_soundly({link, *member.contract, member.role, subject.server}, *member.selector,
                                      subject.index(), each[m]);
    });
    if (flipped == owners.end()) continue;
    const auto& range = sweep.flipped.emplace_back(member.contract->name, member.selector->name, (*flipped)[m]);
    sweep.not_shown.push_back(fmt::format("{}.{}: its custom plan for ({}) is not one ordered scan of the index",
                                          range.contract, range.selector, sql::quote_list(range.params)));
  }
} catch (const postgres::Error& error) {
  if (error.sqlstate.empty() && error.cause != Cause::deadline) throw;
  sweep.not_shown.push_back(fmt::format("the custom plans could not be made ({})", error.what()));
}

}  // namespace scanbound::sweep
