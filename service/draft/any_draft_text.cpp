#include <fmt/ranges.h>

#include <ranges>

#include "draft/any_draft.hpp"
#include "draft/yaml_text.hpp"
#include "measure/scan_growth.hpp"
#include "report/finding_text.hpp"

namespace scanbound::draft {
namespace {

std::string comment(const std::string& text) { return "    # " + printable(text) + "\n"; }

std::string params_block(const Selector& selector, const Hiding& hiding) {
  std::string text;
  auto next = selector.params.begin();
  for (std::size_t number = 1; number <= selector.values.size() + selector.params.size(); ++number) {
    const auto fixed = std::ranges::find(selector.values, number, &FixedValue::number);
    if (fixed != selector.values.end()) {
      const bool withheld = fixed->source != ValueSource::written && (!fixed->value || hiding.hides(fixed->name));
      text += fmt::format("      - {{name: {}, value: {}}}\n", scalar(fixed->name),
                          scalar(withheld ? sql::Value() : fixed->value));
      if (withheld)
        text += comment("  The value that was tried came from a row, and is hidden. Give one in its place.");
    } else {
      text += fmt::format("      - {{name: {}, from: {}}}\n", scalar(next->name), scalar(next->from));
      ++next;
    }
  }
  if (!text.empty())
    text =
        "    params:  # `from` gets one from a row, so that every owner can be tried; a `value` is the same for all\n" +
        text;
  if (!selector.samples.empty()) text += "    samples:\n";
  for (const auto& sample : selector.samples) text += fmt::format("      - {}\n", list(sample));
  return text;
}

std::string selector_block(const AnyDraft& draft, const Hiding& hiding) {
  const auto& selector = draft.selector;
  auto text = fmt::format("  {}:\n{}", scalar(selector.name), statement_block(selector.statement.text));
  if (selector.statement.writes) {
    text += comment("It writes, so it is never run. This is judged in its place:");
    const auto judged = as_judged(selector, draft.best).statement.unlocked;
    for (const auto line : std::views::split(judged, '\n')) text += comment("  " + std::string(std::string_view(line)));
  }
  text += fmt::format("    plan: any  # its measured cost decides{}\n",
                      draft.meets_exact == true ? ". It would also meet `exact`: see `scanbound init --exact`" : "");
  text +=
      fmt::format("    growth: {}  # {}\n", name_of(draft.work.growth), printable(draft.work.reason(draft.best.plan)));
  if (draft.advice)
    text +=
        comment(fmt::format("With this index it would be {}: {}", name_of(draft.advice->growth), draft.advice->sql));
  text += fmt::format("    range: {}  # the keys that name an owner\n{}", list(selector.range),
                      params_block(selector, hiding));
  if (!draft.assumptions.empty())
    text += comment(
        fmt::format("Assumed: {}. Correct what the application does not send.", fmt::join(draft.assumed(), "; ")));
  if (!selector.prepared) text += "    prepared: false  # so it never gets a generic plan\n";
  if (selector.overflow == Overflow::page) text += "    overflow: page  # a full answer is normal\n";
  return text + fmt::format("    limits: {{rows: {}, time: 1s, buffers: {}}}  # buffers = {}\n", selector.limits.rows,
                            selector.limits.buffer_budget(), draft.arithmetic);
}

}  // namespace

std::string any_draft_text(const Contract& contract, const std::vector<AnyDraft>& drafts) {
  auto text = fmt::format(
      "# A Scanbound contract. `scanbound check FILE` measures a few owners, and `scanbound sweep FILE` all of "
      "them.\nformat: 1\nname: {}\n",
      scalar(contract.name));
  if (contract.role) text += fmt::format("role: {}\n", scalar(contract.role));
  if (!contract.settings.empty()) text += "settings:\n";
  for (const auto& [name, value] : contract.settings) text += fmt::format("  {}: {}\n", scalar(name), scalar(value));
  text += "\nselectors:";
  for (const auto& draft : drafts) text += "\n" + selector_block(draft, contract.hiding);
  return text;
}

}  // namespace scanbound::draft
