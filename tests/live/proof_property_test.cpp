// Draws a table, its damage, some statements and what happens in mid-pass. Then compares the sweep with running every
// call.

#include "harness/live_test.hpp"
#include "harness/statements.hpp"
#include "store/records.hpp"

namespace scanbound::testing {
namespace {

constexpr int drawn_owners = 24;

// The costliest call of each owner, over every cursor. It fetches values from TOAST, as a read does.
constexpr const char* every_call = R"sql(
CREATE FUNCTION worst(statement text, who int) RETURNS int LANGUAGE plpgsql AS $$
DECLARE plan json; place int; most int := 0;
BEGIN
  FOR place IN SELECT seq FROM item WHERE owner = who AND statement LIKE '%$2%' UNION VALUES (-99999), (99999) LOOP
    EXECUTE 'EXPLAIN (ANALYZE, BUFFERS, TIMING OFF, FORMAT JSON) SELECT pg_column_size(s.*) FROM ('
      || replace(replace(statement, '$1', who::text), '$2', place::text) || ') s' INTO plan;
    most := greatest(most, (plan->0->'Plan'->>'Shared Hit Blocks')::int + (plan->0->'Plan'->>'Shared Read Blocks')::int);
  END LOOP;
  RETURN most;
END $$)sql";

struct ProofProperty : LiveTest {
  void plant(Dice& dice, bool held, bool may_vacuum = true) {
    sql("DROP TABLE IF EXISTS item; CREATE TABLE item (owner int NOT NULL, seq int NOT NULL, pad text NOT NULL DEFAULT "
        "repeat('k', 400), shown bool DEFAULT true, body text) WITH (autovacuum_enabled = off);"
        "ALTER TABLE item ALTER body SET STORAGE EXTERNAL; CREATE INDEX item_range ON item (owner, seq, pad)");
    const int size = 2 + dice.below(20);
    sql(
        fmt::format("INSERT INTO item (owner, seq, body) SELECT o, 1000 * g, 'n' FROM generate_series(0, {}) o, "
                    "generate_series(1, {} + CASE o % 11 WHEN 3 THEN 60 ELSE 0 END) g ORDER BY {}",
                    drawn_owners - 1, size, dice.pick({"o, g", "hashint4(o * 999 + g)"})));
    if (held) holder = hold_snapshot();
    for (int spots = dice.below(4); spots > 0; --spots) {
      const int owner = dice.below(drawn_owners);
      const int first = dice.pick({-5000, 1001, 1000 * size / 2 + 1, 1000 * size - 999, 90'000});
      const int kind = dice.below(6);
      sql(fmt::format(
          "INSERT INTO item (owner, seq, shown, body) SELECT {}, {} + g, {}, {} FROM generate_series(1, {}) g", owner,
          first, kind != 0, kind == 1 ? "repeat('t', 9000)" : "repeat('d', 1000)",
          1 + dice.below(kind == 1   ? 12
                         : kind == 0 ? 200
                                     : 900)));
      if (kind > 1)
        sql(fmt::format("DELETE FROM item WHERE owner = {} AND ({} OR length(body) = 1000 AND seq % {} <> 0)", owner,
                        kind == 2, dice.pick({50, 100'000})));
    }
    marks_heal = !held && (dice.one_in(2) || !may_vacuum);
    if (!held && !marks_heal) sql("VACUUM (INDEX_CLEANUP ON) item");
    sql("ANALYZE item");
  }

  static Contract random_contract(Dice& dice, const char* name) {
    const bool backward = dice.one_in(2);
    const bool cursor = dice.one_in(3);
    const bool joins = dice.one_in(6);
    const auto statement = fmt::format("SELECT {} FROM item {} WHERE owner = $1{}{} ORDER BY seq {} LIMIT 10",
                                       dice.one_in(2) ? "body" : "seq, shown",
                                       joins ? "LEFT JOIN tag ON tag.id = seq AND tag.on_show" : "",
                                       cursor ? (backward ? " AND seq < $2" : " AND seq > $2") : "",
                                       dice.one_in(4) ? " AND shown" : "", backward ? "DESC" : "");
    auto contract = contract_from(
        Spec{.sql = statement,
             .keys = fmt::format("params: [{{name: owner, from: owner}}{}], overflow: page, plan: {}",
                                 cursor ? ", {name: at, from: seq}" : "", joins || dice.one_in(3) ? "any" : "exact"),
             .limits = "rows: 10, buffers: 64, warn_at: 1"}
            .yaml());
    contract.name = name;
    return contract;
  }

  // A restart or a reload breaks the pass off, and it goes on from what the state file has.
  std::vector<Sweep> eventful_pass(const std::vector<Contract>& contracts, int event, int after) {
    store::SweepState saved;
    int windows = 0;
    const auto note = [&](const std::vector<sweep::Cursor>& cursors) {
      saved.cursors = cursors;
      if (event == 1 && windows++ == after) sql("REINDEX INDEX CONCURRENTLY item_range");
    };
    try {
      return sweep::sweep_all(contracts, dsn(), {.progress_every = {}, .on_progress = note, .should_pause = [&] {
                                                   return event == 2 && windows++ >= after;
                                                 }});
    } catch (const sweep::Paused&) {
      return sweep::sweep_all(contracts, dsn(),
                              {.resume = store::from_record<store::SweepState>(store::to_record(saved)).cursors});
    }
  }

  static bool covers(const Sweep& sweep, const Contract& contract, int owner) {
    const auto owner_at = [](const sql::Values& key, int otherwise) {
      return key.empty() ? otherwise : std::stoi(*key[0]);
    };
    return std::ranges::any_of(sweep.suspects, [&](const Suspect& each) {
      if (each.owner) return each.owner->contract == contract.name && owner_at(each.owner->params, 0) == owner;
      return owner_at(each.after, 0) <= owner && owner <= owner_at(each.through, drawn_owners);
    });
  }

  // True if some owner is over budget.
  bool expect_no_miss(const Contract& contract, const std::vector<Sweep>& sweeps) {
    const auto& selector = contract.selectors[0];
    const auto& sweep = *std::ranges::find_if(sweeps, [&](auto& each) {
      return selector.takes_any_plan() ? each.contract == contract.name && !each.selector.empty()
                                       : each.selector.empty();
    });
    EXPECT_TRUE(sweep.complete());
    ++(sweep.proven() ? proofs : doubts);
    bool hurt = false;
    for (int owner = 0; owner < drawn_owners; ++owner) {
      const auto cost =
          std::stoi(sql(fmt::format("SELECT worst({}, {})", sql::quote_literal(selector.statement.text), owner)));
      hurt |= cost > 64;
      // A stretch with no owner raises no alarm for the pages at its edges.
      must_alarm |= cost > 64 + 8 && sweep.proven();
      EXPECT_TRUE(cost <= 64 || !sweep.proven() || covers(sweep, contract, owner))
          << "owner " << owner << " costs " << cost << " in " << selector.statement.text << ' ' << selector.plan;
    }
    return hurt;
  }

  std::int64_t holder = 0;
  bool marks_heal = false;  // Then what a call cost before the sweep cannot be seen after it.
  bool must_alarm = false;
  int proofs = 0;
  int doubts = 0;
};

TEST_F(ProofProperty, NoOwnerOverBudgetIsMissedAndNoHealthyTableRaisesAnAlarm) {
  sql(every_call);
  sql("CREATE TABLE tag AS SELECT 1000 * g AS id, true AS on_show FROM generate_series(1, 50) g; ALTER TABLE tag ADD "
      "PRIMARY KEY (id);"
      "SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_sort = off; SET jit = off");
  int hurt_tables = 0;
  for (const auto seed : seeds(50)) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Dice dice(seed);
    const bool held = dice.one_in(3);
    plant(dice, held);
    std::vector contracts{random_contract(dice, "one")};
    if (dice.one_in(3)) contracts.push_back(random_contract(dice, "two"));
    const int event = dice.pick({0, held ? 0 : 1, 2});
    const auto sweeps = eventful_pass(contracts, event, dice.below(4));
    bool hurt = must_alarm = false;
    for (const auto& contract : contracts) hurt |= expect_no_miss(contract, sweeps);
    report = engine::check(contracts, dsn(), {{.sweeps = sweeps}}).report;
    // The calls above saw the table as the pass left it, so only another pass can be held to what they cost.
    if (marks_heal || event == 1)
      report = engine::check(contracts, dsn(), {{.sweeps = sweep::sweep_all(contracts, dsn(), {})}}).report;
    EXPECT_TRUE(hurt || report.status == Status::ok) << render_text(report, false);
    EXPECT_TRUE(!must_alarm || report.status != Status::ok) << render_text(report, false);
    hurt_tables += hurt ? 1 : 0;
    if (held) sql(fmt::format("SELECT pg_terminate_backend({}, 5000)", holder));
  }
  fmt::print("{} proofs, {} sweeps not proven, {} tables with an owner over budget\n", proofs, doubts, hurt_tables);
  EXPECT_GT(proofs, 3 * doubts);
  EXPECT_GT(hurt_tables, 0);
}

// A call marks the dead entries that it meets. So the calls get one table, and the sweep its twin.
TEST_F(ProofProperty, AnExactSweepMissesNoOwnerWhoseFirstCallIsOverBudget) {
  sql(every_call);
  sql("SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_sort = off; SET jit = off");
  int hurt_owners = 0;
  for (const auto seed : seeds(55)) {
    Dice dice(seed);
    const auto statement = fmt::format("SELECT seq, shown FROM item WHERE owner = $1 ORDER BY seq {} LIMIT {}",
                                       dice.pick({"", "DESC"}), dice.pick({2, 3, 10, 11}));
    const auto plant_a_twin = [&] {
      auto same = dice;
      plant(same, false, false);
    };
    plant_a_twin();
    // With values in TOAST, the owners are probed after the walk has marked their entries.
    if (sql("SELECT pg_relation_size(reltoastrelid) FROM pg_class WHERE relname = 'item'") != "0") continue;
    std::vector<int> hurt;
    for (int owner = 0; owner < drawn_owners; ++owner) {
      if (std::stoi(sql(fmt::format("SELECT worst({}, {})", sql::quote_literal(statement), owner))) > 64)
        hurt.push_back(owner);
    }
    plant_a_twin();
    const auto contract = contract_from(Spec{.sql = statement,
                                             .keys = "params: [{name: owner, from: owner}], overflow: page",
                                             .limits = "rows: 10, buffers: 64"}
                                            .yaml());
    const auto sweep = sweep::sweep_all({contract}, dsn(), {}).at(0);
    for (const int owner : hurt)
      EXPECT_TRUE(!sweep.proven() || covers(sweep, contract, owner)) << "seed " << seed << ", owner " << owner;
    hurt_owners += static_cast<int>(hurt.size());
  }
  EXPECT_GT(hurt_owners, 0);
}

}  // namespace
}  // namespace scanbound::testing
