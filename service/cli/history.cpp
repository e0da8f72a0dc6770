#include "report/history.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "cli/commands.hpp"
#include "contract/duration.hpp"
#include "contract/text_file.hpp"
#include "store/incidents.hpp"

namespace scanbound::cli {

int history(const HistoryOptions& options) {
  const auto now = instant_now();
  const auto since = options.since ? parse_when(*options.since, now) : 0;
  const auto until = parse_when(options.until.value_or("now"), now);
  if (since > until) throw std::invalid_argument("--since is later than --until");
  if (std::error_code ignored; !is_regular_file(options.state, ignored))
    throw FileError(options.state, 0, "there is no such state file",
                    "name the one that the daemon has under --state, or `state`");
  store::StateFile state(options.state, store::StateFile::ReadOnly{});
  const auto targets = store::read_targets(state);
  if (options.target ? !std::ranges::contains(targets, *options.target) : targets.size() > 1)
    throw std::invalid_argument(
        fmt::format("{}\nHINT: give --target one of these: {}",
                    options.target ? "the state file has no such target" : "the state file has several targets",
                    fmt::join(targets | std::views::take(20), ", ")));
  const auto incidents = store::read_incidents(state, options.target.value_or(targets.empty() ? "" : targets.front()),
                                               since, until, options.hiding);
  print_result(options.format == "json" ? render_incidents(incidents) : incidents_text(incidents, wants_colour()));
  return 0;
}

}  // namespace scanbound::cli
