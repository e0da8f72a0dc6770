#pragma once

#include <memory>
#include <string>
#include <vector>

namespace scanbound::daemon {

using SharedText = std::shared_ptr<const std::string>;

/// Joins several targets' metrics into one text, in which Prometheus wants each metric's series together. The work is
/// done again only when one of the texts has been replaced.
class Exposition {
 public:
  const std::string& join(std::vector<SharedText> texts);

 private:
  std::vector<SharedText> texts_;
  std::string joined_;
};

}  // namespace scanbound::daemon
