#include "audit/baseline.hpp"
#include <nlohmann/json.hpp>
#include "contract/text_file.hpp"
#include "sql/fingerprint.hpp"

namespace scanbound::audit {

namespace {

std::string words_of(const std::string& statement) try {
  return sql::fingerprint_of(statement).loose;
} catch (const sql::SyntaxError&) {
  return statement;
}

}  // namespace

Severity severity_of(const Entry& entry) {
  const bool is_measured = entry.is_shown_by_probe && !entry.worst->cut_short;
  return {is_measured ? std::optional(static_cast<double>(entry.worst->buffers)) : std::nullopt,
          entry.recorded.transform([](auto& usage) { return usage.buffers_per_call(); }), entry.growth};
}

// A mean moves with the owners who happen to call, so it must also pass twice the worst call that was known.
bool is_far_worse(const Severity& earlier, const Severity& now) {
  if (now.growth == Growth::table && earlier.growth != Growth::table && earlier.growth != Growth::unknown) return true;
  if (earlier.worst && now.worst) return *now.worst >= 2 * *earlier.worst;
  return earlier.mean && now.mean &&
         *now.mean >=
             2 * std::max({*earlier.mean, earlier.worst.value_or(0), static_cast<double>(Limits{}.buffer_budget())});
}

Baseline::Baseline(const std::filesystem::path& file) try {
  constexpr std::size_t most_bytes = 256 << 20;
  constexpr int deepest = 8;
  const auto audit = nlohmann::json::parse(read_text_file(file, most_bytes),
                                           [](int depth, auto /*event*/, auto& /*part*/) { return depth < deepest; });
  for (const auto& entry : audit.at("statements").get_ref<const nlohmann::json::array_t&>()) {
    if (entry.at("status") != "violated" && entry.at("status") != "degraded") continue;
    const auto part = [&](const char* name) { return entry.value(name, nlohmann::json()); };
    auto& cost = hurt_[{part("role").is_null() ? "" : part("role").get<std::string>(), words_of(entry.at("sql"))}];
    if (const auto worst = part("worst");
        !worst.is_null() && !worst.value("cut_short", false) && worst.at("buffers") > entry.at("buffer_budget"))
      cost.worst = std::max(cost.worst.value_or(0), worst.at("buffers").get<double>());
    for (const auto growth : values_of<Growth>()) {
      if (part("growth") == name_of(growth) && cost.growth != Growth::table) cost.growth = growth;
    }
    if (const auto recorded = part("recorded"); !recorded.is_null())
      cost.mean = std::max(cost.mean.value_or(0), recorded.at("buffers_per_call").get<double>());
  }
} catch (const nlohmann::json::exception&) {
  throw FileError(file, 0, "this is not an audit's JSON", "save one with: scanbound audit --format json > FILE");
}

Status Baseline::mark_known(Audit& audit) const {
  auto status = Status::ok;
  for (auto& entry : audit.entries) {
    if (!entry.hurts()) continue;
    const auto earlier = hurt_.find({entry.role.value_or(""), words_of(entry.sql)});
    entry.is_known = entry.is_by_hand || (earlier != hurt_.end() && !is_far_worse(earlier->second, severity_of(entry)));
    if (!entry.is_known) status = std::max(status, entry.status);
  }
  return status;
}

}  // namespace scanbound::audit
