#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "support/base/json.hpp"
#include "support/http/tls.hpp"

namespace space::http {

// One request and its reply. Only the handler's thread may call it. Each call blocks, with a time limit, and throws
// once the client has gone.
class Exchange {
 public:
  virtual ~Exchange() = default;

  // The decoded path segment that matched {name}.
  virtual std::string parameter(std::string_view name) const = 0;
  virtual std::optional<std::string> query(std::string_view name) const = 0;
  virtual std::optional<std::string> header(std::string_view name) const = 0;
  // Fires when the server shuts down.
  virtual std::stop_token stop() const = 0;

  // The next bytes of the body: 0 at its end.
  virtual size_t read_some(std::span<char> buffer) = 0;
  // The whole body. Throws "too_large" past the limit.
  std::string read_body(size_t limit);

  virtual void reply(int status, std::string_view content_type, std::string_view body) = 0;
  void reply(int status, const Json& body);
  // A reply of unknown length, which ends when the handler returns.
  virtual void begin_stream(int status, std::string_view content_type) = 0;
  virtual void write(std::string_view bytes) = 0;
};

// An Error that a handler throws becomes {"error": {"code", "cause", "remedy"}}, with a status chosen by its code.
// Once a stream has begun, it breaks the stream off instead. A handler that sends no reply gives 204.
struct Route {
  std::string method;
  std::string path;  // such as /v1/fleets/{fleet}/report
  std::function<void(Exchange&)> handler;
};

struct ServerOptions {
  std::string address = "127.0.0.1";
  uint16_t port = 0;  // 0 picks a free one
  std::optional<Tls> tls;
};

// Serves from construction to destruction. An event loop takes handshakes, headers and idle connections, so that a
// stranger holds no thread. Handlers run on a bounded set of workers, where they may wait.
class Server {
 public:
  Server(const ServerOptions& options, std::vector<Route> routes);
  ~Server();

  uint16_t port() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace space::http
