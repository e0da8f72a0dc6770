#include "daemon/verifier.hpp"

#include "judge/integrity.hpp"
#include "maintain/records.hpp"
#include "verify/verify.hpp"

namespace scanbound::daemon {
namespace {

bool supports(const Examined& item, const std::string& contract, const std::string& selector) {
  return item.contract == contract && std::ranges::contains(item.selectors, selector);
}

bool knows(const Verification& verification, const std::string& contract, const std::string& selector) {
  return std::ranges::any_of(verification.examined,
                             [&](const auto& item) { return supports(item, contract, selector); });
}

}  // namespace

Verifier::Verifier(const TargetOptions& options, maintain::StateFile& state, std::function<void()> on_result)
    : options_(options), state_(state), on_result_(std::move(on_result)) {
  if (!options.verify_interval) return;
  for (const auto& row : state.query("SELECT record FROM verification WHERE target = ?", {options.name}))
    latest_ = std::make_shared<const Verification>(maintain::from_record<Verification>(row[0]));
  for (const auto& contract : options.contracts) {
    for (const auto& selector : contract.selectors)
      requested_ |= latest_ && !knows(*latest_, contract.name, selector.name);
  }
}

void Verifier::start() {
  if (options_.verify_interval) thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

bool Verifier::request() {
  const std::scoped_lock lock(mutex_);
  requested_ = true;
  asked_.notify_one();
  return options_.verify_interval.has_value();
}

std::shared_ptr<const Verification> Verifier::latest() const {
  const std::scoped_lock lock(mutex_);
  return latest_;
}

std::optional<Examined> Verifier::damage_under(const std::string& contract, const std::string& selector) const {
  const auto verification = latest();
  if (!verification) return std::nullopt;
  // A selector that was added or renamed since may rest on any of the damage.
  const bool is_known = knows(*verification, contract, selector);
  for (const auto& item : verification->examined) {
    if (item.corrupt() && (!is_known || supports(item, contract, selector))) return item;
  }
  return std::nullopt;
}

void Verifier::follow(const std::string& cluster) {
  const std::scoped_lock lock(mutex_);
  if (!latest_ || cluster.empty() || latest_->cluster.empty() || latest_->cluster == cluster) return;
  latest_.reset();
  requested_ = true;
  asked_.notify_one();
}

void Verifier::run(const std::stop_token& stop) {
  for (;;) {
    const auto last = latest();
    std::unique_lock lock(mutex_);
    const auto waited =
        last ? Duration(std::max<Instant>(0, instant_now() - last->finished_at)) : *options_.verify_interval;
    // One that gave up at once, as for want of a connection, is soon tried again.
    const bool gave_up = last && last->seconds < 10 &&
                         std::ranges::contains(last->examined, Reach::not_reached, &Examined::reach) &&
                         !std::ranges::any_of(last->examined, &Examined::corrupt);
    const auto pause = gave_up ? std::min(*options_.verify_interval, 4 * options_.interval) : *options_.verify_interval;
    asked_.wait_for(lock, stop, pause - waited, [this] { return requested_; });
    requested_ = false;
    lock.unlock();
    if (stop.stop_requested()) return;
    auto found =
        verify::verify_all(options_.contracts, options_.dsn, {.time_limit = options_.verify_timeout, .stop = stop});
    if (stop.stop_requested()) return;
    const auto result =
        std::make_shared<const Verification>(last ? keep_failures(*last, std::move(found)) : std::move(found));
    lock.lock();
    latest_ = result;
    lock.unlock();
    try {
      state_.query("REPLACE INTO verification VALUES (?, ?)", {options_.name, maintain::to_record(*result)});
    } catch (const maintain::StateError&) {
      // It holds until a restart. Checks report the failure.
    }
    on_result_();
  }
}

}  // namespace scanbound::daemon
