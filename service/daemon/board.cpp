#include "daemon/board.hpp"

#include "judge/judge.hpp"
#include "report/render.hpp"

namespace scanbound::daemon {

Board::Board(std::string target, const std::vector<Contract>& contracts, Duration interval)
    : target_(std::move(target)),
      lifetime_(3 * interval),
      expired_(judge(contracts, {.failure = Failure{Cause::stale_evidence,
                                                    "no check has ended within the last three intervals"}})),
      stale_(render(expired_)) {}

std::shared_ptr<const Posting> Board::render(const Report& report) const {
  return std::make_shared<const Posting>(report.status, render_health(report, target_), render_metrics(report, target_),
                                         render_json(report), render_recommendations(report),
                                         std::make_shared<const Report>(report));
}

void Board::post(const Report& report, Time now) {
  auto expired = expired_;
  expired.checked_at = report.checked_at;
  expired.seconds = report.seconds;
  auto fresh = render(report);
  auto stale = render(expired);
  const std::scoped_lock lock(mutex_);
  fresh_ = std::move(fresh);
  stale_ = std::move(stale);
  fresh_until_ = now + lifetime_;
}

std::shared_ptr<const Posting> Board::current(Time now) const {
  const std::scoped_lock lock(mutex_);
  return now <= fresh_until_ ? fresh_ : stale_;
}

}  // namespace scanbound::daemon
