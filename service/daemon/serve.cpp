#include "daemon/serve.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/trim.hpp>
#include <condition_variable>
#include <set>
#include <thread>

#include "contract/duration.hpp"
#include "contract/text_file.hpp"
#include "daemon/log.hpp"
#include "daemon/routes.hpp"
#include "postgres/check.hpp"
#include "postgres/dsn.hpp"
#include "report/finding_text.hpp"

namespace scanbound::daemon {
namespace {

std::string read_token(const std::filesystem::path& file) {
  auto token = boost::trim_copy(read_text_file(file), std::locale::classic());
  if (token.empty() || token.find_first_of(" \t\n") != std::string::npos) {
    throw FileError(file, 0, "the file must hold one token, and nothing else", "make one with: openssl rand -hex 32");
  }
  return token;
}

// Says only what changed, so that a quiet log means a steady state.
class ChangeLog {
 public:
  void record(const Report& report, Duration interval) {
    const bool slow = std::chrono::duration<double>(report.seconds) > 2 * interval;
    if (!std::exchange(slow_, slow) && slow)
      log_warning(fmt::format("the check took {:.1f} s, so reports expire before the next one ends: raise --interval",
                              report.seconds));
    if (std::exchange(status_, report.status) != report.status)
      log_info(fmt::format("status is {}", name_of(report.status)));
    decltype(open_) open;
    for (const auto& finding : report.findings) {
      if (finding.status == Status::ok) continue;
      // Figures in a detail change with every check, but the reason for a refused connection is news.
      const auto reason = finding.cause == Cause::connection_failed ? finding.detail : "";
      const auto key =
          *open.insert({finding.cause, {finding.contract, finding.selector, finding.read, finding.forget, reason}})
               .first;
      if (!open_.contains(key)) log_warning(fmt::format("{} ({})", finding_headline(finding), finding.detail));
    }
    open_ = std::move(open);
  }

 private:
  std::optional<Status> status_;
  std::set<std::pair<Cause, sql::Values>> open_;
  bool slow_ = false;
};

// libpqxx blocks, so this has a thread of its own. The interval runs from the end of a check: a slow server gets a
// rest.
void keep_checking(const std::stop_token& stop, const std::vector<Contract>& contracts, const Options& options,
                   Board& board) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any asleep;
  ChangeLog changes;
  do {
    try {
      const auto report = postgres::check(contracts, options.dsn, stop);
      if (stop.stop_requested()) return;
      board.post(report, std::chrono::steady_clock::now());
      changes.record(report, options.interval);
    } catch (const std::exception& error) {
      log_warning(fmt::format("the check failed: {}", error.what()));  // The board turns unknown by itself.
    }
  } while (!asleep.wait_for(lock, stop, options.interval, [&] { return stop.stop_requested(); }));
}

}  // namespace

void serve(const std::vector<Contract>& contracts, const Options& options) {
  postgres::require_well_formed(options.dsn);
  Access access;
  for (const auto& file : options.token_files) access.tokens.push_back(read_token(file));
  HttpServer server(options.listen);
  access.on_loopback = server.on_loopback();
  Board board("default", contracts, options.interval);
  log_info(
      fmt::format("listening on http://{} and checking every {}", server.address(), duration_text(options.interval)));
  const std::jthread checker([&](const std::stop_token& stop) { keep_checking(stop, contracts, options, board); });
  server.run([&](const Request& request) { return route(request, board, access); });
  log_info("shutting down");
}

}  // namespace scanbound::daemon
