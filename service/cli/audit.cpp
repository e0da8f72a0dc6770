#include <fmt/format.h>
#include <unistd.h>

#include "audit/baseline.hpp"
#include "audit/gate.hpp"
#include "audit/rehearsal.hpp"
#include "audit/render.hpp"
#include "cli/commands.hpp"
#include "cli/interruption.hpp"
#include "contract/duration.hpp"

namespace scanbound::cli {

namespace {

/// A bar that is drawn over itself on a terminal, and a line now and then elsewhere.
class ProgressBar {
 public:
  void operator()(const char* stage, std::size_t done, std::size_t total) {
    constexpr std::size_t width = 24;
    if (pg::Clock::now() < next_) return;
    next_ = pg::Clock::now() + pause_;
    fmt::print(stderr, "{}[{:<{}}] {} {} of {}{}", terminal_ ? "\r\033[K" : "", std::string(width * done / total, '#'),
               width, stage, done, total, terminal_ ? "" : "\n");
  }

  void erase() const {
    if (terminal_) fmt::print(stderr, "\r\033[K");
  }

 private:
  bool terminal_ = ::isatty(STDERR_FILENO) != 0;
  Duration pause_{terminal_ ? 100 : 5000};
  pg::Clock::time_point next_ = pg::Clock::now() + pause_;
};

audit::Options options_for(const AuditOptions& options, const std::stop_source& stop, ProgressBar& bar) {
  return {.files = options.files,
          .logs = options.logs,
          .dsn = options.dsn,
          .scratch_dsn = options.scratch_dsn,
          .role = options.role,
          .settings = settings_of(options.settings),
          .trusted = options.trusted,
          .hiding = options.hiding,
          .prepared = options.prepared.transform([](auto& word) { return word == "yes"; }),
          .top = options.top,
          .buffers_per_second = options.buffers_per_second,
          .time_limit = parse_duration(options.time_limit),
          .watch = parse_duration(options.watch),
          .depth = options.quick ? audit::Depth::likeliest_owners : audit::Depth::proofs,
          .stop = stop.get_token(),
          .on_progress = std::ref(bar)};
}

}  // namespace

int rehearse(const AuditOptions& options) {
  const std::stop_source stop;
  const Interruption interruption(stop, parse_duration(options.time_limit));
  ProgressBar bar;
  const auto rehearsal = audit::rehearse(options.migration, options_for(options, stop, bar));
  bar.erase();
  print_result(options.format == "json"     ? audit::rehearsal_json(rehearsal)
               : options.format == "github" ? audit::rehearsal_github(rehearsal)
                                            : audit::rehearsal_text(rehearsal));
  for (const auto& warning : rehearsal.warnings) complain("warning: " + warning);
  return exit_code(rehearsal.status());
}

int audit_command(const AuditOptions& options) {
  const auto baseline = options.baseline.empty() ? std::nullopt : std::optional(audit::Baseline(options.baseline));
  const std::stop_source stop;
  const Interruption interruption(stop, parse_duration(options.time_limit));
  ProgressBar bar;
  auto found = audit::run_audit(options_for(options, stop, bar));
  bar.erase();
  const auto status = baseline ? baseline->mark_known(found) : found.status;
  print_result(options.format == "json"   ? audit::audit_json(found)
               : options.format == "html" ? audit::audit_html(found)
                                          : audit::audit_text(found, wants_colour(), options.verbose));
  for (const auto& warning : found.warnings) complain("warning: " + warning);
  if (const auto missed = std::ranges::count(found.entries, false, &audit::Entry::reached); missed > 0)
    complain(fmt::format(
        "the audit ended early, and {} statement(s) were not reached\nHINT: raise --timeout, or narrow it with --top",
        missed));
  if (!options.folder.empty()) {
    const auto [added, kept] = audit::write_contracts(found, options.folder);
    complain(fmt::format("wrote {} contract(s) to {}; {} were there already, and are unchanged", added,
                         options.folder.string(), kept));
  }
  if (!options.migration.empty()) audit::write_migration(found, options.migration);
  const bool unproven =
      std::ranges::any_of(found.entries, [](auto& entry) { return !entry.proven || !entry.not_shown.empty(); });
  return exit_code(options.strict && status == Status::ok && unproven ? Status::unknown : status);
}

int gate(const GateOptions& options) {
  if (options.files.empty() && options.logs.empty())
    throw std::invalid_argument("there is nothing to gate\nHINT: give contracts, files of SQL, or --log");
  const auto log = workload::read_calls(options.logs);
  for (const auto& warning : options.logs.empty() ? std::vector<std::string>{} : workload::warnings_about(log))
    complain("warning: " + warning);
  if (!options.logs.empty() && log.statements.empty()) return exit_code(Status::unknown);
  const auto passages =
      audit::run_gate(options.files, log, options.dsn, options.role, settings_of(options.settings), options.trusted);
  print_result(options.format == "json"     ? audit::gate_json(passages)
               : options.format == "junit"  ? audit::gate_junit(passages)
               : options.format == "github" ? audit::gate_github(passages)
                                            : audit::gate_text(passages));
  return exit_code(audit::status_of(passages));
}

}  // namespace scanbound::cli
