#pragma once

#include "postgres/connection.hpp"

namespace scanbound::postgres {

/// A fixed number of connections, opened as they are needed.
class Pool {
  struct State;

 public:
  /// The use of one connection. An open transaction is rolled back, and only a healthy connection goes back.
  class Lease {
   public:
    ~Lease();
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;

    Connection& operator*() const { return *connection_; }
    Connection* operator->() const { return connection_.get(); }

   private:
    friend class Pool;
    Lease(State& pool, std::unique_ptr<Connection> connection) : pool_(pool), connection_(std::move(connection)) {}
    State& pool_;
    std::unique_ptr<Connection> connection_;
  };

  Pool(Dsn dsn, std::size_t size);

  /// Throws Error if connecting fails, and with Cause::deadline if no connection is ready in time.
  Lease acquire(Clock::time_point deadline);

  /// Closes the connections that are not in use.
  void close_idle();

 private:
  std::shared_ptr<State> state_;
};

}  // namespace scanbound::postgres
