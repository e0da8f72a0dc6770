#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>

#include "harness/daemon.hpp"
#include "harness/damage.hpp"

namespace scanbound::testing {
namespace {

using nlohmann::json;

/// Headless Chromium, through WebDriver.
class Browser {
 public:
  Browser() {
    json flags{"--headless",
               "--disable-gpu",
               "--disable-quic",
               "--no-first-run",
               "--disable-background-networking",
               "--disable-component-update",
               "--disable-sync",
               "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
               "--user-data-dir=" + profile_.path().string()};
    if (::geteuid() == 0) flags.push_back("--no-sandbox");
    if (!eventually([&] { return driver_.output().contains("started successfully"); }))
      throw std::runtime_error("no chromedriver: " + driver_.errors());
    const auto session =
        command("POST", "", {{"capabilities", {{"alwaysMatch", {{"goog:chromeOptions", {{"args", flags}}}}}}}});
    if (!session.contains("sessionId")) throw std::runtime_error(session.dump());
    session_ = "/" + session["sessionId"].get<std::string>();
  }
  ~Browser() try { command("DELETE", ""); } catch (const std::exception&) {
    return;
  }
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;

  json command(const char* method, const std::string& path, const json& body = json::object()) {
    const Socket socket;
    socket.connect(port_);
    socket.send(http_request(method, "/session" + session_ + path, "", body.dump()));
    const auto reply = socket.receive_one(buffer_);
    return json::parse(reply.substr(reply.find("\r\n\r\n")))["value"];
  }

  json evaluate(const std::string& script) {
    return command("POST", "/execute/sync", {{"script", "return " + script}, {"args", json::array()}});
  }

  /// Tries until the element is there, and a user could do this to it.
  bool act(const std::string& selector, const char* action, const json& body = json::object()) {
    return eventually([&] {
      const auto element = command("POST", "/element", {{"using", "css selector"}, {"value", selector}});
      return !element.contains("error") &&
             command("POST", "/element/" + element.front().get<std::string>() + "/" + action, body).is_null();
    });
  }

  bool shows(const std::string& selector, const std::string& text) {
    return eventually([&] {
      const auto shown = evaluate("document.querySelector(" + json(selector).dump() + ")?.textContent ?? ''");
      return shown.is_string() && shown.get<std::string>().contains(text);
    });
  }

 private:
  demo::Scratch profile_;
  int port_ = free_port();
  Program driver_{{"chromedriver", fmt::format("--port={}", port_)}};
  std::string session_;
  std::string buffer_;
};

TEST(Page, AsksForTheTokenShowsHostileNamesAsTextAndAppliesAFix) {
  const std::string hostile = "<img src=x onerror=\"window.hacked=1\">&#/?";
  Database database;
  database.seed_items();
  thin_range(database, 45, 1500);
  database.sql("ALTER INDEX item_range RENAME TO " + sql::quote_name(hostile));
  database.vacuum();
  Daemon daemon({.index = sql::quote_name(hostile), .limits = "rows: 50, buffers: 85"});
  daemon.folder.write("sorts.yaml", Spec{.sql = "SELECT * FROM item WHERE owner = $1 ORDER BY body LIMIT 51",
                                         .index = sql::quote_name(hostile)}
                                        .yaml());
  daemon.start(Daemon::target(hostile, database.dsn(),
                              "interval: 2s, maintenance_dsn: " + json(database.dsn("postgres")).dump()) +
               fmt::format("  sorts: {{contracts: [sorts.yaml], dsn: {}}}\n", json(database.dsn()).dump()));
  ASSERT_TRUE(daemon.becomes("sorts", "violated") && daemon.becomes(hostile, "degraded"));

  Browser browser;
  browser.command("POST", "/url", {{"url", fmt::format("http://127.0.0.1:{}/", daemon.port)}});
  ASSERT_TRUE(browser.act("#token", "value", {{"text", "secret"}}) && browser.act("#token-submit", "click"));
  EXPECT_TRUE(browser.shows("#findings .fault", "sorts the whole range"));
  EXPECT_TRUE(browser.shows("#targets", hostile));
  ASSERT_TRUE(browser.act("#targets button[data-target^='<']", "click"));
  EXPECT_TRUE(browser.shows("#clauses", "not claimed"));
  EXPECT_TRUE(browser.shows("#buffers", "85"));
  EXPECT_TRUE(browser.shows("#recommendations", "<img src=x"));

  ASSERT_TRUE(browser.act("button[data-apply=reindex]", "click"));
  EXPECT_TRUE(browser.shows("dialog[open]", "REINDEX INDEX CONCURRENTLY"));
  EXPECT_EQ(daemon.send("GET", "/api/v1/jobs/1").status, 404);
  ASSERT_TRUE(browser.act("#confirm", "click"));
  EXPECT_TRUE(browser.shows("#jobs .badge", "succeeded"));
  EXPECT_TRUE(browser.shows("#status", "ok"));
  EXPECT_EQ(browser.evaluate("window.hacked ?? document.images.length"), 0);
  EXPECT_EQ(
      browser.evaluate("performance.getEntriesByType('resource').every(each => each.name.startsWith(location.origin))"),
      true);

  daemon.program->stop(SIGKILL);
  EXPECT_TRUE(browser.shows("#status", "unknown"));
}

}  // namespace
}  // namespace scanbound::testing
