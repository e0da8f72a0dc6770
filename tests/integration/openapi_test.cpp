#include <gtest/gtest.h>
#include <yaml-cpp/yaml.h>

#include <boost/algorithm/string/case_conv.hpp>

#include "harness/daemon.hpp"
#include "harness/damage.hpp"
#include "http/routes.hpp"

namespace scanbound::testing {
namespace {

using nlohmann::json;

// Puts `value` in place of the path's {parameter}.
std::string filled(std::string path, const std::string& value) {
  const auto open = path.find('{');
  return open == std::string::npos ? path : path.replace(open, path.find('}') + 1 - open, value);
}

struct OpenApi : ::testing::Test, protected Database {
  json ask(const std::string& route, int status, const std::string& value = {}, const std::string& body = {},
           const char* token = "secret") {
    const auto space = route.find(' ');
    const auto reply =
        http_send(daemon.port, route.substr(0, space).c_str(), filled(route.substr(space + 1), value), token, body);
    EXPECT_EQ(reply.status, status) << route << reply.body;
    exchanges.push_back({{"route", route}, {"status", reply.status}, {"body", reply.body}});
    asked.insert(filled(route, "*"));
    return json::parse(reply.body, nullptr, false);
  }

  void call_and_forget() {
    ask("POST /api/v1/reads/{name}", 200, "main", R"({"params": [1]})");
    ask("POST /api/v1/reads/{name}", 422, "main", R"({"params": [3]})");
    ask("POST /api/v1/reads/{name}", 400, "main", R"({"params": ["x"]})");
    ask("POST /api/v1/reads/{name}", 404, "other", R"({"params": [1]})");
    ask("POST /api/v1/forgets/{name}", 200, "erase", R"({"params": [1], "confirm": true})");
    ask("POST /api/v1/forgets/{name}", 422, "erase", R"({"params": [3]})");
  }

  Daemon daemon{{.sql = "SELECT id FROM item WHERE owner = $1 ORDER BY seq LIMIT 51",
                 .keys = "params: [{name: owner, from: owner}], samples: [[7]]",
                 .limits = "rows: 50, buffers: 70",
                 .top = std::string(pinned) + "reads: {all: [main]}\nforgets: {erase: [main]}\n"}};
  json exchanges;
  std::set<std::string> asked;
};

TEST_F(OpenApi, DescribesEveryRouteAndEveryFieldOfItsAnswers) {
  seed_items();
  sql("CREATE EXTENSION amcheck; ALTER TABLE item ADD id serial PRIMARY KEY; UPDATE item SET owner = 3 WHERE owner = "
      "4");
  thin_range(*this, 45, 1500);
  vacuum();
  daemon.folder.write("server.log", "LOG:  statement: SELECT max(body) FROM item WHERE owner = 7\n");
  daemon.start(Daemon::target("shop", dsn("postgres"),
                              fmt::format("workload: true, log: server.log, interval: 1s, buffers_per_second: 1000000, "
                                          "verify_interval: 1h, forget_dsn: "
                                          "\"{0}\", maintenance_dsn: \"{0}\"",
                                          dsn("postgres"))));
  ASSERT_TRUE(daemon.comes_to_say("/api/v1/report", "index_order") &&
              daemon.comes_to_say("/api/v1/report", "overflows"));
  for (const auto* route : {"GET /health", "GET /metrics", "GET /-/healthy", "GET /-/ready", "POST /-/reload", "GET /",
                            "GET /api/v1/report", "GET /api/v1/history", "GET /api/v1/incidents",
                            "GET /api/v1/timeline", "GET /api/v1/obstacles"})
    ask(route, 200);
  ASSERT_TRUE(daemon.comes_to_say("/api/v1/statements", "max(body)"));
  ask("GET /api/v1/statements", 200);
  ask("POST /api/v1/statements/{id}/accept", 404, "none", R"({"reason": "a report"})");
  ask("GET /page/{file}", 404, "none");
  ask("GET /api/v1/report", 401, "", "", "wrong");
  ask("POST /api/v1/verifications", 202);
  const auto steps = ask("GET /api/v1/recommendations", 200)["recommendations"];
  const auto job = ask("POST /api/v1/recommendations/{id}/apply", 202, steps.at(0)["id"])["job"].dump();
  ASSERT_TRUE(eventually([&] { return ask("GET /api/v1/jobs/{id}", 200, job)["cleared_up"] == true; }));
  ask("GET /api/v1/jobs", 200);
  ask("DELETE /api/v1/jobs/{id}", 409, job);
  call_and_forget();
  hold_snapshot();
  sql("DROP INDEX item_range; CREATE INDEX item_range ON item (seq)");
  ask("POST /api/v1/checks", 200);
  ask("GET /health", 503);

  const auto document = source("docs/openapi.yaml");
  const auto validation = run_to_end({"/usr/bin/python3", source("tests/integration/validate.py"), "openapi", document,
                                      daemon.folder.write("exchanges.json", exchanges.dump())});
  EXPECT_EQ(validation.code, 0) << validation;

  std::set<std::string> documented;
  for (const auto& path : YAML::LoadFile(document)["paths"]) {
    for (const auto& entry : path.second) {
      const auto method = boost::to_upper_copy(entry.first.Scalar());
      if (method != "PARAMETERS") documented.insert(method + " " + filled(path.first.Scalar(), "*"));
    }
  }
  const auto routes = http::list_routes();
  EXPECT_EQ(documented, std::set(routes.begin(), routes.end()));
  EXPECT_EQ(documented, asked);
}

}  // namespace
}  // namespace scanbound::testing
