#include <fmt/format.h>

#include "draft/exact_draft.hpp"
#include "draft/yaml_text.hpp"
#include "report/finding_text.hpp"

namespace scanbound::draft {
namespace {

std::string limits_text(const Selector& selector) {
  const auto& limits = selector.limits;
  return fmt::format(
      "\n# The promise: each read stays within these, whichever range it reads.\nlimits:\n  rows: {}{}\n  time: 1s\n"
      "  # buffers: {}  # pages touched; by default two for each row, and 64 for the index\n",
      limits.rows,
      selector.statement.limit_parameters.empty() ? ""
                                                  : "  # the most that the application asks for; `init --rows` sets it",
      limits.buffer_budget());
}

std::string settings_text(const Draft& draft) {
  const auto lines = [](const Settings& settings) {
    std::string text;
    for (const auto& [name, value] : settings) text += fmt::format("  {}: {}\n", scalar(name), scalar(value));
    return text;
  };
  auto text = lines(draft.contract.settings);
  if (!draft.planner_settings.empty()) {
    text +=
        "  # Left to itself, the planner may read a whole range before the LIMIT applies. The promise is kept only\n"
        "  # if the application sets these too; `scanbound check` prints the SQL that stores them for its role.\n" +
        lines(draft.planner_settings);
  }
  return text.empty() ? "" : "\nsettings:\n" + text;
}

std::string statement_text(const Draft& draft) {
  std::string text;
  if (draft.added_limit)
    text +=
        "    # The LIMIT is new, and the application needs it too: one row more than `rows` shows that a range is too "
        "large.\n";
  if (draft.filters)
    text +=
        "    # The index does not serve all of its conditions. Rows that fail them cost pages, and the LIMIT does not "
        "count them.\n";
  if (!draft.better_index.empty())
    text += fmt::format("    # This index would serve it better: {}\n", printable(draft.better_index));
  return text + statement_block(draft.contract.selectors.front().statement.text);
}

std::string parameters_text(const Selector& selector) {
  std::string text;
  if (!selector.params.empty())
    text +=
        "    # The statement's parameters, less the LIMIT's. `from` gets each from a row, so that real ranges can be "
        "found.\n    params:\n";
  for (const auto& [name, from] : selector.params)
    text += fmt::format("      - {{name: {}{}}}\n", scalar(name), from ? ", from: " + scalar(from) : "");
  for (const auto& sample : selector.samples)
    text += fmt::format("    # The ranges that `check` probes.\n    samples:\n      - {}\n", list(sample));
  return text;
}

}  // namespace

std::string draft_text(const Draft& draft) {
  const auto& contract = draft.contract;
  const auto& selector = contract.selectors.front();
  return fmt::format(
      "# A Scanbound contract. `scanbound check FILE` measures a few ranges, and `scanbound sweep FILE` all of them.\n"
      "format: 1\nname: {}\n{}{}{}\nselectors:\n  {}:\n{}{}    index: {}\n"
      "    range: {}  # the index's leading keys, which name one range, such as a tenant's\n{}{}",
      scalar(contract.name), contract.role ? fmt::format("role: {}\n", scalar(contract.role)) : "",
      limits_text(selector), settings_text(draft), scalar(selector.name), statement_text(draft),
      draft.planner_prefers_another_index
          ? "    # This index bounds the read, but the planner picks another for some ranges.\n"
          : "",
      scalar(selector.index), list(selector.range), parameters_text(selector),
      selector.overflow == Overflow::page
          ? "    overflow: page  # a full answer is normal; with `refuse`, more than `rows` rows are an error\n"
          : "    # overflow: page  # if a full answer is normal, and the extra row only shows that more follow\n");
}

}  // namespace scanbound::draft
