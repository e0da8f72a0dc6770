#include <fmt/format.h>
#include <gtest/gtest.h>

#include <boost/property_tree/xml_parser.hpp>
#include <csignal>
#include <nlohmann/json.hpp>

#include "harness/database.hpp"
#include "harness/program.hpp"

namespace scanbound::testing {
namespace {

using nlohmann::json;

struct Commands : ::testing::Test, protected Database {
  Commands() { seed_items(); }

  std::vector<std::string> command(const char* name, const Spec& spec, const std::vector<std::string>& flags = {}) {
    std::vector<std::string> words{scanbound_path(), name, folder.write("contract.yaml", spec.yaml()), "--dsn", dsn()};
    words.insert(words.end(), flags.begin(), flags.end());
    return words;
  }

  demo::Scratch folder;
};

TEST_F(Commands, CheckExitsWithItsStatusAndPrintsTheReport) {
  const std::tuple<Spec, int, const char*> cases[] = {
      {{}, 0, "ok"},
      {{.sql = "SELECT * FROM item WHERE owner = $1 ORDER BY seq LIMIT $2", .limits = "rows: 5"}, 1, "degraded"},
      {{.index = "gone"}, 2, "violated"},
      {{.keys = "samples: [[x]]"}, 3, "unknown"}};
  for (const auto& [spec, code, status] : cases) {
    Program check(command("check", spec, {"--format", "json"}));
    EXPECT_EQ(check.wait(), code);
    const auto report = json::parse(check.output());
    EXPECT_EQ(report["format"], 1);
    EXPECT_EQ(report["status"], status);
    EXPECT_EQ(report["selectors"][0]["probes"][0]["buffers"].is_null(), code > 1);
    EXPECT_EQ(check.errors(), "");
  }
}

TEST_F(Commands, UsersTextStaysTextInEveryFormat) {
  const Spec hostile{.keys = R"(samples: [["\e[31m<b a=\"1\">]]>&\n"]])"};
  Program text(command("check", hostile));
  text.wait();
  EXPECT_TRUE(text.output().contains(R"(\u001b[31m<b)"));
  EXPECT_FALSE(text.output().contains('\033'));

