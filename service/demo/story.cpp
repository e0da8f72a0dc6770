#include "demo/story.hpp"

#include <fmt/format.h>

#include <thread>

#include "audit/render.hpp"
#include "audit/wording.hpp"
#include "contract/load.hpp"
#include "embedded/reference.hpp"
#include "embedded/story.hpp"
#include "engine/check.hpp"
#include "pg/connection.hpp"

#include "report/finding_text.hpp"
#include "rules/wording.hpp"
#include "sweep/sweep.hpp"
#include "sweep/watch_list.hpp"

namespace scanbound::demo {
namespace {

using pg::Connection;

constexpr int rewrites = 10;

pg::Rows run(Connection& connection, const std::string& sql) {
  return connection.script(sql, pg::Clock::now() + std::chrono::minutes(5));
}

void say(const std::string& text) {
  fmt::print("{}\n", text);
  std::fflush(stdout);
}

class Story {
 public:
  Story(const Cluster& cluster, const Contract& contract, bool colour)
      : cluster_(cluster),
        contracts_{contract},
        dsn_(cluster.dsn("scanbound")),
        colour_(colour),
        admin_(cluster.dsn()) {}

  void tell() {
    audit_tickets();
    load();
    chapter("A healthy sweep of every tenant, as a role with only pg_monitor and SELECT");
    watch_.update(sweep::sweep_all(contracts_, dsn_));
    const auto healthy = check(Status::ok, {{"memory", "owner_paths", {"acme", "main", "/"}}});

    chapter(fmt::format("A report holds a snapshot open, while tenant acme rewrites its nodes {} times", rewrites));
    Connection reporter(cluster_.dsn() + " application_name=nightly_report");
    run(reporter, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    rewrite();
    say(fmt::format("The contract samples another tenant, so its check is {}. The sweep needs no sample:\n",
                    name_of(engine::check(contracts_, dsn_).report.status)));
    watch_.update(sweep::sweep_all(contracts_, dsn_));
    const auto broken = check(Status::degraded);
    contrast(broken);

    chapter("Following the recommendations");
    for (const auto& step : broken.recommendations) {
      if (step.action > Action::reindex) continue;
      say("  " + *step.sql);
      run(admin_, *step.sql);
    }
    say("");
    const auto restored = check(Status::ok);
    say(fmt::format(
        "The bound is restored. acme's read: {} buffers when healthy, {} when broken, {} now. The budget is {}.",
        buffers(healthy), buffers(broken), buffers(restored), count_text(restored.selectors.front().buffer_budget)));
  }

 private:
  static std::string buffers(const Report& report) {
    return count_text(report.selectors.front().most_buffers().value());
  }

  void chapter(const std::string& title) {
    const auto text = fmt::format("== {}. {}", ++chapters_, title);
    say(colour_ ? fmt::format("\n\033[1;36m{}\033[0m\n", text) : fmt::format("\n{}\n", text));
  }

  void audit_tickets() {
    chapter("An audit of a helpdesk's statements, on a throwaway PostgreSQL: which can hurt, and for whom?");
    run(admin_, "CREATE DATABASE helpdesk");
    {
      Connection loader(cluster_.dsn("postgres", "helpdesk"));
      run(loader, embedded::story::tickets);
      run(loader, "VACUUM ANALYZE ticket");
    }
    run(admin_, "CREATE DATABASE helpdesk_copy TEMPLATE helpdesk");
    Scratch folder;
    const audit::Options options{.files = {folder.write("statements.sql", embedded::story::statements)},
                                 .dsn = cluster_.dsn("postgres", "helpdesk"),
                                 .scratch_dsn = cluster_.dsn("postgres", "helpdesk_copy")};
    const auto before = audit::run_audit(options);
    say(audit::audit_text(before, colour_));
    Connection owner(options.dsn);
    run(owner, before.entries.front().fix.value().sql.value());
    say("With that index: " + audit::verdict_line(audit::run_audit(options)));
  }

  void load() {
    chapter("A contract keeps it so. Loading the reference schema");
    Connection loader(cluster_.dsn());
    run(loader, embedded::reference::schema);
    run(loader, embedded::story::load);
    const auto loaded =
        run(loader, "SELECT count(*) AS nodes, count(DISTINCT tenant_id) AS tenants FROM memory_nodes").front();
    settle(loader);
    run(admin_, "VACUUM ANALYZE");
    say(fmt::format("{} nodes of {} tenants", count_text(loaded.integer("nodes")),
                    count_text(loaded.integer("tenants"))));
  }

  void rewrite() {
    Connection writer(cluster_.dsn());
    for (int i = 0; i < rewrites; ++i) run(writer, embedded::story::rewrite);
    settle(writer);
  }

  // A backend reports to the table statistics when it exits, and PostgreSQL 14 shows them half a second later.
  static void settle(Connection& writer) {
    writer.close();
    std::this_thread::sleep_for(Duration(700));
  }

  [[nodiscard]] Report check(Status expected, const std::vector<RangeName>& more_ranges = {}) {
    auto report = engine::check(contracts_, dsn_, {{more_ranges, watch_.sweeps()}}).report;
    watch_.take_measurements(report.sweeps_to_watch());
    // Each of the contract's selectors has the same fault, so one finding tells it.
    const auto root = std::ranges::find(report.findings, Cause::horizon_held, &Finding::cause);
    if (root != report.findings.end()) say(finding_headline(*root) + "\n" + finding_body(*root));
    say(fmt::format("Status: {}", name_of(report.status)));
    if (report.status != expected) {
      throw std::runtime_error(
          fmt::format("the demo expected the status {}, but it is {}", name_of(expected), name_of(report.status)));
    }
    return report;
  }

  static void contrast(const Report& broken) {
    const auto& table = broken.tables.front();
    const auto dead = static_cast<double>(table.dead_tuples.value());
    say(
        fmt::format("The table's statistics look harmless: {:.1f}% of {} is dead.\nYet acme's read visits {} buffers, "
                    "against a budget of {}.",
                    100 * dead / (dead + static_cast<double>(table.live_tuples.value())), table.name, buffers(broken),
                    count_text(broken.selectors.front().buffer_budget)));
  }

  const Cluster& cluster_;
  std::vector<Contract> contracts_;
  std::string dsn_;
  sweep::WatchList watch_;
  bool colour_;
  Connection admin_;
  int chapters_ = 0;
};

}  // namespace

Contract reference_contract(const std::vector<sql::Values>& samples) {
  Scratch folder;
  for (const auto& file : embedded::reference::files) folder.write(file.path, file.text);
  auto contract = load_contract(folder.path() / "contracts/memory.yaml");
  for (auto& selector : contract.selectors) selector.samples = samples;
  return contract;
}

void tell_story(const Cluster& cluster, const Contract& contract, bool colour) {
  Story(cluster, contract, colour).tell();
}

}  // namespace scanbound::demo
