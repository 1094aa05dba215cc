#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "agent/gateway/asio_internal.hpp"
#include "agent/gateway/decision_log.hpp"
#include "agent/inspection/http_message.hpp"
#include "support/base/deadline.hpp"
#include "support/policy/address.hpp"
#include "support/policy/policy.hpp"

namespace space::gateway {

using inspection::HttpRefusal;

// For a request's head, a TLS hello or a DNS query to arrive, and then for the server to be reached.
constexpr Duration kOpeningLimit = 60s;

class Connection;

// What the connections of one VM share.
struct Guest {
  explicit Guest(std::string id) : log(std::move(id)) {}

  std::vector<policy::Policy> policies;
  DecisionLog log;
  std::set<Connection*> connections;
};

// One side of a connection. A relay reads only when it has sent all that it read before, which is the back-pressure.
class Stream {
 public:
  explicit Stream(Socket connected) : socket(std::move(connected)) {}

  // Appends to `input`. False at the end, or on a failure.
  Task<bool> fill();
  Task<bool> send(std::string_view bytes);
  void end_sending();

  Socket socket;
  std::string input;
  bool ended = false;   // its input
  bool failed = false;  // it ended by a reset, not a close
  Timer::time_point last_active = Timer::clock_type::now();
};

// A guest's TCP connection, and the one that it may earn to a server. Both close with its last task.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(std::shared_ptr<Guest> guest, Socket accepted, uint16_t port);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  Guest& guest() const { return *guest_; }
  // The port that the guest asked for. The address that it asked for is never looked at.
  uint16_t port() const { return port_; }

  // Checks a host against the policies, logs the decision, and connects `server` if this is the first. A connection
  // stays with one host. `protocol` is a literal.
  Task<std::optional<HttpRefusal>> admit(std::string_view protocol, std::string host);
  void log(std::string_view protocol, std::string_view host, std::string_view outcome) const;
  // After a change of policies: ends the connection unless they still send its host to the same place.
  void reconsider();

  // Closes the connection after that long, or else once it has been idle for long. The later call holds.
  void close_after(Duration limit);
  void close_when_idle();
  // Resets both sides, so that bytes on their way are lost and neither takes it for a proper end.
  void abort();
  // Sends the last bytes to the guest. A close with unread input would reset the connection and lose them.
  Task<> say_and_close(std::string last_words);
  Task<> discard_input();

  Stream client;
  Stream server;

 private:
  struct Route {
    std::string_view protocol;
    std::string host;
    std::string upstream;
  };

  Task<std::optional<HttpRefusal>> connect();
  Task<ErrorCode> try_address(policy::IpAddress address, uint16_t port);
  void watch(Timer::time_point until);
  void close();

  std::shared_ptr<Guest> guest_;
  uint16_t port_;
  std::optional<Route> route_;
  Timer watchdog_;
  bool only_when_idle_ = false;
};

// Copies bytes until `from` ends, and passes the end on.
Task<> pump(std::shared_ptr<Connection> connection, Stream& from, Stream& to);

}  // namespace space::gateway