  Program junit(command("check", hostile, {"--format", "junit"}));
  junit.wait();
  std::istringstream stream(junit.output());
  boost::property_tree::ptree document;
  read_xml(stream, document);
  const auto& suite = document.get_child("testsuites.testsuite");
  EXPECT_EQ(suite.get<std::size_t>("<xmlattr>.tests"), suite.count("testcase"));
  EXPECT_EQ(suite.get<int>("<xmlattr>.errors"), 7);
  EXPECT_TRUE(suite.get<std::string>("testcase.error").contains(R"(<b a="1">]]>&)"));
}

TEST_F(Commands, BadUsageExitsWithThreeAndShowsNoPassword) {
  const std::string contract = folder.write("contract.yaml", Spec().yaml());
  const std::vector<std::vector<std::string>> cases = {
      {},
      {"check"},
      {"check", "missing.yaml"},
      {"check", contract, "--format", "xml"},
      {"serve", contract, "--interval", "5"},
      {"serve", contract, "--listen", "127.0.0.1:99999"},
      {"check", contract, "--dsn", "password='hunter2"},
      {"check", contract, "--dsn", "postgresql://u:a@hunter2@127.0.0.1/db"},
      {"check", contract, "--dsn", "postgresql://127.0.0.1:hunter2/x@127.0.0.1/db"},
      {"check", contract, "--dsn", "postgresql+x://u:hunter2@127.0.0.1/db"},
      {"check", contract, "--dsn", "host=127.0.0.1;password=hunter2"},
      {"check", contract, "password=hunter2"},
      {"check", contract, "--dns=password=hunter2"}};
  for (auto words : cases) {
    words.insert(words.begin(), scanbound_path());
    Program program(words);
    EXPECT_EQ(program.wait(), 3) << words.back();
    const auto said = program.output() + program.errors();
    EXPECT_FALSE(said.empty() || said.contains("hunter2")) << said;
  }
}

TEST_F(Commands, TheDaemonFollowsTheDatabase) {
  Program daemon(
      command("serve", {.keys = "samples: [[31337]]"},
              {"--listen", "127.0.0.1:0", "--interval", "200ms", "--token-file", folder.write("token", "sesame\r\n")}));
  const int port = daemon.port();
  Reply health;
  const auto becomes = [&](const char* status) {
    return eventually([&] {
      return json::parse((health = http_get(port, "/health")).body)["targets"]["default"]["contracts"]["test"] ==
             status;
    });
  };
  ASSERT_TRUE(becomes("ok"));
  EXPECT_EQ(health.status, 200);
  std::string metrics;
  EXPECT_TRUE(eventually([&] {
    return (metrics = http_get(port, "/metrics").body).contains(R"(scanbound_status{status="ok",target="default"} 1)");
  }));
  EXPECT_TRUE(
      metrics.contains(R"(scanbound_selector_buffer_budget{contract="test",selector="main",target="default"} 166)"));
  EXPECT_FALSE(metrics.contains("\"31337\"") || health.body.contains("31337"));
  EXPECT_EQ(http_get(port, "/api/v1/report").status, 401);
  EXPECT_TRUE(eventually([&] { return http_get(port, "/api/v1/report", "sesame").body.contains("\"31337\""); }));

  daemon.send(SIGHUP);
  sql("DROP INDEX item_range");
  EXPECT_TRUE(becomes("violated"));
  EXPECT_EQ(health.status, 503);
  EXPECT_EQ(http_get(port, "/-/healthy").status, 200);
  EXPECT_TRUE(eventually([&] { return daemon.errors().contains("index_missing"); }));
  sql("CREATE INDEX item_range ON item (owner, seq)");
  EXPECT_TRUE(becomes("ok"));
  EXPECT_EQ(daemon.stop(SIGTERM), 0);
  EXPECT_FALSE(daemon.errors().contains("sesame"));
}

TEST_F(Commands, TheDaemonAnswersWhileItsServerAndItsClientsAreSilent) {
  const Socket silent_server;
  Program daemon({scanbound_path(), "serve", folder.write("contract.yaml", Spec().yaml()), "--listen", "127.0.0.1:0",
                  "--dsn", fmt::format("host=127.0.0.1 port={}", silent_server.listen())});
  const int port = daemon.port();
  const Socket silent_client;
  silent_client.connect(port);
  silent_client.send("GET /health HT");
  EXPECT_EQ(http_get(port, "/health").status, 503);
  EXPECT_EQ(http_get(port, "/-/ready").status, 200);
  EXPECT_EQ(http_exchange(port, "nonsense\r\n\r\n").status, 400);
  EXPECT_EQ(http_get(port, "/" + std::string(20'000, 'a')).status, 431);
  EXPECT_EQ(http_exchange(port, "POST /health HTTP/1.1\r\nContent-Length: 9999999\r\n\r\n").status, 413);
  {
    const std::vector<Socket> crowd(512);
    for (const auto& socket : crowd) socket.connect(port);
    EXPECT_EQ(http_get(port, "/-/ready").status, 503);
  }
  EXPECT_EQ(silent_client.receive(), "");
  EXPECT_EQ(daemon.stop(SIGINT), 0);
}

struct Demo : ::testing::Test {
  std::vector<std::string> command(const std::vector<std::string>& flags) {
    permissions(temporary.path(), std::filesystem::perms::all);
    std::vector<std::string> words{
        "env",   "PGSERVICE=elsewhere", "TMPDIR=" + temporary.path().string(), scanbound_path(), "demo", "--pg-bin",
        pg_bin()};
    words.insert(words.end(), flags.begin(), flags.end());
    return words;
  }

  demo::Scratch temporary;
};

TEST_F(Demo, TellsItsStoryServesAndCleansUp) {
  Program demo(command({"--serve", "--listen", "127.0.0.1:0"}));
  const auto ended = [&] { return !demo.errors().empty(); };
  ASSERT_TRUE(eventually(ended) || eventually(ended) || eventually(ended));
  const int port = demo.port();
  EXPECT_TRUE(demo.output().contains("P1 horizon_held"));
  EXPECT_TRUE(demo.output().contains("The bound is restored"));
  EXPECT_TRUE(eventually([&] { return http_get(port, "/health").status == 200; }));
  EXPECT_EQ(demo.stop(SIGINT), 0);
  EXPECT_TRUE(is_empty(temporary.path()));
}

TEST_F(Demo, CleansUpOnCtrlC) {
  Program demo(command({}));
  ASSERT_TRUE(eventually([&] { return demo.output().contains("Loading"); }));
  EXPECT_EQ(demo.stop(SIGINT), 130);
  EXPECT_TRUE(is_empty(temporary.path()));
}

}  // namespace
}  // namespace scanbound::testing
