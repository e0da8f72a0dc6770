#include <CLI/CLI.hpp>
#include <iostream>
#include <ranges>

#include "cli/commands.hpp"
#include "report/finding_text.hpp"
#include "scanbound/version.hpp"

namespace {

namespace cli = scanbound::cli;

constexpr int bad_usage = scanbound::exit_code(scanbound::Status::unknown);

void add_target(CLI::App& command, std::vector<std::filesystem::path>& contracts, std::string& dsn) {
  command.add_option("CONTRACT", contracts, "Contract files")->required()->type_name("FILE");
  command.add_option("--dsn", dsn, "A libpq connection string or URI; without it the PG* variables apply");
}

// A connection string given without --dsn, or without quotes, would otherwise be echoed with its password.
void refuse_stray_dsn(const std::vector<std::filesystem::path>& contracts) {
  for (const auto& file : contracts) {
    if (std::error_code ignored;
        exists(file, ignored) || (!file.string().contains('=') && !file.string().contains("://")))
      continue;
    throw std::invalid_argument("an argument looks like a connection string\nHINT: pass it, in quotes, after --dsn");
  }
}

std::string usage_error(const CLI::App* /*app*/, const CLI::Error& error) {
  const std::string text = error.what();
  const bool may_hold_password = text.contains('=') || text.contains("://");
  return "scanbound: " + (may_hold_password ? "an argument was not expected" : scanbound::printable(text)) +
         "\nHINT: see scanbound --help\n";
}

int run(int argc, char** argv) {
  CLI::App app("Proves scan-bound contracts on a live PostgreSQL database.", "scanbound");
  app.set_version_flag("--version", std::string("scanbound ") + scanbound::version);
  app.failure_message(usage_error);
  app.require_subcommand(1);

  cli::CheckOptions check;
  auto& check_command = *app.add_subcommand("check", "Probe once and report");
  add_target(check_command, check.contracts, check.dsn);
  check_command.add_option("--format", check.format, "How to print the report")
      ->check(CLI::IsMember({"text", "json", "junit"}))
      ->capture_default_str();
  check_command.footer(
      "Exit codes: 0 ok, 1 degraded, 2 violated, 3 unknown or bad usage.\n"
      "Example: scanbound check contracts/memory.yaml --dsn 'host=db dbname=app user=scanbound'");

  cli::ServeOptions serve;
  auto& serve_command = *app.add_subcommand("serve", "Check on an interval, and serve health, metrics and the report");
  add_target(serve_command, serve.contracts, serve.daemon.dsn);
  serve_command.add_option("--listen", serve.daemon.listen, "HOST:PORT to listen on")->capture_default_str();
  serve_command.add_option("--interval", serve.interval, "The pause between checks")->capture_default_str();
  serve_command.add_option("--token-file", serve.token_file, "A file with the bearer token for /api")
      ->check(CLI::ExistingPath);
  serve_command.add_option("--read-token-file", serve.read_token_file, "A file with a token that only reads")
      ->check(CLI::ExistingPath);
  serve_command.footer("Example: scanbound serve contracts/memory.yaml --dsn service=app --interval 1min");

  cli::DemoOptions demo;
  auto& demo_command = *app.add_subcommand("demo", "Break and repair a tenant's range on a throwaway PostgreSQL");
  demo_command.add_option("--pg-bin", demo.pg_bin, "The folder with initdb and postgres, if not on PATH")
      ->envname("PG_BIN");
  auto* keep_serving = demo_command.add_flag("--serve", demo.serve, "Then run the daemon on it until Ctrl-C");
  demo_command.add_option("--listen", demo.listen, "HOST:PORT for --serve")->capture_default_str()->needs(keep_serving);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : bad_usage;
  }
  if (demo_command) return cli::demo(demo);
  refuse_stray_dsn(check_command ? check.contracts : serve.contracts);
  return check_command ? cli::check(check) : cli::serve(serve);
}

void complain(std::string_view message) {
  std::cerr << "scanbound: ";
  for (const auto line : std::views::split(message, '\n'))
    std::cerr << scanbound::printable(std::string_view(line)) << '\n';
}

}  // namespace

int main(int argc, char** argv) try { return run(argc, argv); } catch (const std::exception& error) {
  complain(error.what());
  return bad_usage;
}
