#include "model/report.hpp"

namespace scanbound {

const SelectorReport* Report::selector_named(const std::string& contract, const std::string& name) const {
  const auto found =
      std::ranges::find_if(selectors, [&](auto& each) { return each.contract == contract && each.name == name; });
  return found != selectors.end() ? &*found : nullptr;
}

std::optional<std::int64_t> buffers_for(const Report& report, const RangeName& range) {
  const auto* selector = report.selector_named(range.contract, range.selector);
  if (selector == nullptr) return std::nullopt;
  std::optional<std::int64_t> most;
  for (const auto& probe : selector->probes) {
    if (probe.params == range.params) most = std::max(most, probe.buffers);
  }
  // A sweep's walk marks dead entries, so its own measurement may be higher than the probe after it.
  for (const auto& sweep : report.sweeps) {
    for (const auto* suspect : watched(sweep)) {
      if (most && suspect->owner == range) most = std::max(*most, suspect->buffers_now);
    }
  }
  return most;
}

std::optional<std::int64_t> most_buffers_on(const Report& report, const std::string& table) {
  std::optional<std::int64_t> most;
  for (const auto& selector : report.selectors) {
    if (selector.table == table) most = std::max(most, selector.most_buffers());
  }
  for (const auto& sweep : report.sweeps) {
    if (sweep.table != table) continue;
    for (const auto* suspect : watched(sweep)) most = std::max(most, std::optional(suspect->buffers_now));
  }
  return most;
}

}  // namespace scanbound
