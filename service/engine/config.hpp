#pragma once

#include "contract/contract.hpp"
#include "engine/log.hpp"
#include "maintain/session.hpp"

namespace scanbound::engine {

/// For a target whose whole workload is watched.
struct WorkloadOptions {
  std::vector<std::filesystem::path> logs;
  std::vector<std::string> trusted;
  std::optional<std::string> role;

  bool operator==(const WorkloadOptions&) const = default;
};

inline constexpr std::size_t max_workloads = 32;

struct TargetOptions {
  std::string name = "default";
  std::vector<Contract> contracts;
  pg::Dsn dsn;
  std::optional<pg::Dsn> forget_dsn;
  std::optional<maintain::JobOptions> maintenance;
  Duration interval{30'000};
  std::int64_t sweep_rate = 0;  ///< In buffers per second; 0 for no sweeps.
  std::optional<Duration> verify_interval;
  Duration verify_timeout = std::chrono::minutes(10);
  std::optional<WorkloadOptions> workload;
  Hiding hiding;  ///< Each of its contracts has it too.

  bool operator==(const TargetOptions&) const = default;
};

struct Tls {
  std::filesystem::path cert_file;
  std::filesystem::path key_file;
};

inline constexpr const char* default_listen = "127.0.0.1:10199";
inline constexpr const char* listen_hint = "write it as HOST:PORT, such as 127.0.0.1:10199";
inline constexpr std::size_t max_config_bytes = 8 << 20;
inline constexpr std::int64_t default_sweep_rate = 2000;
inline constexpr Duration least_interval{100};
inline constexpr std::chrono::days max_verify_interval{90};

struct Config {
  std::vector<TargetOptions> targets;
  std::string listen = default_listen;
  std::filesystem::path token_file;
  std::filesystem::path read_token_file;
  std::filesystem::path state;
  std::optional<Tls> tls;
  LogFormat log_format = LogFormat::text;
};

bool is_listen_address(const std::string& text);

/// Whether the files of secrets are on this machine, to be checked.
enum class Secrets : std::uint8_t { present, elsewhere };

/// With its contracts. Throws FileError.
Config load_config(const std::filesystem::path& file, Secrets secrets = Secrets::present);

}  // namespace scanbound::engine
