#include <gtest/gtest.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "harness/daemon.hpp"
#include "harness/damage.hpp"

namespace scanbound::testing {
namespace {

using nlohmann::json;

// The rules as they ship, but with no wait before they fire or end.
std::string impatient_rules() {
  std::istringstream lines(read_file(SCANBOUND_SOURCE "/deploy/prometheus/alerts.yml"));
  std::string rules;
  for (std::string line; std::getline(lines, line);)
    rules += line.contains(" for: ") || line.contains("keep_firing_for: ") ? "" : line + "\n";
  return rules;
}

struct Prometheus : ::testing::Test, protected Database {
  json query(const std::string& expression) const try {
    const auto answer = json::parse(
        http_get(port, "/api/v1/query?query=" + boost::urls::encode(expression, boost::urls::unreserved_chars)).body,
        nullptr, false);
    return answer.is_object() ? answer.value("/data/result"_json_pointer, json::array()) : json::array();
  } catch (const std::system_error&) {
    return json::array();  // It does not listen yet.
  }

  [[nodiscard]] std::string firing() const {
    std::set<std::string> names;
    for (const auto& series : query(R"(ALERTS{alertstate="firing"})")) names.insert(series["metric"]["alertname"]);
    return json(names).dump();
  }

  void strike_out_queries_with_data() {
    std::erase_if(queries, [&](const std::string& expression) { return !query(expression).empty(); });
  }

  int port = 0;
  std::vector<std::string> queries;
};

TEST_F(Prometheus, AnAlertFiresOnDamageAndClearsAfterAJobAndTheDashboardHasData) {
  seed_items();
  sql("ALTER TABLE item ADD id serial PRIMARY KEY");
  Daemon daemon({.sql = "SELECT id, body FROM item WHERE owner = $1 ORDER BY seq LIMIT 51",
                 .limits = "rows: 50, buffers: 85",
                 .top = std::string(pinned) + "forgets: {erase: [main]}\n"});
  daemon.folder.write("server.log", "");
  daemon.start(
      Daemon::target("shop", dsn(),
                     fmt::format("workload: true, log: server.log, interval: 1s, forget_dsn: {0}, maintenance_dsn: {0}",
                                 json(dsn("postgres")).dump())));
  daemon.folder.write("alerts.yml", impatient_rules());
  const auto settings = daemon.folder.write(
      "prometheus.yml",
      fmt::format("global: {{scrape_interval: 500ms, evaluation_interval: 500ms}}\nrule_files: [alerts.yml]\n"
                  "scrape_configs: [{{job_name: scanbound, static_configs: [{{targets: ['127.0.0.1:{}']}}]}}]\n",
                  daemon.port));
  port = free_port();
  const Program prometheus({"prometheus", "--config.file", settings, "--storage.tsdb.path",
                            daemon.folder.path() / "data", "--web.listen-address", fmt::format("127.0.0.1:{}", port)});
  const auto dashboard = json::parse(read_file(SCANBOUND_SOURCE "/deploy/grafana/dashboard.json"));
  for (const auto& panel : dashboard["panels"]) {
    for (const auto& target : panel.value("targets", json::array()))
      queries.push_back(boost::replace_all_copy(
          boost::replace_all_copy(target["expr"].get<std::string>(), "$target", "shop"), "$__rate_interval", "1m"));
  }
  // Nothing rises steadily here. The tests of history show this metric.
  EXPECT_EQ(std::erase(queries, R"(scanbound_budget_exhaustion_seconds{target=~"shop"})"), 1);
  ASSERT_GT(queries.size(), 10);
  ASSERT_TRUE(eventually([&] { return !query("scanbound_up == 1").empty() && firing() == "[]"; }))
      << prometheus.errors() << firing();
  EXPECT_EQ(daemon.send("POST", "/api/v1/reads/main", R"({"params": [8]})").status, 200);
  EXPECT_EQ(daemon.send("POST", "/api/v1/forgets/erase", R"({"params": [8], "confirm": true})").status, 200);

  thin_range(*this, 45, 1500);
  vacuum();
  EXPECT_TRUE(eventually([&] {
    return firing().contains("OutsidePreconditions") && firing().contains("ReindexRecommended");
  })) << firing();
  strike_out_queries_with_data();
  Program lint({"sh", "-c", R"(promtool check metrics <"$0")",
                daemon.folder.write("metrics", daemon.send("GET", "/metrics").body)});
  EXPECT_EQ(lint.wait(), 0) << lint.errors();

  const auto steps = daemon.ask("POST", "/api/v1/checks")["recommendations"];
  const auto rebuild = std::ranges::find_if(steps, [](const json& step) { return step["action"] == "reindex"; });
  ASSERT_NE(rebuild, steps.end()) << steps;
  EXPECT_EQ(daemon.send("POST", "/api/v1/recommendations/" + rebuild->at("id").get<std::string>() + "/apply").status,
            202);
  EXPECT_TRUE(eventually([&] { return firing() == "[]"; })) << firing();
  EXPECT_TRUE(eventually([&] {
    strike_out_queries_with_data();
    return queries.empty();
  })) << json(queries);
}

}  // namespace
}  // namespace scanbound::testing
