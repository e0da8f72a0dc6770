#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "contract/text_file.hpp"
#include "report/finding_text.hpp"
#include "scanbound/version.hpp"

namespace {

namespace cli = scanbound::cli;

constexpr std::size_t most_call_parameters = 100;
constexpr int bad_usage = scanbound::exit_code(scanbound::Status::unknown);

// A connection string given without --dsn, or without quotes, would otherwise be echoed with its password.
void refuse_stray_dsn(const std::string& word) {
  if (std::error_code ignored; std::filesystem::exists(word, ignored) || !scanbound::may_hold_password(word)) return;
  throw std::invalid_argument("an argument looks like a connection string\nHINT: pass it, in quotes, after --dsn");
}

std::string usage_error(const CLI::App* /*app*/, const CLI::Error& error) {
  const std::string text = error.what();
  return "scanbound: " +
         (scanbound::may_hold_password(text) ? "an argument was not expected" : scanbound::printable(text)) +
         "\nHINT: see scanbound --help\n";
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", std::string("scanbound ") + scanbound::version);
    app_.failure_message(usage_error);
    app_.require_subcommand(1);
    app_.footer(
        "To begin: scanbound audit --dsn 'host=db dbname=app'\nEach command "
        "has its own --help.");
    add_audit();
    add_gate();
    add_rehearse();
    add_calls();
    add_init();
    add_check();
    add_sweep();
    add_apply();
    add_verify();
    add_replay();
    add_serve();
    add_history();
    add_read();
    add_forget();
    add_lint();
    add_grants();
    add_demo();
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : bad_usage;
    }
    return chosen_();
  }

 private:
  template <class Options>
  std::pair<CLI::App&, Options&> add(const char* name, const char* summary, int (*command)(const Options&)) {
    auto options = std::make_shared<Options>();
    auto& subcommand = *app_.add_subcommand(name, summary);
    subcommand.callback([=, this] { chosen_ = [=] { return command(*options); }; });
    return {subcommand, *options};
  }

  static CLI::Option* add_contracts(CLI::App& command, auto& files) {
    return command.add_option("CONTRACT", files, "Contract file")
        ->required()
        ->type_name("FILE")
        ->each(refuse_stray_dsn);
  }

  static void add_dsn(CLI::App& command, std::string& dsn) {
    command.add_option("--dsn", dsn, "A libpq connection string or URI; without it the PG* variables apply");
  }

  // An empty value is a value.
  static CLI::Option* add_optional(CLI::App& command, const char* name, std::optional<std::string>& value,
                                   const char* help) {
    return command.add_option_function<std::string>(name, [&](const auto& word) { value = word; }, help);
  }

  static void add_call(CLI::App& command, cli::CallOptions& options, const char* name_help) {
    add_contracts(command, options.contract);
    command.add_option("NAME", options.name, name_help)->required();
    // One hidden option for each, because CLI11 would read [a,b] in a list as two values.
    for (std::size_t n = 1; n <= most_call_parameters; ++n) {
      command
          .add_option_function<std::string>("PARAM" + std::to_string(n),
                                            [&](const auto& word) { options.params.push_back(word); })
          ->group("");
    }
    command.usage("scanbound " + command.get_name() + " [OPTIONS] CONTRACT NAME [--] PARAM...");
    add_dsn(command, options.dsn);
    add_optional(command, "--null", options.null_text, "A PARAM that is spelt like this is NULL");
  }

  static void add_state(CLI::App& command, std::filesystem::path& file, const char* help) {
    command.add_option("--state", file, help)->type_name("FILE")->check([](const std::string& name) {
      return name.empty() ? "the name is empty" : "";
    });
  }

  static void add_format(CLI::App& command, std::string& format,
                         const std::vector<std::string>& choices = {"text", "json", "junit"}) {
    command.add_option("--format", format, "How to print the report")
        ->check(CLI::IsMember(choices))
        ->capture_default_str();
  }

  // A sweep may take hours, so a mistyped folder is refused before it.
  static void add_evidence(CLI::App& command, cli::CheckOptions& options) {
    command
        .add_option("--save-evidence", options.evidence, "Also save what was measured, for replay; it holds range keys")
        ->type_name("FILE")
        ->check([](const std::string& name) {
          std::error_code unreadable;
          const auto file = std::filesystem::absolute(name, unreadable);
          return is_directory(file.parent_path(), unreadable) && !is_directory(file, unreadable)
                     ? ""
                     : "name a file in a folder that exists";
        });
  }

  static void add_verbose(CLI::App& command, bool& verbose) {
    command.add_flag("--verbose", verbose, "List the notes, and every clause's verdict, in the text report");
  }

  static void add_report(CLI::App& command, cli::CheckOptions& options) {
    add_contracts(command, options.contracts);
    add_dsn(command, options.dsn);
    add_format(command, options.format);
    add_verbose(command, options.verbose);
    add_hiding(command, options.hiding);
    add_state(command, options.state, "A state file, for index ages and what chunked forgets left to do");
  }

  static void add_jobs(CLI::App& command, cli::JobFlags& flags, const char* dsn_help) {
    add_optional(command, "--maintenance-dsn", flags.dsn, dsn_help);
    command.add_option("--job-timeout", flags.time_limit, "The time limit of one job")->capture_default_str();
    command.add_option("--holder-wait", flags.holder_wait, "How long a job waits for whatever blocks its start")
        ->capture_default_str();
  }

  static CLI::Option* add_rate(CLI::App& command, auto& rate, const char* help) {
    return command.add_option("--buffers-per-second", rate, help)->check(CLI::Range(1, 1'000'000'000).description(""));
  }

  // Each use of the flag takes one word, as it is.
  static void add_repeated(CLI::App& command, const char* name, std::vector<std::string>& words, const char* help) {
    command.add_option_function<std::string>(
               name, [&](const auto& word) { words.push_back(word); }, help)
        ->trigger_on_parse();
  }

  static void add_strict(CLI::App& command, bool& strict) {
    command.add_flag("--strict", strict, "Exit with 3 where the status is ok, but something was not shown");
  }

  static void add_hiding(CLI::App& command, scanbound::Hiding& hiding) {
    command.add_option("--hide", hiding.columns, "Never show or store the values of these columns")
        ->type_name("COLUMN")
        ->delimiter(',')
        ->check([](const std::string& name) {
          return std::filesystem::exists(name) && name.contains('.') ? "that is a file; put the files before --hide"
                                                                     : "";
        });
    command.add_flag("--hide-values", hiding.all, "Never show or store any value from a row");
  }

  static void add_trust(CLI::App& command, std::vector<std::string>& roles) {
    add_repeated(command, "--trust", roles, "A role whose functions a recorded statement may call; once for each");
  }

  static void add_application(CLI::App& command, auto& options) {
    add_dsn(command, options.dsn);
    add_optional(command, "--role", options.role, "The role that the application runs its statements as");
    add_repeated(command, "--set", options.settings, "NAME=VALUE: a setting of the application's; once for each");
  }

  static void add_prepared(CLI::App& command, std::optional<std::string>& prepared) {
    add_optional(command, "--prepared", prepared, "Whether the application prepares its statements")
        ->check(CLI::IsMember({"yes", "no"}));
  }

  static void add_workload(CLI::App& command, auto& options) {
    add_logs(command, "--log", options.logs);
    add_application(command, options);
    add_prepared(command, options.prepared);
    add_trust(command, options.trusted);
    add_hiding(command, options.hiding);
  }

  void add_rehearse() {
    auto [command, options] =
        add("rehearse", "Tell which statements a migration makes better, worse or broken", cli::rehearse);
    command.add_option("MIGRATION", options.migration, "A file of SQL")
        ->required()
        ->type_name("FILE")
        ->each(refuse_stray_dsn);
    command.add_option("FILE", options.files, "The application's statements; without any, pg_stat_statements")
        ->type_name("FILE")
        ->each(refuse_stray_dsn);
    add_workload(command, options);
    add_optional(command, "--scratch-dsn", options.scratch_dsn, "A copy of the database; it is left as it was")
        ->required();
    add_format(command, options.format, {"text", "json", "github"});
    add_rate(command, options.buffers_per_second, "The pace on --dsn")->capture_default_str();
    options.time_limit = "1h";
    command.add_option("--timeout", options.time_limit, "The time limit of it all")->capture_default_str();
    command.footer(
        "Exit codes: 0, 2 if a statement is broken, or worse and over budget, 3 an error or bad usage.\n"
        "Example: scanbound rehearse 0042_drop_index.sql --dsn service=app --scratch-dsn service=app_copy");
  }

  void add_audit() {
    auto [command, options] =
        add("audit", "Find which statements can hurt, for which owner, and the cure", cli::audit_command);
    command.add_option("FILE", options.files, "Files of SQL; without any, pg_stat_statements")
        ->type_name("FILE")
        ->each(refuse_stray_dsn);
    add_workload(command, options);
    command.add_option("--top", options.top, "Only so many statements: those that have visited the most buffers")
        ->check(CLI::Range(1, 10'000).description(""));
    command.add_option("--write", options.folder, "Also leave a contract for each statement in this folder")
        ->type_name("FOLDER");
    add_format(command, options.format, {"text", "json", "html"});
    add_rate(command, options.buffers_per_second, "Its pace")->capture_default_str();
    command.add_option("--timeout", options.time_limit, "The time limit of it all")->capture_default_str();
    command.add_flag("--quick", options.quick, "Try only each statement's likeliest owners, and prove nothing");
    command.add_option("--watch", options.watch, "How long an alarm from the record alone waits for new calls")
        ->capture_default_str();
    add_optional(command, "--scratch-dsn", options.scratch_dsn,
                 "A copy of the database, to build and measure indexes on");
    command.add_option("--write-migration", options.migration, "Also leave the advised indexes in this file of SQL")
        ->type_name("FILE");
    command
        .add_option("--baseline", options.baseline, "An earlier audit's JSON; what hurt as much then sets no exit code")
        ->type_name("FILE");
    command.add_flag("--verbose", options.verbose, "List every statement, with its plan and its witness");
    add_strict(command, options.strict);
    command.footer(
        "Exit codes: as for check, of the worst statement.\nExample: scanbound audit --dsn service=app --top 50 "
        "--format html > audit.html");
  }

  static CLI::Option* add_logs(CLI::App& command, const char* name, std::vector<std::filesystem::path>& logs) {
    return command.add_option(name, logs, "The server's log files, for real calls; - is standard input")
        ->type_name("LOG")
        ->each(refuse_stray_dsn);
  }

  void add_calls() {
    auto [command, options] = add("calls", "List the statements in a server's log; it needs no database", cli::calls);
    add_logs(command, "LOG", options.logs)->required();
    add_format(command, options.format, {"text", "json", "sql"});
    add_hiding(command, options.hiding);
    command.footer(
        "Exit codes: 0, or 3 if the log has no call.\nExample: scanbound calls postgresql.log --format sql > app.sql");
  }

  void add_gate() {
    auto [command, options] =
        add("gate", "In CI, fail if the schema no longer bounds a statement; it needs no rows", cli::gate);
    command.add_option("FILE", options.files, "Contracts, or files of SQL that end in .sql")
        ->type_name("FILE")
        ->each(refuse_stray_dsn);
    add_logs(command, "--log", options.logs);
    add_application(command, options);
    add_trust(command, options.trusted);
    add_format(command, options.format, {"text", "json", "junit", "github"});
    command.footer(
        "Exit codes: 0 all pass, 2 one fails, 3 an error or bad usage.\nExample: scanbound gate contracts/*.yaml --dsn "
        "'host=localhost dbname=test'");
  }

  void add_init() {
    auto [command, options] =
        add("init", "Draft a contract for a statement, or list the statements worth one", cli::init);
    auto* file = command.add_option("FILE", options.file, "A file with one statement or several")
                     ->type_name("FILE")
                     ->each(refuse_stray_dsn);
    auto* text =
        add_optional(command, "--sql", options.sql, "The statement, as the application sends it")->excludes(file);
    command.add_option("--query-id", options.query_id, "A statement in pg_stat_statements")->excludes(file, text);
    add_application(command, options);
    auto* exact = command.add_flag("--exact", options.exact, "Draft `plan: exact`, which may need planner settings");
    command.add_flag("--as-is", options.as_is, "Draft it even if an index is missing")->excludes(exact);
    add_prepared(command, options.prepared);
    add_optional(command, "--name", options.name, "The contract's name; by default, the table's");
    command.add_option("--rows", options.rows, "The most rows in an answer, where the LIMIT is a parameter or missing")
        ->check(CLI::Range(std::int64_t{1}, scanbound::max_rows).description(""))
        ->capture_default_str();
    add_repeated(command, "--sample", options.sample, "A parameter's value in the range to probe; once for each");
    add_trust(command, options.trusted);
    add_hiding(command, options.hiding);
    command.footer(
        "Exit codes: 0 drafted or listed, 2 no index can serve the statement, 3 an error or bad usage.\n"
        "Example: scanbound init --sql 'SELECT * FROM orders WHERE tenant_id = 42 ORDER BY id LIMIT 50' > orders.yaml");
  }

  void add_lint() {
    auto [command, options] =
        add("lint", "Validate contracts and the daemon's configuration, with no database", cli::lint);
    command.add_option("FILE", options.files, "A contract or a configuration")
        ->required()
        ->type_name("FILE")
        ->each(refuse_stray_dsn);
    command.add_flag("--no-secrets", options.no_secrets,
                     "Do not read the tokens, passwords and certificate that a configuration names");
    command.footer(
        "Exit codes: 0 valid, 2 a statement breaks its row limit, 3 a bad file.\nExample: scanbound lint "
        "scanbound.yaml contracts/*.yaml");
  }

  void add_grants() {
    auto [command, options] =
        add("grants", "Print the SQL that gives Scanbound's roles the least they need", cli::grants);
    add_contracts(command, options.contracts);
    add_dsn(command, options.dsn);
    command.add_option("--checking-role", options.roles.checking, "The role for --dsn")->capture_default_str();
    command.add_option("--maintenance-role", options.roles.maintenance, "The role for --maintenance-dsn")
        ->capture_default_str();
    command.add_option("--forget-role", options.roles.forget, "The role for forgets")->capture_default_str();
    command.footer("Example: scanbound grants orders.yaml --dsn service=admin > roles.sql");
  }

  void add_sweep() {
    auto [command, options] =
        add("sweep", "Judge every range of every range index, and report as check does", cli::sweep_command);
    add_report(command, options.check);
    add_evidence(command, options.check);
    add_strict(command, options.check.strict);
    add_rate(command, options.buffers_per_second, "Slow the sweep down to this");
    command.footer(
        "Exit codes: as for check.\nExample: scanbound sweep contracts/memory.yaml --dsn service=app "
        "--buffers-per-second 20000");
  }

  void add_verify() {
    auto [command, options] =
        add("verify", "Check the indexes, tables and stored values, and say what was reached", cli::verify_command);
    add_report(command, options.check);
    add_evidence(command, options.check);
    command.add_flag("--deep", options.deep, "Also check pages against their parents; this blocks writers");
    command.add_option("--timeout", options.time_limit, "The time limit of it all")->capture_default_str();
    command.footer(
        "Exit codes: as for check.\nExample: scanbound verify contracts/memory.yaml --dsn service=app --timeout 20min");
  }

  void add_replay() {
    auto [command, options] = add("replay", "Print the report for saved evidence, with no database", cli::replay);
    command.add_option("FILE", options.file, "What --save-evidence wrote")
        ->required()
        ->type_name("FILE")
        ->each(refuse_stray_dsn);
    add_format(command, options.format);
    add_verbose(command, options.verbose);
    add_hiding(command, options.hiding);
    command.footer("Exit codes: as for check.\nExample: scanbound replay evidence.json --format json");
  }

  void add_apply() {
    auto [command, options] =
        add("apply", "Check, then carry out the recommended maintenance and measure its effect", cli::apply);
    add_report(command, options.check);
    add_jobs(command, options.jobs, "The connection for jobs, if not --dsn");
    command.add_flag("--sweep", options.sweep, "Sweep first, to repair the ranges that nobody listed too");
    command.add_flag("--verify", options.verify, "Verify first, to rebuild damaged indexes too");
    add_optional(command, "--only", options.only, "The id of the one recommendation to carry out");
    command.add_flag("--yes", options.yes, "Do it; without this the recommendations are only printed");
    command.footer(
        "Exit codes: as for check, afterwards; 3 if a job did not succeed.\n"
        "Example: scanbound apply contracts/memory.yaml --dsn service=app --maintenance-dsn service=app_owner --yes");
  }

  void add_check() {
    auto [command, options] = add("check", "Probe once and report", cli::check);
    add_report(command, options);
    add_evidence(command, options);
    add_strict(command, options.strict);
    auto* selector = add_optional(command, "--selector", options.selector, "Only this selector");
    command.add_option("--sample", options.sample, "Only the range with these values")
        ->type_name("VALUE")
        ->needs(selector);
    command.footer(
        "Exit codes: 0 ok, 1 degraded, 2 violated, 3 unknown or bad usage.\n"
        "Example: scanbound check contracts/memory.yaml --dsn 'host=db dbname=app user=scanbound'");
  }

  void add_serve() {
    auto [command, options] =
        add("serve", "Check on an interval, and serve health, metrics, reports, reads and forgets", cli::serve);
    add_contracts(command, options.contracts)->required(false);
    auto* workload = command.add_flag("--workload", options.workload,
                                      "Watch every statement in pg_stat_statements; it needs no contract");
    add_logs(command, "--log", options.of_workload.logs)
        ->description("The server's current log, for real calls")
        ->needs(workload);
    add_optional(command, "--role", options.of_workload.role, "The role that the workload's statements run as")
        ->needs(workload);
    add_trust(command, options.of_workload.trusted);
    add_dsn(command, options.dsn);
    add_optional(command, "--forget-dsn", options.forget_dsn, "The connection for forgets; without it there are none");
    add_jobs(command, options.jobs, "The connection for jobs; without it there are none");
    add_state(command, options.state, "Where to keep index ages, history and jobs; without it, in memory");
    command.add_option("--listen", options.listen, "HOST:PORT to listen on")->capture_default_str();
    command.add_option("--interval", options.interval, "The pause between checks")->capture_default_str();
    add_rate(command, options.buffers_per_second, "The pace of the continuous sweep")->capture_default_str();
    command.add_flag("--no-sweep", options.no_sweep, "Only check");
    add_optional(command, "--verify-interval", options.verify_interval,
                 "Verify the storage this often; by default, never");
    command.add_option("--verify-timeout", options.verify_timeout, "The time limit of one verification")
        ->capture_default_str();
    command.add_option("--token-file", options.token_file, "A file with the bearer token for /api")
        ->check(CLI::ExistingPath);
    command.add_option("--read-token-file", options.read_token_file, "A file with a token for reports and reads only")
        ->check(CLI::ExistingPath);
    command.add_option("--log-format", options.log_format, "How to write the log")
        ->check(CLI::IsMember({"text", "json"}))
        ->capture_default_str();
    add_hiding(command, options.hiding);
    const auto flags = command.get_options([&](const CLI::Option* option) { return option != command.get_help_ptr(); });
    auto* config =
        command.add_option("--config", options.config, "A file with many targets, in place of all other arguments")
            ->type_name("FILE");
    command.parse_complete_callback([=] {
      if (!config->empty() && !std::ranges::all_of(flags, &CLI::Option::empty))
        throw CLI::ValidationError("--config takes the place of all other arguments");
    });
    command.footer("Example: scanbound serve contracts/memory.yaml --dsn service=app --interval 1min");
  }

  void add_history() {
    auto [command, options] =
        add("history", "List past incidents: who was hurt, when, why, and what cured it", cli::history);
    command.add_option("--state", options.state, "The daemon's state file")->required()->type_name("FILE");
    add_optional(command, "--target", options.target, "Needed where the file has several");
    add_optional(command, "--since", options.since, "A time such as 2026-03-01T14:05Z, or 7d for seven days ago");
    add_optional(command, "--until", options.until, "The same; by default, now");
    add_format(command, options.format, {"text", "json"});
    add_hiding(command, options.hiding);
    command.footer("Example: scanbound history --state /var/lib/scanbound/state.db --since 7d");
  }

  void add_read() {
    auto [command, options] = add("read", "Run a read within its contract: the whole answer, or a refusal", cli::read);
    add_call(command, options, "A read, or one selector");
    command.footer(
        "Exit codes: 0 answered, 2 refused, 3 an error or bad usage.\n"
        "Example: scanbound read contracts/memory.yaml query_subtree acme main /projects/");
  }

  void add_forget() {
    auto [command, options] = add("forget", "Delete a range within its contract: all of it, or nothing", cli::forget);
    add_call(command, options.call, "A forget");
    command.add_flag("--yes", options.yes, "Delete; without this it only counts, and takes no lock");
    command.add_flag("--chunked", options.chunked, "Erase a range of any size, in many short transactions");
    add_state(command, options.state, "With --chunked, a state file in which to note the maintenance that is then due");
    command.footer(
        "Exit codes: 0 deleted or counted, 2 refused, 3 an error or bad usage, 4 indeterminate.\n"
        "Example: scanbound forget contracts/memory.yaml forget_subtree acme main /projects/ --yes");
  }

  void add_demo() {
    auto [command, options] = add("demo", "Break and repair a tenant's range on a throwaway PostgreSQL", cli::demo);
    command.add_option("--pg-bin", options.pg_bin, "The folder with initdb and postgres, if not on PATH")
        ->envname("PG_BIN");
    auto* keep_serving = command.add_flag("--serve", options.serve, "Then run the daemon on it until Ctrl-C");
    command.add_option("--listen", options.listen, "HOST:PORT for --serve")->capture_default_str()->needs(keep_serving);
    command.footer("Example: scanbound demo --pg-bin /usr/lib/postgresql/17/bin --serve");
  }

  CLI::App app_{"Enforces and proves scan-bound contracts on a live PostgreSQL database.", "scanbound"};
  std::function<int()> chosen_;
};

}  // namespace

int main(int argc, char** argv) try { return CommandLine().run(argc, argv); } catch (const std::exception& error) {
  cli::complain(error.what());
  return bad_usage;
}
