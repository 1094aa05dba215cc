#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "support/base/deadline.hpp"
#include "support/http/server.hpp"

namespace space::http {

// An accepted connection, past its TLS handshake. It closes when the last owner lets go, or when a call reaches its
// time limit. Any thread may start a call, one at a time; `done` runs on the event loop, and the bytes must last until
// then.
class Connection {
 public:
  virtual ~Connection() = default;

  // Both report the number of bytes, which is 0 once the connection has ended.
  using Done = std::function<void(size_t)>;
  virtual void read_some(std::span<char> buffer, Duration limit, Done done) = 0;
  virtual void write(std::string_view bytes, Duration limit, Done done) = 0;
};

// A listening socket, and the thread of its event loop.
class Listener {
 public:
  using OnConnection = std::function<void(std::shared_ptr<Connection>)>;

  Listener(const ServerOptions& options, OnConnection on_connection);
  // No other thread may hold a connection by now.
  ~Listener();

  uint16_t port() const;
  void stop_accepting();
  // Ends every call that waits, and each later one.
  void close_connections();

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace space::http
