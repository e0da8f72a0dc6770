#include "engine/config.hpp"

#include <fmt/format.h>

#include <boost/url/parse.hpp>

#include "contract/load.hpp"
#include "contract/yaml_value.hpp"

namespace scanbound::engine {
namespace {

constexpr std::size_t max_targets = 5000;
constexpr std::size_t max_name_bytes = 200;

std::filesystem::path path_in(const YamlValue& value) {
  if (value.text().empty()) value.fail(value.key() + " is empty", "name a file");
  return value.file().parent_path() / value.text();
}

std::filesystem::path path_at(const YamlFields& fields, const std::string& key) {
  const auto* value = fields.find(key);
  return value != nullptr ? path_in(*value) : std::filesystem::path();
}

// The secret itself may stand where its file's name belongs, so no message quotes it. A pipe would block a reload.
std::filesystem::path secret_at(const YamlFields& fields, const std::string& key, Secrets secrets) {
  auto path = path_at(fields, key);
  if (std::error_code ignored; secrets == Secrets::present && !path.empty() && !is_regular_file(path, ignored))
    fields.find(key)->fail(key + " does not name a file that can be read", "the path is relative to this file");
  return path;
}

std::optional<pg::Dsn> read_dsn(const YamlValue& target, const YamlFields& fields, const std::string& prefix,
                                Secrets secrets) {
  const auto* text = fields.find(prefix + "dsn");
  pg::Dsn dsn(text != nullptr ? text->text() : "");
  dsn.file = secret_at(fields, prefix + "dsn_file", secrets);
  dsn.password_file = secret_at(fields, prefix + "password_file", secrets);
  if (text != nullptr && !dsn.file.empty())
    text->fail(fmt::format("both {0}dsn and {0}dsn_file are given", prefix), "keep one");
  if (text == nullptr && dsn.file.empty() && !prefix.empty()) {
    if (!dsn.password_file.empty())
      target.fail(fmt::format("{0}password_file needs {0}dsn", prefix), "add it, or remove the password");
    return std::nullopt;
  }
  try {
    std::ignore = secrets == Secrets::present ? dsn.read() + dsn.read_password() : pg::Dsn(dsn.text).read();
  } catch (const pg::Error& error) {
    target.fail(fmt::format("{}: {}dsn: {}", target.key(), prefix, error.what()));
  }
  return dsn;
}

std::optional<WorkloadOptions> read_workload(const YamlFields& fields) {
  constexpr std::size_t most_listed = 100;
  if (const auto* wanted = fields.find("workload"); wanted == nullptr || !wanted->boolean()) {
    for (const auto* key : {"log", "trust", "role"}) {
      if (const auto* value = fields.find(key))
        value->fail(value->key() + " is only for a workload", "add workload: true");
    }
    return std::nullopt;
  }
  WorkloadOptions workload;
  if (const auto* log = fields.find("log")) workload.logs = {path_in(*log)};
  if (const auto* roles = fields.find("trust"))
    std::ranges::transform(roles->list(most_listed), std::back_inserter(workload.trusted),
                           [](const YamlValue& name) { return name.text(); });
  if (const auto* role = fields.find("role")) workload.role = role->text();
  return workload;
}

/// Thousands of targets may share a few contracts.
using ContractsByFiles = std::map<std::vector<std::filesystem::path>, std::vector<Contract>>;

TargetOptions read_target(const YamlValue& value, Secrets secrets, ContractsByFiles& loaded) {
  const auto fields = value.fields({"contracts",
                                    "dsn",
                                    "dsn_file",
                                    "password_file",
                                    "forget_dsn",
                                    "forget_dsn_file",
                                    "forget_password_file",
                                    "maintenance_dsn",
                                    "maintenance_dsn_file",
                                    "maintenance_password_file",
                                    "interval",
                                    "sweep",
                                    "buffers_per_second",
                                    "job_timeout",
                                    "holder_wait",
                                    "verify_interval",
                                    "verify_timeout",
                                    "hide",
                                    "hide_values",
                                    "workload",
                                    "log",
                                    "trust",
                                    "role"});
  if (value.key().empty() || value.key().size() > max_name_bytes)
    value.fail("a target's name is empty or too long", "use 1 to 200 bytes");
  auto workload = read_workload(fields);
  std::vector<std::filesystem::path> files;
  if (!workload || fields.find("contracts") != nullptr) {
    const auto contracts = fields.require("contracts", "[FILE, ...]");
    std::ranges::transform(contracts.list(1000), std::back_inserter(files), path_in);
    if (files.empty() && !workload) contracts.fail("contracts is empty", "list at least one file");
  }
  if (!loaded.contains(files)) loaded.emplace(files, load_contracts(files));
  TargetOptions target{value.key(), loaded[files], *read_dsn(value, fields, "", secrets),
                       read_dsn(value, fields, "forget_", secrets)};
  target.workload = std::move(workload);
  auto& hiding = target.hiding;
  if (const auto* columns = fields.find("hide"))
    std::ranges::transform(columns->list(1000), std::back_inserter(hiding.columns),
                           [](const YamlValue& name) { return name.text(); });
  if (const auto* all = fields.find("hide_values")) hiding.all = all->boolean();
  for (auto& contract : target.contracts) contract.hiding = hiding;
  if (const auto* interval = fields.find("interval")) {
    target.interval = interval->duration();
    if (target.interval < least_interval) interval->fail("interval is too short", "use at least 100ms");
  }
  const auto* rate = fields.find("buffers_per_second");
  target.sweep_rate = rate != nullptr ? rate->integer(1, 1'000'000'000) : default_sweep_rate;
  if (const auto* sweep = fields.find("sweep"); sweep != nullptr && !sweep->boolean()) target.sweep_rate = 0;
  if (const auto* interval = fields.find("verify_interval"))
    target.verify_interval = interval->duration(max_verify_interval);
  if (const auto* limit = fields.find("verify_timeout")) target.verify_timeout = limit->duration();
  maintain::JobOptions jobs{.checking_dsn = target.dsn};
  if (const auto* limit = fields.find("job_timeout")) jobs.time_limit = limit->duration();
  if (const auto* wait = fields.find("holder_wait")) jobs.holder_wait = wait->duration();
  if (auto dsn = read_dsn(value, fields, "maintenance_", secrets))
    target.maintenance.emplace(std::move(jobs)).dsn = std::move(*dsn);
  return target;
}

}  // namespace

bool is_listen_address(const std::string& text) {
  const auto authority = boost::urls::parse_authority(text);
  return authority && !authority->port().empty() && (authority->port_number() != 0 || authority->port() == "0");
}

Config load_config(const std::filesystem::path& file, Secrets secrets) {
  const auto fields = YamlValue::load(file, max_config_bytes)
                          .fields_of_format_1({"format", "targets", "listen", "state", "token_file", "read_token_file",
                                               "tls", "log_format"});
  Config config{.token_file = secret_at(fields, "token_file", secrets),
                .read_token_file = secret_at(fields, "read_token_file", secrets),
                .state = path_at(fields, "state")};
  if (const auto* listen = fields.find("listen")) {
    config.listen = listen->text();
    if (!is_listen_address(config.listen)) listen->fail("listen is not an address", listen_hint);
  }
  if (const auto* format = fields.find("log_format"); format != nullptr && format->choice({"text", "json"}) == "json")
    config.log_format = LogFormat::json;
  if (const auto* tls = fields.find("tls")) {
    const auto files = tls->fields({"cert_file", "key_file"});
    config.tls = {path_in(files.require("cert_file", "FILE")), path_in(files.require("key_file", "FILE"))};
  }
  const auto targets = fields.require("targets", "{NAME: {contracts: [FILE], dsn: ...}}");
  ContractsByFiles loaded;
  for (const auto& target : targets.entries(max_targets))
    config.targets.push_back(read_target(target, secrets, loaded));
  if (std::cmp_greater(std::ranges::count_if(config.targets, [](auto& target) { return target.workload.has_value(); }),
                       max_workloads))
    targets.fail(fmt::format("more than {} targets have a workload", max_workloads),
                 "split them among several daemons");
  if (config.targets.empty()) targets.fail("targets is empty", "name at least one");
  return config;
}

}  // namespace scanbound::engine
