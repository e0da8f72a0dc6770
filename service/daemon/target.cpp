#include "daemon/target.hpp"

namespace scanbound::daemon {

Target::Target(TargetOptions options, maintain::StateFile& state)
    : options_(std::move(options)),
      board_(options_.name, options_.contracts, options_.interval),
      traffic_(options_.name, options_.contracts),
      verifier_(options_, state, [this] { checker_.request({}, [](const auto&) {}); }),
      gateway_(options_.contracts, options_.dsn, options_.forget_dsn, traffic_, verifier_, log_),
      ledger_(state, options_.name),
      watch_(options_.contracts),
      checker_(options_.interval, log_,
               [this](const auto& stop, const auto& more_ranges) { return check(stop, more_ranges); }),
      sweeper_(options_.contracts, {options_.name, options_.dsn, options_.sweep_rate, options_.interval}, state, watch_,
               [this] { checker_.request({}, [](const auto&) {}); }),
      jobs_(state, options_.name, options_.maintenance, board_, checker_, traffic_, verifier_) {
  if (options_.maintenance) std::ignore = options_.maintenance->dsn.read();
}

// Hundreds of first checks at once would time each other out. The second round begins when the first has ended, and
// is spread over a whole interval. No pause is longer than one.
void Target::start(int place, int count) {
  const auto spacing = std::min(Duration(100), options_.interval / count);
  first_pause_ = (count - 1 - place) * spacing + options_.interval * (place + 1) / count;
  recall();
  jobs_.reconcile();
  checker_.start(place * spacing, first_pause_);
  verifier_.start();
}

// In a reload, the target that this one replaces has written to the state file since this one was made.
void Target::recall() try {
  verifier_.recall();
  jobs_.recall();
  if (options_.sweep_rate > 0) sweeper_.recall();
} catch (const maintain::StateError& error) {
  log_.warning(std::string("starting without all of the saved state: ") + error.what());
}

void Target::drain() {
  checker_.stop();
  sweeper_.stop();
  verifier_.stop();
  errands_.drain();
  jobs_.drain();
  gateway_.drain();
}

void Target::answer_later(std::function<Response()> answer, Reply reply) {
  errands_.submit([answer = std::move(answer), reply = std::move(reply)](bool admitted) {
    try {
      reply(admitted ? answer() : error_response(503, "too many requests are waiting"));
    } catch (const maintain::StateError& error) {
      reply(error_response(503, error.what()));
    }
  });
}

Report Target::check(const std::stop_token& stop, const std::vector<RangeName>& more_ranges) {
  auto report = ledger_.check(
      options_.contracts, options_.dsn,
      watch_.extend({.stop = stop, .more_ranges = more_ranges, .add_own = [this](auto& /*link*/, Evidence& evidence) {
                       gateway_.add_lock_times(evidence);
                       if (!sweeper_.is_of(evidence.cluster)) evidence.sweeps.clear();
                       verifier_.follow(evidence.cluster, evidence.timeline);
                       if (const auto verified = verifier_.latest()) evidence.verification = *verified;
                     }}));
  if (stop.stop_requested()) return report;
  board_.post(report, std::chrono::steady_clock::now());
  changes_.record(report, options_.interval);
  jobs_.reconcile();
  if (report.server && options_.sweep_rate > 0) sweeper_.follow(report.cluster, first_pause_);
  return report;
}

}  // namespace scanbound::daemon
