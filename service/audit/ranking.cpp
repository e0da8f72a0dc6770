#include "audit/ranking.hpp"

namespace scanbound::audit {

void rank_by_harm(std::vector<Entry>& entries) {
  std::ranges::stable_sort(entries, std::greater{}, [](const Entry& entry) {
    // An owner who is hurt may not have called yet, so the worst call counts beside those that the record has.
    const auto buffers = (entry.total ? entry.total->buffers : 0) + (entry.worst ? entry.worst->buffers : 0);
    return std::tuple(entry.hurts(), entry.heavy, entry.status == Status::unknown, buffers);
  });
}

}  // namespace scanbound::audit
