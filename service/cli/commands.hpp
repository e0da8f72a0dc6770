#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "draft/grants.hpp"
#include "engine/config.hpp"
#include "model/report.hpp"

// Each command returns its exit code, or throws what should be shown to the user.
namespace scanbound::cli {

struct InitOptions {
  std::optional<std::string> sql;
  std::filesystem::path file;
  std::optional<std::int64_t> query_id;
  std::string dsn;
  std::optional<std::string> name;
  std::optional<std::string> role;
  std::vector<std::string> settings;  ///< Each NAME=VALUE.
  std::vector<std::string> sample;
  std::int64_t rows = Limits{}.rows;
  bool exact = false;
  bool as_is = false;
  std::optional<std::string> prepared;  ///< `yes` or `no`.
  std::vector<std::string> trusted;
  Hiding hiding;
};
int init(const InitOptions& options);

/// Each of `words` is NAME=VALUE.
Settings settings_of(const std::vector<std::string>& words);

struct AuditOptions {
  std::vector<std::filesystem::path> files;
  std::vector<std::filesystem::path> logs;
  std::string dsn;
  std::optional<std::string> role;
  std::vector<std::string> settings;
  std::optional<std::string> scratch_dsn;
  std::optional<std::size_t> top;
  std::filesystem::path folder;
  std::filesystem::path migration;  ///< For the audit, where to write it. For a rehearsal, the one to rehearse.
  std::filesystem::path baseline;
  std::string format = "text";
  std::int64_t buffers_per_second = 50'000;
  std::string time_limit = "10min";
  std::string watch = "2s";
  std::optional<std::string> prepared;  ///< `yes` or `no`.
  std::vector<std::string> trusted;
  Hiding hiding;
  bool quick = false;
  bool verbose = false;
  bool strict = false;
};
int audit_command(const AuditOptions& options);
int rehearse(const AuditOptions& options);

struct GateOptions {
  std::vector<std::filesystem::path> files;
  std::vector<std::filesystem::path> logs;
  std::string dsn;
  std::optional<std::string> role;
  std::vector<std::string> settings;
  std::vector<std::string> trusted;
  std::string format = "text";
};
int gate(const GateOptions& options);

struct CallsOptions {
  std::vector<std::filesystem::path> logs;
  std::string format = "text";
  Hiding hiding;
};
int calls(const CallsOptions& options);

struct LintOptions {
  std::vector<std::filesystem::path> files;
  bool no_secrets = false;
};
int lint(const LintOptions& options);

struct GrantsOptions {
  std::vector<std::filesystem::path> contracts;
  std::string dsn;
  draft::RoleNames roles;
};
int grants(const GrantsOptions& options);

struct CheckOptions {
  std::vector<std::filesystem::path> contracts;
  std::string dsn;
  std::string format = "text";
  std::filesystem::path state;
  std::filesystem::path evidence;  ///< Where to save it.
  bool verbose = false;
  bool strict = false;
  std::optional<std::string> selector;
  std::vector<std::string> sample;
  Hiding hiding;
};
int check(const CheckOptions& options);

struct ReplayOptions {
  std::filesystem::path file;
  std::string format = "text";
  bool verbose = false;
  Hiding hiding;
};
int replay(const ReplayOptions& options);

struct HistoryOptions {
  std::filesystem::path state;
  std::optional<std::string> target;
  std::optional<std::string> since;
  std::optional<std::string> until;
  std::string format = "text";
  Hiding hiding;
};
int history(const HistoryOptions& options);

struct SweepOptions {
  CheckOptions check;
  std::optional<std::int64_t> buffers_per_second;
};
int sweep_command(const SweepOptions& options);

struct VerifyOptions {
  CheckOptions check;
  std::string time_limit = "1h";
  bool deep = false;
};
int verify_command(const VerifyOptions& options);

struct JobFlags {
  std::optional<std::string> dsn;
  std::string time_limit = "6h";
  std::string holder_wait = "10s";
};

struct ApplyOptions {
  CheckOptions check;
  JobFlags jobs;
  std::optional<std::string> only;
  bool sweep = false;
  bool verify = false;
  bool yes = false;
};
int apply(const ApplyOptions& options);

struct ServeOptions {
  std::vector<std::filesystem::path> contracts;
  bool workload = false;
  engine::WorkloadOptions of_workload;
  std::string interval = "30s";
  std::filesystem::path config;
  std::string log_format = "text";
  std::int64_t buffers_per_second = engine::default_sweep_rate;
  bool no_sweep = false;
  std::optional<std::string> verify_interval;
  std::string verify_timeout = "10min";
  std::filesystem::path token_file;
  std::filesystem::path read_token_file;
  std::string dsn;
  std::optional<std::string> forget_dsn;
  JobFlags jobs;
  std::filesystem::path state;
  std::string listen = engine::default_listen;
  Hiding hiding;
};
int serve(const ServeOptions& options);

struct CallOptions {
  std::filesystem::path contract;
  std::string name;
  std::vector<std::string> params;
  std::string dsn;
  std::optional<std::string> null_text;
};
int read(const CallOptions& options);

struct ForgetOptions {
  CallOptions call;
  bool yes = false;
  bool chunked = false;
  std::filesystem::path state;
};
int forget(const ForgetOptions& options);

struct DemoOptions {
  std::filesystem::path pg_bin;
  bool serve = false;
  std::string listen = engine::default_listen;
};
int demo(const DemoOptions& options);

/// Whether standard output is a terminal that wants colour.
bool wants_colour();

/// To standard output. Throws if it cannot be written.
void print_result(std::string_view text);

/// To standard error, after the program's name.
void complain(std::string_view message);

/// Returns its status's exit code.
int print_report(const Report& report, std::string_view format, bool verbose);

}  // namespace scanbound::cli
