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
    Lease(State& pool, std::unique_ptr<Connection> connection);
    State& pool_;
    std::unique_ptr<Connection> connection_;
    std::size_t generation_;
  };

  Pool(Dsn dsn, std::size_t size);

  /// Throws Error if connecting fails, and with Cause::deadline if no connection is ready in time.
  Lease acquire(Clock::time_point deadline);

  /// Closes every connection: those in use, as they come back.
  void renew();

 private:
  std::shared_ptr<State> state_;
};

}  // namespace scanbound::postgres
