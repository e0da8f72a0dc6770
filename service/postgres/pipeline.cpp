#include "postgres/pipeline.hpp"

#include <libpq-fe.h>

namespace scanbound::postgres {
namespace {

// libpqxx has no pipeline mode, and no way to stop a result that grows too large.
class Exchange {
 public:
  Exchange(PGconn* raw, PreparedStatements* prepared, std::int64_t max_bytes)
      : raw_(raw), prepared_(prepared), bytes_left_(max_bytes) {}

  std::vector<Fetched> run(std::span<const Step> steps) {
    require(PQenterPipelineMode(raw_));
    std::vector<bool> prepares;
    prepares.reserve(steps.size());
    for (const auto& step : steps) prepares.push_back(send(step));
    require(PQpipelineSync(raw_));
    std::vector<Fetched> results;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (prepares[i]) {
        receive(false);
        if (error_) prepared_->erase(steps[i].statement);
      }
      if (!error_) require(PQsetChunkedRowsMode(raw_, Fetched::chunk_rows));
      results.push_back(receive(steps[i].counts));
    }
    PQclear(PQgetResult(raw_));  // The answer to the sync.
    const auto left = PQexitPipelineMode(raw_);
    if (error_) throw Error(*error_);
    require(left);
    return results;
  }

 private:
  void require(int succeeded) const {
    if (succeeded == 0) throw server_error(PQerrorMessage(raw_), "");
  }

  // True if the statement had to be prepared first.
  bool send(const Step& step) {
    std::vector<const char*> values;
    values.reserve(step.params.size());
    for (const auto& value : step.params) values.push_back(value ? value->c_str() : nullptr);
    const auto count = static_cast<int>(values.size());
    if (prepared_ == nullptr) {
      require(PQsendQueryParams(raw_, step.statement.c_str(), count, nullptr, values.data(), nullptr, nullptr, 0));
      return false;
    }
    const auto [entry, fresh] = prepared_->try_emplace(step.statement);
    if (fresh) {
      entry->second = fresh_statement_name();
      require(PQsendPrepare(raw_, entry->second.c_str(), step.statement.c_str(), 0, nullptr));
    }
    require(PQsendQueryPrepared(raw_, entry->second.c_str(), count, values.data(), nullptr, nullptr, 0));
    return fresh;
  }

  Fetched receive(bool counts) {
    Fetched fetched;
    while (auto* result = PQgetResult(raw_)) {
      const auto bytes = fetched.append(result);
      bytes_left_ -= counts ? bytes : 0;
      if (bytes_left_ < 0) throw TooLarge();
      if (PQresultStatus(result) != PGRES_FATAL_ERROR) continue;
      const char* sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
      if (!error_) error_ = server_error(PQresultErrorMessage(result), sqlstate != nullptr ? sqlstate : "");
      if (PQstatus(raw_) != CONNECTION_OK) throw Error(*error_);
    }
    return fetched;
  }

  PGconn* raw_;
  PreparedStatements* prepared_;
  std::int64_t bytes_left_;
  std::optional<Error> error_;
};

}  // namespace

void Fetched::Clear::operator()(pg_result* result) const { PQclear(result); }

std::int64_t Fetched::append(pg_result* chunk) {
  chunks_.emplace_back(chunk);
  const int rows = PQntuples(chunk);
  const int width = PQnfields(chunk);
  size_ += rows;
  std::int64_t bytes = 0;
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < width; ++column) bytes += PQgetlength(chunk, row, column);
  }
  return bytes;
}

std::optional<std::string_view> Fetched::at(std::size_t row, std::size_t column) const {
  const auto* chunk = chunks_.at(row / chunk_rows).get();  // Every chunk but the last is full.
  const auto within = static_cast<int>(row % chunk_rows);
  const auto field = static_cast<int>(column);
  const auto length = PQgetlength(chunk, within, field);
  if (length == 0 && PQgetisnull(chunk, within, field) != 0) return std::nullopt;
  return std::string_view(PQgetvalue(chunk, within, field), length);
}

std::vector<std::string> Fetched::columns() const {
  std::vector<std::string> names(PQnfields(chunks_.front().get()));
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = PQfname(chunks_.front().get(), static_cast<int>(i));
  return names;
}

std::pair<Oid, std::int64_t> Fetched::origin(std::size_t column) const {
  return {PQftable(chunks_.front().get(), static_cast<int>(column)),
          PQftablecol(chunks_.front().get(), static_cast<int>(column))};
}

std::int64_t Fetched::affected() const { return std::strtoll(PQcmdTuples(chunks_.back().get()), nullptr, 10); }

std::vector<Fetched> run_pipeline(Connection& connection, std::span<const Step> steps, Clock::time_point deadline,
                                  std::int64_t max_bytes) {
  std::vector<Fetched> results;
  connection.with_libpq(deadline,
                        [&](PGconn* raw) { results = Exchange(raw, connection.prepared(), max_bytes).run(steps); });
  return results;
}

}  // namespace scanbound::postgres
