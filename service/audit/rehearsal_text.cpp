#include <fmt/format.h>
#include "audit/rehearsal.hpp"
#include "audit/wording.hpp"
#include "report/finding_text.hpp"
#include "rules/wording.hpp"

namespace scanbound::audit {

namespace {

std::string change_text(const Rehearsed& each) {
  if (each.change == Change::broken) return "broken: " + each.reason;
  const auto cost = [](const Call& call) {
    return call.cut_short ? "no end within 5 s" : count_text(call.buffers) + " buffers";
  };
  return fmt::format("{}: from {} to {}{}{}", name_of(each.change), cost(*each.before), cost(*each.after),
                     each.owner.empty() ? "" : " for " + each.owner,
                     each.fails() ? fmt::format("; the budget is {}", count_text(each.budget)) : "");
}

std::string summary_of(const Rehearsal& rehearsal) {
  const auto count = [&](Change change) {
    return count_text(std::ranges::count(rehearsal.statements, change, &Rehearsed::change));
  };
  return fmt::format(
      "{} broken, {} worse, {} better, {} the same{}. The copy is unchanged.\n", count(Change::broken),
      count(Change::worse), count(Change::better), count(Change::same),
      rehearsal.not_measured > 0 ? fmt::format(", {} not measured", count_text(rehearsal.not_measured)) : "");
}

}  // namespace

std::string rehearsal_text(const Rehearsal& rehearsal) {
  std::string text;
  for (const auto& each : rehearsal.statements) {
    if (each.change != Change::same) text += printable(fmt::format("{} is {}", each.name, change_text(each))) + "\n";
  }
  return text + summary_of(rehearsal);
}

std::string rehearsal_github(const Rehearsal& rehearsal) {
  std::string text;
  for (const auto& each : rehearsal.statements) {
    if (each.change == Change::same) continue;
    text += fmt::format("::{} file={},title={}::{}\n",
                        each.fails()                   ? "error"
                        : each.change == Change::worse ? "warning"
                                                       : "notice",
                        for_workflow(rehearsal.migration.string(), true), for_workflow(each.name, true),
                        for_workflow(change_text(each), false));
  }
  return text + summary_of(rehearsal);
}

}  // namespace scanbound::audit
