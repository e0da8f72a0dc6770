#include "pg/pipeline.hpp"

#include <libpq-fe.h>

#include "sql/keys.hpp"

namespace scanbound::pg {
namespace {

/// Rows arrive, and their bytes are counted, this many at a time.
constexpr int chunk_rows = 16;

void append(PGresult* chunk, Rows::Data& data) {
  const int rows = PQntuples(chunk);
  const int width = PQnfields(chunk);
  for (int column = static_cast<int>(data.columns.size()); column < width; ++column)
    data.columns.push_back({PQfname(chunk, column), PQftable(chunk, column), PQftablecol(chunk, column)});
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < width; ++column) {
      const auto length = static_cast<std::size_t>(PQgetlength(chunk, row, column));
      length == 0 && PQgetisnull(chunk, row, column) != 0 ? data.add_null()
                                                          : data.add({PQgetvalue(chunk, row, column), length});
    }
  }
  data.rows += rows;
  if (PQresultStatus(chunk) != PGRES_TUPLES_CHUNK) data.affected = std::strtoll(PQcmdTuples(chunk), nullptr, 10);
}

// libpqxx has no pipeline mode, and no way to stop a result that grows too large.
class Exchange {
 public:
  Exchange(PGconn* raw, PreparedStatements* prepared, std::int64_t max_bytes)
      : raw_(raw), prepared_(prepared), bytes_left_(max_bytes) {}

  std::vector<Rows> run(std::span<const Step> steps) {
    require(PQenterPipelineMode(raw_));
    std::vector<bool> prepares;
    prepares.reserve(steps.size());
    for (const auto& step : steps) prepares.push_back(send(step));
    require(PQpipelineSync(raw_));
    std::vector<Rows> results;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (prepares[i]) {
        receive(false);
        if (error_) prepared_->erase(steps[i].statement);
      }
      if (!error_) require(PQsetChunkedRowsMode(raw_, chunk_rows));
      results.push_back(receive(steps[i].counts));
    }
    receive_sync();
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
    if (prepared_ == nullptr || step.once) {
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

  // A time limit that runs out after the last step puts an error before the answer to the sync.
  void receive_sync() {
    for (int ends = 0; ends < 2 && PQstatus(raw_) == CONNECTION_OK;) {
      const std::unique_ptr<PGresult, decltype(&PQclear)> result{PQgetResult(raw_), PQclear};
      if (result && PQresultStatus(result.get()) == PGRES_PIPELINE_SYNC) return;
      if (result && !error_) error_ = error_in(result.get());
      ends = result ? 0 : ends + 1;
    }
  }

  Rows receive(bool counts) {
    Rows::Data data;
    while (const std::unique_ptr<PGresult, decltype(&PQclear)> result{PQgetResult(raw_), PQclear}) {
      append(result.get(), data);
      if (counts && std::ssize(data.bytes) > bytes_left_) throw TooLarge();
      if (!error_) error_ = error_in(result.get());
      if (error_ && PQstatus(raw_) != CONNECTION_OK) throw Error(*error_);
    }
    bytes_left_ -= counts ? std::ssize(data.bytes) : 0;
    return Rows(std::move(data));
  }

  PGconn* raw_;
  PreparedStatements* prepared_;
  std::int64_t bytes_left_;
  std::optional<Error> error_;
};

}  // namespace

Step own_step(Step step) {
  step.statement = sql::bind_keys(step.statement, step.params) + "\n/* scanbound_own */";
  return step;
}

std::vector<Rows> run_pipeline(Connection& connection, std::span<const Step> steps, Clock::time_point deadline,
                               std::int64_t max_bytes) {
  std::vector<Rows> results;
  connection.with_libpq(deadline,
                        [&](PGconn* raw) { results = Exchange(raw, connection.prepared(), max_bytes).run(steps); });
  return results;
}

}  // namespace scanbound::pg
