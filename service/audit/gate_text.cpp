#include <fmt/format.h>

#include "audit/gate.hpp"
#include "audit/wording.hpp"
#include "report/finding_text.hpp"

namespace scanbound::audit {
namespace {

std::ptrdiff_t failures_in(const std::vector<Passage>& passages) {
  return std::ranges::count(passages, false, &Passage::passed);
}

std::string tally_line(const std::vector<Passage>& passages) {
  return fmt::format("{} passed, {} failed\n", std::ssize(passages) - failures_in(passages), failures_in(passages));
}

}  // namespace

std::string gate_text(const std::vector<Passage>& passages) {
  std::string text;
  for (const auto& each : passages) {
    if (each.passed && each.growth != Growth::unknown) continue;
    text += printable(fmt::format("{}:{}: {} {}: {}", each.file.string(), each.line, each.name,
                                  each.passed ? "passes unjudged" : "fails", each.reason)) +
            "\n";
    if (each.index) text += "  This would mend it: " + printable(*each.index) + "\n";
  }
  return text + tally_line(passages);
}

std::string gate_junit(const std::vector<Passage>& passages) {
  auto xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"scanbound gate\" tests=\"{}\" "
      "failures=\"{}\">\n",
      passages.size(), failures_in(passages));
  for (const auto& each : passages) {
    xml += fmt::format(R"(<testcase classname="{0}" name="{1}" file="{0}" line="{2}">)",
                       markup_text(each.file.string()), markup_text(each.name), each.line);
    if (!each.passed)
      xml += fmt::format(R"(<failure message="{}">{}</failure>)", markup_text(each.reason),
                         markup_text(each.index.value_or("")));
    xml += "</testcase>\n";
  }
  return xml + "</testsuite>\n</testsuites>\n";
}

std::string gate_github(const std::vector<Passage>& passages) {
  std::string text;
  for (const auto& each : passages) {
    if (each.passed) continue;
    text += fmt::format("::error file={},line={},title={}::{}{}\n", for_workflow(each.file.string(), true), each.line,
                        for_workflow(each.name, true), for_workflow(each.reason, false),
                        each.index ? "%0AThis would mend it: " + for_workflow(*each.index, false) : "");
  }
  return text + tally_line(passages);
}

}  // namespace scanbound::audit
