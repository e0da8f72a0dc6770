#pragma once

#include <memory>
#include <span>

#include "model/report.hpp"

namespace prometheus {
class Registry;
}

namespace scanbound {

/// One target's series of one metric, in Prometheus's text format.
struct Metric {
  std::string heading;  ///< Its HELP and TYPE lines.
  std::string series;
};
using Metrics = std::vector<Metric>;

Metrics metrics_in(const prometheus::Registry& registry);

/// They carry no range keys.
Metrics render_metrics(const Report& report, const std::string& target);

struct WorkloadFigures {
  std::map<std::string, std::int64_t> statements;  ///< By their state.
  std::int64_t waiting = 0;
  std::optional<Instant> last_progress;
};

Metrics render_metrics(const WorkloadFigures& figures, const std::string& target);

/// One text for several targets. Prometheus wants each metric's heading once, and its series together.
std::string join_metrics(std::span<const std::shared_ptr<const Metrics>> targets);

}  // namespace scanbound
