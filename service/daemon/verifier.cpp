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

// As for want of a connection. Where it met damage, trying again would get no further.
bool gave_up_at_once(const Verification& verification) {
  return verification.seconds < 10 && verification.any(Reach::not_reached) &&
         std::ranges::none_of(verification.examined, &Examined::corrupt);
}

}  // namespace

Verifier::Verifier(const TargetOptions& options, maintain::StateFile& state, std::function<void()> on_result)
    : options_(options), state_(state), on_result_(std::move(on_result)) {
  recall();
}

void Verifier::recall() {
  if (!options_.verify_interval) return;
  for (const auto& row : state_.query("SELECT record FROM verification WHERE target = ?", {options_.name})) {
    auto saved = std::make_shared<const Verification>(maintain::from_record<Verification>(row[0]));
    const std::scoped_lock lock(mutex_);
    // The run that was to clear a failure may have been broken off.
    requested_ |= saved->any(Reach::failed);
    for (const auto& contract : options_.contracts) {
      for (const auto& selector : contract.selectors) requested_ |= !knows(*saved, contract.name, selector.name);
    }
    latest_ = std::move(saved);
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

void Verifier::follow(const std::string& cluster, std::int64_t timeline) {
  const std::scoped_lock lock(mutex_);
  if (!latest_ || cluster.empty() || latest_->cluster.empty()) return;
  const bool same_database = latest_->cluster == cluster;
  if (same_database && (latest_->timeline == 0 || timeline <= latest_->timeline)) return;
  if (same_database && latest_->any(Reach::failed)) {
    // A standby may have received the damage.
    auto kept = std::make_shared<Verification>(*latest_);
    kept->timeline = timeline;
    latest_ = std::move(kept);
  } else {
    latest_.reset();
  }
  requested_ = true;
  asked_.notify_one();
}

void Verifier::run(const std::stop_token& stop) {
  auto last = latest();
  for (bool gave_up = last && gave_up_at_once(*last);;) {
    std::unique_lock lock(mutex_);
    const auto waited =
        last ? Duration(std::max<Instant>(0, instant_now() - last->finished_at)) : *options_.verify_interval;
    const auto pause = gave_up ? std::min(*options_.verify_interval, 4 * options_.interval) : *options_.verify_interval;
    asked_.wait_for(lock, stop, pause - waited, [this] { return requested_; });
    requested_ = false;
    lock.unlock();
    if (stop.stop_requested()) return;
    auto found =
        verify::verify_all(options_.contracts, options_.dsn, {.time_limit = options_.verify_timeout, .stop = stop});
    if (stop.stop_requested()) return;
    gave_up = gave_up_at_once(found);
    last = std::make_shared<const Verification>(last ? keep_failures(*last, std::move(found)) : std::move(found));
    try {
      state_.query("REPLACE INTO verification VALUES (?, ?)", {options_.name, maintain::to_record(*last)});
    } catch (const maintain::StateError&) {
      // It holds until a restart. Checks report the failure.
    }
    lock.lock();
    latest_ = last;
    lock.unlock();
    on_result_();
  }
}

}  // namespace scanbound::daemon
