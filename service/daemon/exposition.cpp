#include "daemon/exposition.hpp"

#include <map>

namespace scanbound::daemon {

const std::string& Exposition::join(std::vector<SharedText> texts) {
  if (texts == texts_) return joined_;
  texts_ = std::move(texts);
  // A metric is a HELP line, a TYPE line and its series. A line break within a label is escaped.
  std::map<std::string_view, std::vector<std::string_view>> series_by_heading;
  for (const auto& text : texts_) {
    for (std::string_view rest = *text; !rest.empty();) {
      const auto series = rest.find('\n', rest.find('\n') + 1) + 1;
      const auto end = std::min(rest.size() - 1, rest.find("\n# HELP ", series - 1)) + 1;
      series_by_heading[rest.substr(0, series)].push_back(rest.substr(series, end - series));
      rest.remove_prefix(end);
    }
  }
  joined_.clear();
  for (const auto& [heading, series] : series_by_heading) {
    joined_ += heading;
    for (const auto lines : series) joined_ += lines;
  }
  return joined_;
}

}  // namespace scanbound::daemon
