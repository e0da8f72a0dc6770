#include "daemon/sweeper.hpp"

#include <fmt/format.h>

#include <utility>

#include "daemon/log.hpp"
#include "maintain/records.hpp"
#include "postgres/rest.hpp"
#include "sweep/sweep.hpp"

namespace scanbound::daemon {
namespace {

constexpr Duration save_every{2000};

}  // namespace

void Sweeper::recall() {
  for (const auto& row : state_.query("SELECT record FROM sweep WHERE target = ?", {options_.target})) {
    auto saved = maintain::from_record<maintain::SweepState>(row[0]);
    cluster_ = std::move(saved.cluster);
    cursors_ = std::move(saved.cursors);
    watch_.update(saved.shown);
  }
}

void Sweeper::follow(const std::string& cluster, Duration first_pause) {
  if (!is_of(cluster)) {
    stop();
    cluster_ = cluster;
    cursors_.clear();
    watch_.update({});
  }
  if (!thread_.joinable()) thread_ = std::jthread([=, this](const std::stop_token& stop) { run(stop, first_pause); });
}

void Sweeper::save() try {
  state_.query("REPLACE INTO sweep VALUES (?, ?)",
               {options_.target, to_record(maintain::SweepState{cluster_, cursors_, watch_.sweeps()})});
} catch (const maintain::StateError&) {
  // The pass goes on. Checks report the failure.
}

void Sweeper::run(const std::stop_token& stop, Duration pause) {
  const auto on_progress = [&](const std::vector<sweep::Cursor>& now) {
    cursors_ = now;
    std::vector<Sweep> pass;
    pass.reserve(now.size());
    for (const auto& cursor : now) pass.emplace_back(cursor.sweep).in_background = true;
    if (watch_.update(pass)) on_news_();
    save();
  };
  for (std::string last_error; !stop.stop_requested(); postgres::rest(std::exchange(pause, options_.pause), stop)) {
    try {
      sweep::sweep_all(contracts_, options_.dsn,
                       {stop, options_.buffers_per_second, cursors_, save_every, on_progress});
      cursors_.clear();
      save();
      last_error.clear();
    } catch (const std::exception& error) {
      if (!stop.stop_requested() && std::exchange(last_error, error.what()) != error.what())
        Log{options_.target}.warning(fmt::format("the sweep is held up: {}", error.what()));
    }
  }
}

}  // namespace scanbound::daemon
